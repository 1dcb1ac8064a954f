// Runs a function of one example on many at once.
import { asArray } from '../array/create.js';
import { NDArray } from '../array/ndarray.js';
import { scope } from '../array/ownership.js';
import { isBranch, mapLeaves } from '../array/tree.js';
import { fail, naming, refuse, shapeText } from '../core/error.js';
import { checked, native } from '../core/native.js';
import {
  checkFunction,
  checkOptions,
  checkSynchronous,
  isList,
  isPlainObject,
} from '../core/options.js';
import { requireStackRoom } from '../core/tracing.js';
import { isTypedArray } from '../core/typed-array.js';
import { compiledIfItIs } from './jit.js';
import type { AnyFunction } from './traced.js';

/** One axis for all the arrays in a value, or a list or object with one for each of its parts. */
export type BatchAxes =
  number | null | readonly BatchAxes[] | { readonly [key: string]: BatchAxes };

type Visit = (leaf: unknown, axis: number) => unknown;

/** A part whose axis is null stays as it is. */
function mapByAxes(tree: unknown, axes: unknown, role: string, visit: Visit): unknown {
  if (axes === null) return tree;
  if (Number.isInteger(axes)) return mapLeaves(tree, (leaf) => visit(leaf, axes as number));
  if (!isList(axes) && !isPlainObject(axes))
    refuse(`an axis, null, or a list of those for ${role}`, axes);
  const keys = Object.keys(axes);
  const isAlike = isList(axes) ? isList(tree) : isPlainObject(tree);
  const parts = tree as Record<string, unknown>;
  if (!isAlike || String(keys.toSorted()) !== String(Object.keys(parts).toSorted())) {
    fail('argument', `expected ${role} to have one entry for each part of its value`);
  }
  const entries = Object.keys(parts).map((key) => {
    const own = (axes as Record<string, unknown>)[key];
    return [key, mapByAxes(parts[key], own, `${role}[${key}]`, visit)] as const;
  });
  return isList(axes) ? entries.map(([, part]) => part) : Object.fromEntries(entries);
}

type Enter = (x: NDArray, axis: number) => NDArray;

/** `body` computes on the examples that `enter` gives. Its results come back with all of them. */
export function vectorized(
  size: number,
  body: (enter: Enter) => unknown,
  outAxes: unknown = 0,
): unknown {
  requireStackRoom();
  const batch = checked(native().Vectorizer.begin(size));
  try {
    const enter: Enter = (x, axis) =>
      NDArray.adopt(checked(batch.enter(NDArray.handleOf(x), axis)));
    const leave: Visit = (y, axis) =>
      NDArray.adopt(checked(batch.leave(NDArray.handleOf(asArray(y)), axis)));
    return mapByAxes(checkSynchronous(body(enter)), outAxes, 'outAxes', leave);
  } finally {
    batch.delete();
  }
}

const hasAxes = (leaf: unknown) =>
  NDArray.is(leaf) || isTypedArray(leaf) || (isList(leaf) && !isBranch(leaf));

function callOnEach(f: AnyFunction, given: unknown[], inAxes: unknown, outAxes: unknown): unknown {
  const axes = isList(inAxes) ? inAxes : given.map(() => inAxes);
  if (axes.length !== given.length) {
    fail(
      'argument',
      `expected inAxes to have an entry for each of ${given.length} arguments, got ${axes.length}`,
    );
  }
  const mapArguments = (args: unknown[], visit: Visit) =>
    args.map((arg, i) =>
      mapByAxes(arg, axes[i], `inAxes[${i}]`, (leaf, axis) =>
        hasAxes(leaf) ? visit(leaf, axis) : leaf,
      ),
    );
  let size: number | undefined;
  const args = mapArguments(given, (leaf, axis) => {
    const x = asArray(leaf);
    const own = x.shape.at(axis);
    if (own === undefined)
      fail(
        'shape',
        `an array of shape ${shapeText(x.shape)} has no axis ${axis}: give it null in inAxes`,
      );
    if ((size ??= own) !== own)
      fail('shape', `expected as many examples in each array, got ${size} and ${own}`);
    return x;
  });
  if (size === undefined) fail('argument', 'expected an array to take the examples from');
  const body = (enter: Enter) => f(...mapArguments(args, (x, axis) => enter(x as NDArray, axis)));
  return vectorized(size, body, outAxes);
}

/**
 * Gives the function that calls f on each slice of its arguments across `inAxes`, and stacks the
 * results along `outAxes`, but computes them all at once. An argument whose axis is null is shared.
 */
export function vmap<Args extends unknown[], Result>(
  f: (...args: Args) => Result,
  options?: { inAxes?: BatchAxes; outAxes?: BatchAxes },
): (...args: Args) => Result;
export function vmap(f: unknown, options?: unknown): unknown {
  const { inAxes = 0, outAxes = 0 } = naming('vmap', () =>
    checkOptions(options, ['inAxes', 'outAxes']),
  );
  const hasNull = (axes: unknown): boolean =>
    typeof axes === 'object' && (axes === null || Object.values(axes).some(hasNull));
  if (hasNull(outAxes))
    fail('argument', 'vmap: outAxes cannot hold null, as each result has its examples');
  return compiledIfItIs(f, `vmap ${JSON.stringify([inAxes, outAxes])}`, (plain) => {
    const body = naming('vmap', () => checkFunction<AnyFunction>(plain));
    return (...args) => naming('vmap', () => scope(() => callOnEach(body, args, inAxes, outAxes)));
  });
}
