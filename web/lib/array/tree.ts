// Arrays held in nested lists and objects, such as a model's parameters.
import { fail, naming, refuse } from '../core/error.js';
import { isList, isPlainObject } from '../core/options.js';
import type { TypedArray } from '../core/typed-array.js';
import { asArray } from './create.js';
import type { NDArray } from './ndarray.js';
import type { DTypeOf, Operand } from './operand.js';

/** The same structure, with anything that may stand for an array in each array's place. */
export type Loose<T> = T extends NDArray ? Operand : { readonly [K in keyof T]: Loose<T[K]> };

type Numbers = number | bigint | boolean | readonly Numbers[];

/** The reverse of `Loose`. */
export type AsArrays<T> = T extends NDArray
  ? T
  : T extends Numbers | TypedArray
    ? NDArray<DTypeOf<T>>
    : { [K in keyof T]: AsArrays<T[K]> };

/** The same structure, with a `Leaf` in each array's place. */
export type WithLeaves<T, Leaf> = T extends NDArray
  ? Leaf
  : { [K in keyof T]: WithLeaves<T[K], Leaf> };

const MAX_DEPTH = 100;

/** A list of numbers, however nested, is one array and not a branch. */
export function isBranch(value: unknown): value is object {
  let first = value;
  for (let depth = 0; isList(first) && depth < MAX_DEPTH; depth++) first = first[0];
  const isNumeric = ['number', 'bigint', 'boolean'].includes(typeof first);
  return isPlainObject(value) || (isList(value) && !isNumeric);
}

const isEmptyArray = (value: unknown, depth = 0): boolean =>
  isList(value) && depth < MAX_DEPTH && value.every((item) => isEmptyArray(item, depth + 1));

type Visit = (leaf: unknown, path: string) => unknown;

/** A path is like `.layers[0].w`. Null and undefined stay as they are. */
export function mapLeaves(tree: unknown, visit: Visit, path = '', depth = 0): unknown {
  if (tree === null || tree === undefined) return tree;
  if (!isBranch(tree)) return visit(tree, path);
  if (depth === MAX_DEPTH) fail('limit', `lists and objects nest more than ${MAX_DEPTH} deep`);
  if (isList(tree))
    return tree.map((item, i) => mapLeaves(item, visit, `${path}[${i}]`, depth + 1));
  const entries = Object.entries(tree).map(([key, item]) => {
    return [key, mapLeaves(item, visit, `${path}.${key}`, depth + 1)] as const;
  });
  return Object.fromEntries(entries);
}

/** The leaves by path. Any that is not an NDArray becomes one, which belongs to the scope. */
export function leavesOf(tree: unknown, role: string): Map<string, NDArray> {
  if (tree === null || tree === undefined) refuse(`arrays for ${role}`, tree);
  const leaves = new Map<string, NDArray>();
  mapLeaves(tree, (leaf, path) => {
    if (leaves.has(path)) fail('argument', `two arrays are at ${role}${path}`);
    leaves.set(
      path,
      naming(role + path, () => asArray(leaf)),
    );
  });
  return leaves;
}

type Nesting = Operand | null | NamedArrays;
export type NamedArrays = { readonly [name: string]: Nesting } | readonly Nesting[];

/** For a file: the leaves by names such as `layers.0.w`. A list's begin with the prefix. */
export function namedLeaves(tree: unknown, listPrefix: string): Map<string, unknown> {
  if (!isList(tree) && !isPlainObject(tree)) refuse('an object of arrays by name', tree);
  const leaves = new Map<string, unknown>();
  const visit = (branch: object, prefix: string, depth: number): void => {
    if (depth === MAX_DEPTH) fail('limit', `lists and objects nest more than ${MAX_DEPTH} deep`);
    for (const [key, item] of Object.entries(branch) as [string, unknown][]) {
      const name = prefix + key;
      if (isBranch(item) && !isEmptyArray(item)) visit(item, `${name}.`, depth + 1);
      else if (leaves.has(name)) fail('argument', `two arrays would be named '${name}'`);
      else if (item !== null) leaves.set(name, item);
    }
  };
  visit(tree, isList(tree) ? listPrefix : '', 0);
  return leaves;
}

/** The tree's structure around other leaves, in order. */
export function withLeaves(tree: unknown, leaves: readonly unknown[]): unknown {
  let next = 0;
  return mapLeaves(tree, () => leaves[next++]);
}

/** The leaves of a tree that must have the same paths, in their order. */
export function matchingLeaves(paths: readonly string[], tree: unknown, role: string): NDArray[] {
  const leaves = leavesOf(tree, role);
  const expected = new Set(paths);
  const extra = [...leaves.keys()].find((path) => !expected.has(path));
  if (extra !== undefined) fail('argument', `${role}${extra} was not expected`);
  return paths.map((path) => leaves.get(path) ?? fail('argument', `${role}${path} is missing`));
}
