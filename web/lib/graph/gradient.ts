// The gradient of a function of a graph's values, as a node.
import { isBranch, mapLeaves, withLeaves } from '../array/tree.js';
import { refuse } from '../core/error.js';
import { checked } from '../core/native.js';
import { checkFunction, isList } from '../core/options.js';
import { outputsOf, toVariable } from './add-node.js';
import { addParameter, nameFor, region, writeVariables } from './control-flow.js';
import { SDVariable } from './sd-variable.js';
import { building, nativeOf } from './state.js';

function leavesIn(tree: unknown): unknown[] {
  const leaves: unknown[] = [];
  mapLeaves(tree, (leaf) => leaves.push(leaf));
  return leaves;
}

const isVariable = (leaf: unknown) => leaf instanceof SDVariable;

export const holdsVariable = (tree: unknown): boolean =>
  isVariable(tree) || (isBranch(tree) && leavesIn(tree).some(isVariable));

export function gradientNodes(
  f: unknown,
  x: unknown,
  rest: readonly unknown[],
  hasAux: boolean,
): { value: SDVariable; grad: unknown; aux?: unknown } {
  const body = checkFunction<(x: unknown, ...rest: unknown[]) => unknown>(f);
  const sd = leavesIn(x).find(isVariable)!.graph;
  return building(sd, () => {
    const variablesOf = (leaves: unknown[]) => leaves.map((leaf) => toVariable(sd, leaf));
    const inputs = variablesOf(leavesIn(x));
    let aux: unknown;
    const index = region(sd, () => {
      const parameters = inputs.map(({ dtype, shape }) =>
        addParameter(sd, 'argument', dtype, shape),
      );
      const returned = body(withLeaves(x, parameters), ...rest);
      if (hasAux && !(isList(returned) && returned.length === 2))
        refuse('[value, aux] from f', returned);
      const [value, ...more] = hasAux ? (returned as unknown[]) : [returned];
      if (!isVariable(value)) refuse('an SDVariable from the function', value);
      return variablesOf([value, ...leavesIn((aux = more[0]))]);
    });
    const name = nameFor(sd, undefined, 'gradient');
    writeVariables(sd, inputs);
    const [value, ...others] = outputsOf(sd, checked(nativeOf(sd).addGradient(name, index)));
    const grad = withLeaves(x, others.slice(-inputs.length));
    return { value: value!, grad, ...(hasAux ? { aux: withLeaves(aux, others) } : {}) };
  });
}
