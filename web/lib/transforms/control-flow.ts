// Loops and branches that stay inside WebAssembly. Each function is traced, and then runs there.
import { asArray } from '../array/create.js';
import { takeArrays, writeArrays } from '../array/frames.js';
import { NDArray } from '../array/ndarray.js';
import { scope } from '../array/ownership.js';
import { type AsArrays, leavesOf, mapLeaves, withLeaves } from '../array/tree.js';
import { fail, naming, refuse, shapeText } from '../core/error.js';
import { checked, native, type NativeBranchTrace, type NativeLoopTrace } from '../core/native.js';
import {
  checkFunction,
  checkNumber,
  checkOptions,
  checkSynchronous,
  isList,
} from '../core/options.js';
import { reshape } from '../generated/root.js';
import { withRules } from '../gradients/rules.js';
import { DEFAULT_MAX_ITERATIONS } from '../graph/control-flow.js';
import { SDVariable } from '../graph/sd-variable.js';
import { whileTracing } from './noting.js';
import type { AnyFunction } from './traced.js';

type Leaves = Map<string, NDArray>;
type Predicate = NDArray | boolean;
/** A list is several values here, so a vector must be an NDArray. */
type Values<T> = T extends readonly unknown[]
  ? { -readonly [K in keyof T]: AsArrays<T[K]> }
  : AsArrays<T>;
type Like<T> = T extends NDArray
  ? NDArray | number | bigint | boolean
  : { readonly [K in keyof T]: Like<T[K]> };

const leavesOrNone = (tree: unknown, role: string): Leaves =>
  tree === null || tree === undefined ? new Map<string, NDArray>() : leavesOf(tree, role);

/** The leaves of a tree with the same paths, in their order. A number takes the dtype of its like. */
function leavesLike(expected: Leaves, tree: unknown, role: string): NDArray[] {
  const found = new Map<string, NDArray>();
  mapLeaves(tree, (leaf, path) => {
    const like = expected.get(path) ?? fail('argument', `${role}${path} was not expected`);
    found.set(
      path,
      naming(role + path, () => asArray(leaf, like.dtype)),
    );
  });
  return [...expected.keys()].map(
    (path) => found.get(path) ?? fail('argument', `${role}${path} is missing`),
  );
}

/** A list as an object, in which even numbers are several values; and back. */
const apart = (value: unknown): unknown => (isList(value) ? { ...value } : value);
const together = (like: unknown, value: unknown): unknown =>
  isList(like) ? Object.values(value as object) : value;

function checkPredicate(value: unknown): NDArray {
  const x = naming('the condition', () => asArray(value));
  if (x.dtype === 'bool' && x.size === 1) return x;
  fail(
    x.dtype === 'bool' ? 'shape' : 'dtype',
    `expected one bool for the condition, got ${x.dtype} ${shapeText(x.shape)}`,
  );
}

/** `turn` gives the next carry, then any further results. Gives the last carry, then their stacks. */
function loop(
  carry: NDArray[],
  xs: NDArray[],
  turn: (carry: NDArray[], slices: NDArray[]) => NDArray[],
  finish: (trace: NativeLoopTrace) => void,
): NDArray[] {
  const begin = () => (writeArrays(carry, xs), checked(native().LoopTrace.begin()));
  return whileTracing(begin, (trace) => {
    checked(trace.parameters());
    const parameters = takeArrays();
    const results = turn(parameters.slice(0, carry.length), parameters.slice(carry.length));
    writeArrays(results);
    withRules(() => finish(trace));
    // What is passed on as it came is the caller's own array, as in a loop of JavaScript's.
    return takeArrays().map((y, i) =>
      i < carry.length && results[i] === parameters[i] ? carry[i]! : y,
    );
  });
}

function lengthOf(xs: Leaves, given: unknown): number {
  let length = given === undefined ? undefined : checkNumber(given, 'length', 'whole');
  for (const [path, { shape }] of xs) {
    if (shape.length > 0 && (length ??= shape[0]) === shape[0]) continue;
    fail(
      'shape',
      `expected xs${path} to have ${length ?? 'some'} slices, got the shape ${shapeText(shape)}`,
    );
  }
  return length ?? fail('argument', 'without xs, the option length is needed');
}

/**
 * Calls `f(carry, x)` for each slice x across the first axis of xs, or `length` times. It returns
 * `[next carry, y]`. Gives the last carry, and the ys stacked. Either xs or y may be null.
 */
export function scan<Carry, X, Y>(
  f: (carry: AsArrays<Carry>, x: AsArrays<X>) => readonly [Like<AsArrays<Carry>>, Y],
  start: Carry,
  xs: X,
  options?: { length?: number; reverse?: boolean },
): [carry: AsArrays<Carry>, ys: AsArrays<Y>];
export function scan(f: unknown, start: unknown, xs: unknown, options?: unknown): unknown {
  const run = () => {
    const { length: given, reverse = false } = checkOptions(options, ['length', 'reverse']);
    if (typeof reverse !== 'boolean') refuse('true or false for reverse', reverse);
    const body = checkFunction<AnyFunction>(f);
    const [carry, sliced] = [leavesOrNone(start, 'start'), leavesOrNone(xs, 'xs')];
    const length = lengthOf(sliced, given);
    let y: unknown;
    const turn = (values: NDArray[], slices: NDArray[]) => {
      const returned = checkSynchronous(body(withLeaves(start, values), withLeaves(xs, slices)));
      if (!isList(returned) || returned.length !== 2)
        refuse('[carry, y] from the function', returned);
      return [
        ...leavesLike(carry, returned[0], 'carry'),
        ...leavesOrNone((y = returned[1]), 'y').values(),
      ];
    };
    const results = loop([...carry.values()], [...sliced.values()], turn, (trace) =>
      trace.finishScan(length, reverse),
    );
    return [withLeaves(start, results), withLeaves(y, results.slice(carry.size))];
  };
  return naming('scan', () => scope(run));
}

/**
 * Replaces the values by the body's results while the condition holds, and gives the last ones. The
 * functions take a list's values as their arguments. More than `maxIterations` (a million) is an error.
 */
export function whileLoop<const T extends readonly unknown[]>(
  start: T,
  condition: (...values: Values<T>) => Predicate,
  body: (...values: Values<T>) => Like<Values<T>[number]>[] | Like<Values<T>> | NDArray,
  options?: { maxIterations?: number },
): Values<T>;
export function whileLoop<T>(
  start: T,
  condition: (value: AsArrays<T>) => Predicate,
  body: (value: AsArrays<T>) => Like<AsArrays<T>>,
  options?: { maxIterations?: number },
): AsArrays<T>;
export function whileLoop(
  start: unknown,
  condition: unknown,
  body: unknown,
  options?: unknown,
): unknown {
  if (start instanceof SDVariable) {
    return start.graph.whileLoop([start], condition as never, body as never, options as never)[0];
  }
  const variable = isList(start) && start.find((item) => item instanceof SDVariable);
  if (variable)
    return variable.graph.whileLoop(
      start as [],
      condition as never,
      body as never,
      options as never,
    );
  const run = () => {
    const { maxIterations = DEFAULT_MAX_ITERATIONS } = checkOptions(options, ['maxIterations']);
    const limit = checkNumber(maxIterations, 'maxIterations', 'whole');
    const [test, next] = [condition, body].map((f) => checkFunction<AnyFunction>(f));
    const carry = leavesOf(apart(start), 'start');
    const structured = (values: NDArray[]) => together(start, withLeaves(apart(start), values));
    const call = (f: AnyFunction, values: NDArray[]) =>
      checkSynchronous(
        isList(start) ? f(...(structured(values) as unknown[])) : f(structured(values)),
      );
    const withCondition = (values: NDArray[]) => [
      reshape(checkPredicate(call(test!, values)), []),
      ...values,
    ];
    const turn = ([, ...values]: NDArray[]) => {
      const returned = call(next!, values);
      const listed = isList(start) ? apart(isList(returned) ? returned : [returned]) : returned;
      return withCondition(leavesLike(carry, listed, "the body's result"));
    };
    return structured(
      loop(withCondition([...carry.values()]), [], turn, (trace) => trace.finishWhile(limit)).slice(
        1,
      ),
    );
  };
  return naming('whileLoop', () => scope(run));
}

/** Runs one of two functions, whose results must match, by a predicate that may be traced. */
export function cond<const T>(
  predicate: Predicate,
  ifTrue: () => T,
  ifFalse: () => Like<Values<T>>,
): Values<T>;
export function cond(
  predicate: unknown,
  ifTrue: unknown,
  ifFalse: unknown,
  options?: unknown,
): unknown {
  if (predicate instanceof SDVariable) {
    return predicate.graph.ifCond(predicate, ifTrue as never, ifFalse as never, options as never);
  }
  const run = () => {
    checkOptions(options, []);
    const branches = [ifTrue, ifFalse].map((f) => checkFunction<AnyFunction>(f));
    const flag = checkPredicate(predicate);
    let [returned, leaves]: [unknown, Leaves] = [undefined, new Map<string, NDArray>()];
    const take = (branch: number) => {
      leaves = leavesOrNone(apart((returned = checkSynchronous(branches[branch]!()))), 'result');
      return [...leaves.values()];
    };
    const structured = (values: NDArray[]) =>
      together(returned, withLeaves(apart(returned), values));
    const { NDArray: arrays, BranchTrace } = native();
    if (arrays.isKnown(NDArray.handleOf(flag))) return structured(take(flag.item() ? 0 : 1));

    const traced = <T>(results: () => NDArray[], then: (trace: NativeBranchTrace) => T) =>
      whileTracing(
        () => checked(BranchTrace.begin()),
        (trace) => {
          writeArrays(results());
          checked(trace.finish());
          return then(trace);
        },
      );
    const others = () =>
      leavesLike(leaves, apart(checkSynchronous(branches[1]!())), "the second branch's result");
    traced(
      () => take(0),
      (first) =>
        traced(others, (second) => withRules(() => first.choose(second, NDArray.handleOf(flag)))),
    );
    return structured(takeArrays());
  };
  return naming('cond', () => scope(run));
}
