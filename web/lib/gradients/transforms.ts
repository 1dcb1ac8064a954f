// Functions that turn a function into its derivative. They nest to any order.
import { asArray } from '../array/create.js';
import type { NDArray } from '../array/ndarray.js';
import { keep, scope } from '../array/ownership.js';
import {
  type AsArrays,
  leavesOf,
  type Loose,
  mapLeaves,
  matchingLeaves,
  withLeaves,
  type WithLeaves,
} from '../array/tree.js';
import '../core/dispose-symbol.js';
import { isFloat } from '../core/dtype.js';
import { fail, naming, refuse, shapeText } from '../core/error.js';
import { checkFunction, checkOptions, isList } from '../core/options.js';
import { add, copy, identity, oneHot, ones, reshape, stack, zeros } from '../generated/root.js';
import { refuseCaptured, refuseRead } from './lost.js';
import { type Dependence, recorded, Recording } from './recording.js';

type AnyFunction = (x: unknown, ...rest: unknown[]) => unknown;
type Picker = (output: unknown) => unknown;

/** Fails if zeros would stand for a gradient that was lost. `pick` takes what is differentiated. */
export function checkDependence(
  run: Recording,
  f: (x: unknown) => unknown,
  x: unknown,
  { rest = [], pick = (output) => output }: { rest?: unknown[]; pick?: Picker } = {},
): Dependence[] {
  const inputs = run.dependence([...leavesOf([pick(run.output)], 'result').values()]);
  refuseCaptured(inputs, rest);
  refuseRead(inputs, (moved) => pick(f(moved)), x);
  return inputs;
}

function transformed(
  name: string,
  f: unknown,
  use: (run: Recording) => unknown,
  extra?: unknown,
  pick: Picker = (output) => output,
): AnyFunction {
  naming(name, () => checkOptions(extra, []));
  const body = naming(name, () => checkFunction<AnyFunction>(f));
  return (x, ...rest) => {
    const bound = (watched: unknown) => body(watched, ...rest);
    return naming(name, () =>
      recorded(bound, x, (run) => {
        const result = use(run);
        checkDependence(run, bound, x, { rest, pick });
        return result;
      }),
    );
  };
}

function checkFloat(output: unknown): NDArray {
  if (typeof output === 'number') {
    fail('gradient', 'the function returned a number, which carries no gradient: return the array');
  }
  const y = naming("the function's result", () => asArray(output));
  if (!isFloat(y.dtype)) fail('dtype', `expected the function to give floats, got ${y.dtype}`);
  return y;
}

export function differentiate(run: Recording, hasAux: unknown): { value: NDArray; grad: unknown } {
  const { output } = run;
  if (hasAux && !(isList(output) && output.length === 2)) refuse('[value, aux] from f', output);
  const [returned, aux] = hasAux ? (output as unknown[]) : [output];
  const value = checkFloat(returned);
  if (value.size !== 1) {
    const got = shapeText(value.shape);
    fail('shape', `expected the function to give one value, got ${got}: sum it, or use jacobian`);
  }
  const grad = run.structured(run.gradients(value, ones([], value.dtype)));
  return { value: identity(value), grad, ...(hasAux ? { aux } : {}) };
}

/**
 * Gives a function that returns f's value and its gradient for the first argument: an array, or
 * arrays in lists and objects. With `hasAux`, f returns `[value, aux]`.
 */
export function valueAndGrad<P = NDArray, Rest extends unknown[] = []>(
  f: (x: P, ...rest: Rest) => NDArray,
): (x: Loose<P>, ...rest: Rest) => { value: NDArray; grad: P };
export function valueAndGrad<P, Rest extends unknown[], Aux>(
  f: (x: P, ...rest: Rest) => readonly [NDArray, Aux],
  options: { hasAux: true },
): (x: Loose<P>, ...rest: Rest) => { value: NDArray; grad: P; aux: Aux };
export function valueAndGrad(f: unknown, options?: unknown): unknown {
  const { hasAux = false } = naming('valueAndGrad', () => checkOptions(options, ['hasAux']));
  if (typeof hasAux !== 'boolean')
    naming('valueAndGrad', () => refuse('true or false for hasAux', hasAux));
  const pick: Picker = (output) => (hasAux ? (output as unknown[])[0] : output);
  return transformed('valueAndGrad', f, (run) => differentiate(run, hasAux), undefined, pick);
}

/** Gives the function that returns the gradient of f, which gives one value. */
export function grad<P = NDArray, Rest extends unknown[] = []>(
  f: (x: P, ...rest: Rest) => NDArray,
): (x: Loose<P>, ...rest: Rest) => P;
export function grad(f: unknown, extra?: unknown): unknown {
  return transformed('grad', f, (run) => differentiate(run, false).grad, extra);
}

function jacobianOf(run: Recording): unknown {
  return mapLeaves(run.output, (leaf) => {
    const y = checkFloat(leaf);
    const rows = Array.from({ length: y.size }, (_, i) =>
      scope(() => run.gradients(y, reshape(oneHot(i, y.size, { dtype: y.dtype }), y.shape))),
    );
    const blocks = run.inputs.map((x, input) => {
      const shape = [...y.shape, ...x.shape];
      if (rows.length === 0) return zeros(shape, x.dtype);
      return reshape(stack(rows.map((row) => row[input]!)), shape);
    });
    return run.structured(blocks);
  });
}

/**
 * Gives the function that returns f's derivatives, of shape `[...y.shape, ...x.shape]`. It takes
 * one backward pass for each element of y.
 */
export function jacobian<P = NDArray, Rest extends unknown[] = [], Y = NDArray>(
  f: (x: P, ...rest: Rest) => Y,
): (x: Loose<P>, ...rest: Rest) => WithLeaves<Y, P>;
export function jacobian(f: unknown, extra?: unknown): unknown {
  return transformed('jacobian', f, jacobianOf, extra);
}

/** Gives the function that returns second derivatives; for `{ w, b }`, as `h.w.b` and so on. */
export function hessian<P = NDArray, Rest extends unknown[] = []>(
  f: (x: P, ...rest: Rest) => NDArray,
): (x: Loose<P>, ...rest: Rest) => WithLeaves<P, P>;
export function hessian(f: unknown, extra?: unknown): unknown {
  const first = transformed('hessian', f, (run) => differentiate(run, false).grad);
  return transformed('hessian', first, jacobianOf, extra);
}

/** From a gradient for each of f's results to the gradient for its argument. */
export interface Pullback<Y, P> extends Disposable {
  (cotangent: Loose<Y>): P;
  /** Frees the values that it keeps for its backward passes. */
  dispose(): void;
}

const collector = new FinalizationRegistry<Recording>((run) => run.dispose());

function pull(run: Recording, outputs: Map<string, NDArray>, cotangent: unknown): unknown {
  const seeds = matchingLeaves([...outputs.keys()], cotangent, 'cotangent');
  const parts = [...outputs].map(([path, y], i) => {
    const seed = seeds[i]!;
    if (shapeText(seed.shape) !== shapeText(y.shape)) {
      const shapes = `${shapeText(y.shape)}, got ${shapeText(seed.shape)}`;
      fail('shape', `expected cotangent${path} to have shape ${shapes}`);
    }
    return run.gradients(y, seed);
  });
  return run.structured(parts.reduce((sums, part) => sums.map((sum, i) => add(sum, part[i]!))));
}

/** Runs f once. The pullback may then be called any number of times; it ignores `scope`. */
export function vjp<X, Y = NDArray>(
  f: (x: AsArrays<X>) => Y,
  x: X,
): [value: Y, pullback: Pullback<Y, AsArrays<X>>];
export function vjp(f: unknown, x: unknown, extra?: unknown): unknown {
  naming('vjp', () => checkOptions(extra, []));
  return naming('vjp', () =>
    scope(() => {
      const outputs = new Map<string, NDArray>();
      // Views of its own, since the caller may dispose of whatever f returns.
      const run = new Recording((watched) => {
        const returned = checkFunction<AnyFunction>(f)(watched);
        for (const [path, y] of leavesOf(returned, 'result')) outputs.set(path, identity(y));
        if (outputs.size === 0) refuse('arrays from the function', returned);
        return returned;
      }, x);
      let value: unknown;
      try {
        checkDependence(run, f as AnyFunction, x);
        const copies = [...leavesOf(run.output, 'result').values()].map((y) => copy(y));
        value = withLeaves(run.output, copies);
      } catch (error) {
        run.dispose();
        throw error;
      }
      keep(outputs);
      const pullback = (cotangent: unknown) =>
        naming('vjp', () => scope(() => pull(run, outputs, cotangent)));
      const dispose = () => {
        run.dispose();
        for (const y of outputs.values()) y.dispose();
      };
      collector.register(pullback, run);
      return [value, Object.assign(pullback, { dispose, [Symbol.dispose]: dispose })];
    }),
  );
}
