// Between nested JavaScript lists and flat elements.
import { type DType, isComplex, isComplexNumber, isInteger, rangeOf } from '../core/dtype.js';
import { describe, fail, shapeText } from '../core/error.js';
import { isList, MAX_LIST_SIZE } from '../core/options.js';
import {
  checkAttached,
  dtypeOfTypedArray,
  isTypedArray,
  type TypedArray,
} from '../core/typed-array.js';
import type { NDArray } from './ndarray.js';

const MAX_AXES = 32;
/** Each list costs the engine as much as ten numbers do. */
const MAX_LISTS = 2 ** 24;
/** Engines store a list that begins much longer as a dictionary. */
const PREALLOCATED = 1024;

type Leaf = number | bigint | boolean;

export interface Flattened {
  readonly shape: number[];
  readonly leaves: Leaf[];
  /** The imaginary parts of those leaves that have one. */
  readonly imaginary: number[];
  /** The dtype of the innermost lists, if all are TypedArrays of one kind. */
  readonly rowDType: DType | undefined;
}

const isRow = (value: unknown): value is ArrayLike<unknown> => isList(value) || isTypedArray(value);

function checkListSize(shape: readonly number[], advice: string): void {
  let [size, lists] = [1, 0];
  for (const length of shape) {
    lists += size;
    size *= length;
    if (size > MAX_LIST_SIZE || lists > MAX_LISTS) {
      fail('limit', `${shapeText(shape)} is too large for nested lists: use ${advice}`);
    }
  }
}

function shapeOf(root: unknown): number[] {
  const shape: number[] = [];
  for (let value = root; isRow(value); value = value[0]) {
    if (shape.push(value.length) > MAX_AXES) {
      fail('limit', `lists are nested more than ${MAX_AXES} deep`);
    }
  }
  checkListSize(shape, 'one TypedArray and a shape');
  return shape;
}

export function flatten(root: unknown, nullAsNaN = false): Flattened {
  const shape = shapeOf(root);
  const leaves: Leaf[] = [];
  const imaginary: number[] = [];
  const rowDTypes = new Set<DType | undefined>();
  const path: number[] = [];

  const refuseItem = (expected: string, value: unknown, axes: number, ragged: boolean): never => {
    const place = axes > 0 ? ` at [${path.slice(0, axes).join('][')}]` : '';
    const got = isRow(value) ? `a list of ${value.length}` : describe(value);
    const advice = value === null && !ragged ? ': array(values, { nullAsNaN: true }) reads it' : '';
    fail(ragged ? 'shape' : 'argument', `expected ${expected}${place}, got ${got}${advice}`);
  };
  const visit = (value: unknown, axis: number): void => {
    const length = shape[axis];
    if (length !== undefined && isTypedArray(value)) checkAttached(value.buffer);
    if (length === undefined) {
      if (typeof value === 'number' || typeof value === 'bigint' || typeof value === 'boolean') {
        leaves.push(value);
      } else if (isComplexNumber(value)) {
        imaginary[leaves.push(value.re) - 1] = value.im;
      } else if (value === null && nullAsNaN) leaves.push(NaN);
      else refuseItem('a number, bigint or boolean', value, axis, isRow(value));
    } else if (isRow(value) && value.length === length) {
      if (axis === shape.length - 1) {
        rowDTypes.add(isTypedArray(value) ? dtypeOfTypedArray(value) : undefined);
      }
      for (let i = 0; i < length; i++) visit(value[(path[axis] = i)], axis + 1);
    } else refuseItem(`a list of ${length}`, value, axis, true);
  };

  visit(root, 0);
  return {
    shape,
    leaves,
    imaginary,
    rowDType: rowDTypes.size === 1 ? [...rowDTypes][0] : undefined,
  };
}

const isFraction = (leaf: Leaf): boolean => typeof leaf === 'number' && !Number.isInteger(leaf);

/** Numbers give float64, bigints int64 and booleans bool. As indices, whole numbers give int64. */
export function naturalDType(
  { leaves, imaginary, rowDType }: Flattened,
  asIndices: boolean,
): DType {
  if (imaginary.length > 0) return 'complex128';
  if (rowDType) return rowDType;
  if (leaves.length > 0 && leaves.every((leaf) => typeof leaf === 'boolean')) return 'bool';
  if (!leaves.some((leaf) => typeof leaf === 'bigint')) {
    const whole = (leaf: Leaf) => !isFraction(leaf) && Math.abs(Number(leaf)) < 2 ** 63;
    return asIndices && leaves.every(whole) ? 'int64' : 'float64';
  }
  if (leaves.some(isFraction)) {
    fail('dtype', 'the list mixes bigints and fractions: give a dtype to convert them to');
  }
  return 'int64';
}

export function checkIntegerRange(leaves: readonly Leaf[], dtype: DType): void {
  const [least, greatest] = rangeOf(dtype);
  const [below, above] = [least - 1n, greatest + 1n];
  for (const leaf of leaves) {
    // Comparisons of a number with a bigint are exact, and false for NaN.
    if (typeof leaf !== 'boolean' && !(leaf > below && leaf < above)) {
      fail('dtype', `${describe(leaf)} is out of range for ${dtype}`);
    }
  }
}

/** The leaves in a TypedArray from which the conversion to the dtype loses nothing further. */
export function stage(leaves: readonly Leaf[], dtype: DType): TypedArray {
  if (isInteger(dtype)) checkIntegerRange(leaves, dtype);
  if (isInteger(dtype) && dtype.endsWith('64')) {
    const staged = new (dtype === 'int64' ? BigInt64Array : BigUint64Array)(leaves.length);
    leaves.forEach(
      (leaf, i) => (staged[i] = BigInt(isFraction(leaf) ? Math.trunc(Number(leaf)) : leaf)),
    );
    return staged;
  }
  const staged = new Float64Array(leaves.length);
  for (let i = 0; i < leaves.length; i++) staged[i] = Number(leaves[i]);
  return staged;
}

/** As complex128. */
export const stageComplex = ({ leaves, imaginary }: Flattened): Float64Array =>
  new Float64Array(2 * leaves.length).map((_, i) =>
    Number(i % 2 ? (imaginary[i >> 1] ?? 0) : leaves[i / 2]),
  );

export function nest(array: NDArray): unknown {
  const { shape, dtype } = array;
  checkListSize(shape, 'data()');
  const elements = array.data();
  const hasPairs = isComplex(dtype);
  let next = 0;
  const build = (axis: number): unknown => {
    if (axis === shape.length && hasPairs) return { re: elements[next++], im: elements[next++] };
    if (axis === shape.length) return dtype === 'bool' ? elements[next++] === 1 : elements[next++];
    const length = shape[axis]!;
    const list = new Array<unknown>(Math.min(length, PREALLOCATED));
    for (let i = 0; i < length; i++) list[i] = build(axis + 1);
    return list;
  };
  return build(0);
}
