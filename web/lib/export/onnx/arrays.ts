// Short forms of the usual ONNX nodes. A size is an int64 vector of one element.
import type { DType } from '../../core/dtype.js';
import { cast, isValue, op, type Operand } from './builder.js';
import {
  constant,
  countOf,
  iota,
  isFixed,
  numbersOf,
  rankOf,
  refined,
  shapeOf,
  type Value,
} from './values.js';

/** A size or an index, which may be computed. */
export type Int = number | Value;

/** Beyond either end of any axis. */
export const FAR = 2 ** 31 - 1;

const applying =
  (type: string) =>
  (...operands: Operand[]): Value =>
    op(type, operands);

export const add = applying('Add');
export const sub = applying('Sub');
export const mul = applying('Mul');
export const div = applying('Div');
export const neg = applying('Neg');
export const abs = applying('Abs');
export const max = applying('Max');
export const min = applying('Min');
export const exp = applying('Exp');
export const log = applying('Log');
export const sqrt = applying('Sqrt');
export const floor = applying('Floor');
export const equal = applying('Equal');
export const less = applying('Less');
export const and = applying('And');
export const or = applying('Or');
export const not = applying('Not');
export const isNan = applying('IsNaN');
export const isInf = applying('IsInf');
export const where = applying('Where');
export const matmul = applying('MatMul');

export const int64 = (x: Int): Value => (isValue(x) ? cast(x, 'int64') : constant(x));

/** The numbers of all the items, in order. */
export function vector(items: readonly Int[]): Value {
  if (items.every(isFixed)) return constant(items);
  return concat(
    items.map((item) => flat(int64(item))),
    0,
  );
}

export function reshape(x: Value, sizes: Value | readonly Int[]): Value {
  const shape = isValue(sizes) ? int64(sizes) : vector(sizes);
  const fixed = numbersOf(shape);
  if (fixed && x.shape?.length === fixed.length && x.shape.every((n, i) => n === fixed[i]))
    return x;
  // ONNX lets no -1 stand beside a literal 0.
  return op('Reshape', [x, shape], { allowzero: shape.elements?.includes(-1) ? undefined : 1 });
}

export const flat = (x: Value): Value => (x.shape?.length === 1 ? x : reshape(x, [-1]));
export const scalar = (x: Int): Value => (isValue(x) ? reshape(x, []) : constant(x));

export const dims = (x: Value, start = 0, end?: number): Value =>
  op('Shape', [x], { start: start || undefined, end });
export const dim = (x: Value, axis: number): Value => dims(x, axis, axis + 1 || undefined);
export const item = (x: Value, index: number): Value => op('Gather', [flat(x), constant(index)]);

export const concat = (parts: readonly Value[], axis: number): Value =>
  parts.length === 1 ? parts[0]! : op('Concat', parts, { axis });
export const squeeze = (x: Value, axes: readonly number[]): Value =>
  axes.length > 0 ? op('Squeeze', [x, axes]) : x;
export const unsqueeze = (x: Value, axes: readonly number[]): Value =>
  axes.length > 0 ? op('Unsqueeze', [x, axes]) : x;
export const expand = (x: Value, shape: Value): Value =>
  countOf(shape) === 0 ? x : op('Expand', [x, int64(shape)]);
export const full = (shape: Value, value: number, dtype: DType): Value =>
  expand(constant(value, dtype), shape);
export const gather = (x: Value, indices: Value, axis = 0): Value =>
  op('Gather', [x, indices.dtype === 'int32' ? indices : int64(indices)], { axis });

export function transpose(x: Value, perm: readonly number[]): Value {
  if (perm.every((axis, i) => axis === i)) return x;
  const { node } = x.origin;
  if (node?.type !== 'Transpose') return op('Transpose', [x], { perm });
  const first = node.attributes.perm as number[];
  const y = transpose(
    node.inputs[0]!,
    perm.map((axis) => first[axis]!),
  );
  return refined(y, x.shape && perm.map((axis) => x.shape![axis]!));
}

export function moveAxis(x: Value, from: number, to: number, rank = rankOf(x)): Value {
  const perm = iota(rank);
  perm.splice((to + rank) % rank, 0, ...perm.splice(from, 1));
  return transpose(x, perm);
}

export interface Span {
  readonly axis: number;
  readonly start: Int;
  readonly end: Int;
  readonly step?: Int;
}

export function slice(x: Value, spans: readonly Span[]): Value {
  if (spans.length === 0) return x;
  const lists = (['start', 'end', 'axis', 'step'] as const).map((key) =>
    vector(spans.map((span) => span[key] ?? 1)),
  );
  return op('Slice', [x, ...lists]);
}

export const flip = (x: Value, axis: number): Value =>
  slice(x, [{ axis, start: -1, end: -FAR, step: -1 }]);

/** 0, 1 and so on, along the axis that has `trailing` axes after it. */
export const range = (count: Int, trailing = 0): Value =>
  unsqueeze(op('Range', [constant(0), scalar(count), constant(1)]), iota(trailing, 1));

export const reduce = (type: string, x: Value, axes: readonly number[], keepdims = 1): Value =>
  axes.length > 0 ? op(`Reduce${type}`, [x, axes], { keepdims }) : x;

/** Adds to both ends of the axes from `first` on. A negative width takes away. */
export function pad(
  x: Value,
  before: readonly Int[],
  after: readonly Int[],
  value: Operand = 0,
  first = 0,
): Value {
  const widths = vector([...before, ...after]);
  if (widths.elements?.every((width) => width === 0)) return x;
  return op('Pad', [x, widths, value, iota(before.length, first)]);
}

/** The product of some of x's sizes. */
export const countAlong = (x: Value, axes: readonly number[]): Value =>
  axes.reduce((count, axis) => mul(dim(x, axis), count), constant([1]));

/** x with its axes from `first` to below `last` as one. */
export function merged(x: Value, first: number, last: number): Value {
  if (last === first + 1) return x;
  if (first === 0 && last === shapeOf(x).length) return flat(x);
  return reshape(x, [dims(x, 0, first), countAlong(x, iota(last - first, first)), dims(x, last)]);
}
