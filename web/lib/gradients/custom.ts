import { asArray } from '../array/create.js';
import type { NDArray } from '../array/ndarray.js';
import type { Operand } from '../array/operand.js';
import { scope } from '../array/ownership.js';
import { naming, refuse } from '../core/error.js';
import { checkFunction, checkOptions, isList } from '../core/options.js';
import { SDVariable } from '../graph/sd-variable.js';
import { rulesOf } from '../graph/state.js';
import { callByName } from '../ops/call.js';
import { recordingHolders, registerRule, type Rule } from './rules.js';

type Gradients = Operand | readonly (Operand | null | undefined)[];

export interface CustomFunction {
  (...inputs: Operand[]): NDArray;
  (...inputs: (Operand | SDVariable)[]): SDVariable;
}

/**
 * Gives `forward` with a gradient of your own. `backward(dy, inputs, y)` returns the gradient for
 * the one input, or a list with one for each (null for none). If it is written with ops, it can be
 * differentiated again. In a graph, `forward` is given SDVariables, and `backward` still NDArrays.
 */
export function customGradient(
  forward: (...inputs: NDArray[]) => NDArray,
  backward: (dy: NDArray, inputs: NDArray[], y: NDArray) => Gradients,
  extra?: undefined,
): CustomFunction {
  naming('customGradient', () => {
    [forward, backward].forEach(checkFunction);
    checkOptions(extra, []);
  });
  const rule: Rule = ([dy, y, ...inputs]) => {
    const returned: unknown = backward(dy!, inputs, y!);
    const isListed = isList(returned) && (inputs.length > 1 || typeof returned[0] === 'object');
    const gradients = isListed ? returned : [returned];
    return naming('customGradient', () => {
      if (returned === undefined || gradients.length !== inputs.length) {
        refuse(`${inputs.length} gradients from backward`, returned);
      }
      return gradients.map((x) => (x === null || x === undefined ? undefined : asArray(x)));
    });
  };
  const id = naming('customGradient', () => registerRule(rule));

  const apply = (...args: unknown[]) =>
    scope(() => {
      const inputs = args.map((x) => (x instanceof SDVariable ? x : asArray(x)));
      const y = forward(...inputs.map((x) => callByName('stop_gradient', [x]) as NDArray));
      const result = callByName('attach_gradient', [y, inputs, id]);
      if (result instanceof SDVariable) rulesOf(result.graph).add(rule);
      else for (const holder of recordingHolders) holder.add(rule);
      return result;
    });
  return apply as CustomFunction;
}
