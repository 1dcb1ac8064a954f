// Functions that turn a function into its derivative. They nest to any order.
import type { NDArray } from '../array/ndarray.js';
import { keepAnywhere, scope } from '../array/ownership.js';
import {
  type AsArrays,
  leavesOf,
  type Loose,
  matchingLeaves,
  withLeaves,
  type WithLeaves,
} from '../array/tree.js';
import '../core/dispose-symbol.js';
import { Collector } from '../core/collector.js';
import type { FloatDType } from '../core/dtype.js';
import { fail, naming, refuse, shapeText } from '../core/error.js';
import { checkFunction, checkOptions, isList } from '../core/options.js';
import { copy, identity, ones } from '../generated/root.js';
import { gradientNodes, holdsVariable } from '../graph/gradient.js';
import type { SDVariable } from '../graph/sd-variable.js';
import { compiledIfItIs } from '../transforms/jit.js';
import { checkFloat, jacobianOf, linearized } from './jacobian.js';
import { refuseCaptured, refuseRead } from './lost.js';
import { type Dependence, recorded, Recording } from './recording.js';

type AnyFunction = (x: unknown, ...rest: unknown[]) => unknown;
type Variables = SDVariable | readonly Variables[] | { readonly [key: string]: Variables };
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

export function differentiate(run: Recording, hasAux: unknown): { value: NDArray; grad: unknown } {
  const { output } = run;
  if (hasAux && !(isList(output) && output.length === 2)) refuse('[value, aux] from f', output);
  const [returned, aux] = hasAux ? (output as unknown[]) : [output];
  const value = checkFloat(returned);
  if (value.size !== 1) {
    const got = shapeText(value.shape);
    fail('shape', `expected the function to give one value, got ${got}: sum it, or use jacobian`);
  }
  const grad = run.structured(run.gradients([value], [ones([], value.dtype)]));
  return { value: identity(value), grad, ...(hasAux ? { aux } : {}) };
}

/**
 * Gives a function that returns f's value and its gradient for the first argument: an array, or
 * arrays in lists and objects. With `hasAux`, f returns `[value, aux]`.
 */
export function valueAndGrad<P = NDArray, Rest extends unknown[] = []>(
  f: (x: P, ...rest: Rest) => NDArray,
): (x: Loose<P>, ...rest: Rest) => { value: NDArray<FloatDType>; grad: P };
export function valueAndGrad<P, Rest extends unknown[], Aux>(
  f: (x: P, ...rest: Rest) => readonly [NDArray, Aux],
  options: { hasAux: true },
): (x: Loose<P>, ...rest: Rest) => { value: NDArray<FloatDType>; grad: P; aux: Aux };
export function valueAndGrad<P extends Variables, Rest extends unknown[] = []>(
  f: (x: P, ...rest: Rest) => SDVariable,
): (x: P, ...rest: Rest) => { value: SDVariable; grad: P };
export function valueAndGrad(f: unknown, options?: unknown): unknown {
  const { hasAux = false } = naming('valueAndGrad', () => checkOptions(options, ['hasAux']));
  if (typeof hasAux !== 'boolean')
    naming('valueAndGrad', () => refuse('true or false for hasAux', hasAux));
  const pick: Picker = (output) => (hasAux ? (output as unknown[])[0] : output);
  return compiledIfItIs(f, `valueAndGrad ${String(hasAux)}`, (plain) => {
    const eager = transformed(
      'valueAndGrad',
      plain,
      (run) => differentiate(run, hasAux),
      undefined,
      pick,
    );
    return (x, ...rest) =>
      holdsVariable(x)
        ? naming('valueAndGrad', () => gradientNodes(plain, x, rest, hasAux === true))
        : eager(x, ...rest);
  });
}

/** Gives the function that returns the gradient of f, which gives one value. */
export function grad<P = NDArray, Rest extends unknown[] = []>(
  f: (x: P, ...rest: Rest) => NDArray,
): (x: Loose<P>, ...rest: Rest) => P;
export function grad<P extends Variables, Rest extends unknown[] = []>(
  f: (x: P, ...rest: Rest) => SDVariable,
): (x: P, ...rest: Rest) => P;
export function grad(f: unknown, extra?: unknown): unknown {
  return compiledIfItIs(f, 'grad', (plain) => {
    const eager = transformed('grad', plain, (run) => differentiate(run, false).grad, extra);
    return (x, ...rest) =>
      holdsVariable(x)
        ? naming('grad', () => gradientNodes(plain, x, rest, false).grad)
        : eager(x, ...rest);
  });
}

/**
 * Gives the function that returns f's derivatives, of shape `[...y.shape, ...x.shape]`. It takes
 * one batched pass, forwards if x is the smaller and otherwise backwards.
 */
export function jacobian<P = NDArray, Rest extends unknown[] = [], Y = NDArray>(
  f: (x: P, ...rest: Rest) => Y,
): (x: Loose<P>, ...rest: Rest) => WithLeaves<Y, P>;
export function jacobian(f: unknown, extra?: unknown): unknown {
  return compiledIfItIs(f, 'jacobian', (plain) =>
    transformed('jacobian', plain, jacobianOf, extra),
  );
}

/** Gives the function that returns second derivatives; for `{ w, b }`, as `h.w.b` and so on. */
export function hessian<P = NDArray, Rest extends unknown[] = []>(
  f: (x: P, ...rest: Rest) => NDArray,
): (x: Loose<P>, ...rest: Rest) => WithLeaves<P, P>;
export function hessian(f: unknown, extra?: unknown): unknown {
  const second = (plain: unknown) => {
    const first = transformed('hessian', plain, (run) => differentiate(run, false).grad);
    return transformed('hessian', first, jacobianOf, extra);
  };
  return compiledIfItIs(f, 'hessian', second);
}

/** From a gradient for each of f's results to the gradient for its argument. */
export interface Pullback<Y, P> extends Disposable {
  (cotangent: Loose<Y>): P;
  /** Frees the values that it keeps for its backward passes. */
  dispose(): void;
}

const collector = new Collector<Recording>((run) => run.dispose());

/** The leaves of a tree that must be shaped as those are. */
function shapedLike(leaves: Map<string, NDArray>, tree: unknown, role: string): NDArray[] {
  const given = matchingLeaves([...leaves.keys()], tree, role);
  [...leaves].forEach(([path, { shape }], i) => {
    const [expected, got] = [shapeText(shape), shapeText(given[i]!.shape)];
    if (expected !== got)
      fail('shape', `expected ${role}${path} to have shape ${expected}, got ${got}`);
  });
  return given;
}

const pull = (run: Recording, outputs: Map<string, NDArray>, cotangent: unknown): unknown =>
  run.structured(run.gradients([...outputs.values()], shapedLike(outputs, cotangent, 'cotangent')));

/** Gives f's value at x, and how fast that changes as x moves along the tangent. */
export function jvp<X, Y = NDArray>(
  f: (x: AsArrays<X>) => Y,
  x: X,
  tangent: Loose<AsArrays<X>>,
): [value: Y, tangent: Y];
export function jvp(f: unknown, x: unknown, tangent: unknown, extra?: unknown): unknown {
  const push = (run: Recording) => {
    const tangents = shapedLike(leavesOf(run.structured(run.inputs), 'x'), tangent, 'tangent');
    if (typeof run.output === 'number') checkFloat(run.output);
    const outputs = [...leavesOf(run.output, 'result').values()];
    const changes = linearized(run, outputs, (derivative) => derivative(tangents));
    return [outputs.map((y) => copy(y)), changes].map((leaves) => withLeaves(run.output, leaves));
  };
  return transformed('jvp', f, push, extra)(x);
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
      keepAnywhere(outputs);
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
