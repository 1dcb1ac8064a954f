// The values and nodes of an ONNX model that is being built, and what is known of each value.
import type { DType } from '../../core/dtype.js';
import { array, checksumOf, fail, fromBytes, isFloat, NDArray } from '../host.js';

/** A size that only a run knows. The same object stands for the same size. */
export class Open {
  readonly name: string | undefined;

  constructor(name?: string) {
    this.name = name;
  }
}

export type Size = number | Open;
export type Shape = readonly Size[];

/** Where a value comes from: a node, a constant's bytes, or else an input of some graph. */
export interface Origin {
  readonly id: number;
  readonly node?: Node;
  readonly bytes?: Uint8Array;
  readonly name?: string | undefined;
}

export interface Value {
  readonly origin: Origin;
  /** For a list, this and the shape are those of its items. */
  readonly dtype: DType;
  readonly shape: Shape | null;
  /** Those of a few integers or flags, in C order. Null is any number. */
  readonly elements?: readonly (Size | null)[] | undefined;
  /** Set for an ONNX sequence. A blank one has had no item put into it. */
  readonly list?: 'blank' | 'filled' | undefined;
  /** The same numbers, before a cast that lost nothing. */
  readonly uncast?: Value | undefined;
}

/** Stands for running inside one branch or loop body. */
export type Guard = object;

export interface Subgraph {
  /** The nodes under this guard belong to it. It captures the values of any others. */
  readonly guard: Guard;
  readonly inputs: readonly Value[];
  readonly outputs: readonly Value[];
}

export type Attribute =
  | number
  | string
  | readonly number[]
  | { readonly float: number }
  | { readonly floats: readonly number[] }
  | { readonly strings: readonly string[] }
  | { readonly graph: Subgraph };
export type Attributes = Readonly<Record<string, Attribute | undefined>>;

export interface Node {
  readonly id: number;
  readonly type: string;
  readonly inputs: readonly (Value | undefined)[];
  readonly attributes: Attributes;
  readonly outputs: Origin[];
  readonly guards: readonly Guard[];
  /** The name of the graph's node that it is part of. */
  readonly label: string;
}

/** The most elements of a value that the exporter computes with. */
export const MAX_SMALL = 64;

let lastId = 0;
/** Later things have greater numbers. */
export const nextId = (): number => ++lastId;

export const isFixed = (size: unknown): size is number => typeof size === 'number';
export const product = (sizes: readonly number[]): number => sizes.reduce((a, b) => a * b, 1);
export const iota = (count: number, first = 0): number[] =>
  Array.from({ length: count }, (_, i) => first + i);
export const repeated = <T>(count: number, item: T): T[] => new Array<T>(count).fill(item);

/** The number of elements, or infinity if that is open. */
export const countOf = ({ shape }: Pick<Value, 'shape'>): number =>
  shape?.every(isFixed) ? product(shape) : Infinity;

export const isSmallConstant = (x: Value): boolean => !!x.origin.bytes && countOf(x) <= MAX_SMALL;

export function unsupported(reason: string): never {
  fail('unsupported', reason);
}

export const shapeOf = (x: Value): Shape =>
  x.shape ?? unsupported('the number of axes of its input is not known: give the inputs a shape');
export const rankOf = (x: Value): number => shapeOf(x).length;

export const openShape = (shape: readonly (number | null)[] | null): Shape | null =>
  shape && shape.map((size) => size ?? new Open());

/** x, with what that shape adds to its own. */
export function refined(x: Value, shape: Shape | null): Value {
  if (!shape || x.origin.bytes) return x;
  const own = x.shape?.length === shape.length ? x.shape : shape;
  return { ...x, shape: own.map((size, i) => (isFixed(shape[i]) ? shape[i] : size)) };
}

const constants = new Map<string, Value[]>();
const arrays = new Map<Origin, NDArray>();

export const haveSameBytes = (a: Uint8Array, b: Uint8Array): boolean =>
  a.length === b.length && a.every((byte, i) => byte === b[i]);

export const bytesOf = (x: NDArray): Uint8Array => NDArray.withBytes(x, (bytes) => bytes.slice());

export function numbersIn(bytes: Uint8Array, dtype: DType): number[] {
  const x = fromBytes(bytes, { dtype });
  const numbers = Array.from(x.data() as ArrayLike<number | bigint>, Number);
  x.dispose();
  return numbers;
}

/** Equal constants are one value, so a weight is written once. */
export function tensor(
  dtype: DType,
  shape: readonly number[],
  bytes: Uint8Array,
  name?: string,
): Value {
  const key = `${dtype} ${shape.join()} ${checksumOf(bytes)}`;
  const alike = constants.get(key) ?? [];
  const found = alike.find(({ origin }) => haveSameBytes(origin.bytes!, bytes));
  if (found) return found;
  const elements =
    isFloat(dtype) || product(shape) > MAX_SMALL
      ? undefined
      : numbersIn(bytes, dtype).map((n) => (Number.isSafeInteger(n) ? n : null));
  const value = { origin: { id: nextId(), bytes, name }, dtype, shape, elements };
  constants.set(key, [...alike, value]);
  return value;
}

export type Numbers = number | bigint | readonly (number | bigint)[];

export function constant(
  numbers: Numbers,
  dtype: DType = 'int64',
  shape: readonly number[] = typeof numbers === 'object' ? [numbers.length] : [],
): Value {
  const x = array([numbers].flat() as number[], { dtype });
  const bytes = bytesOf(x);
  x.dispose();
  return tensor(dtype, shape, bytes);
}

/** A constant's elements; undefined for any other value. */
export const numbersOf = (x: Value | undefined): number[] | undefined =>
  x?.origin.bytes && numbersIn(x.origin.bytes, x.dtype);

/** A constant as an array of the module. */
export function arrayOf({ origin, dtype, shape }: Value): NDArray {
  const x = arrays.get(origin) ?? fromBytes(origin.bytes!, { dtype, shape: shape as number[] });
  arrays.set(origin, x);
  return x;
}

/** An input of a graph. */
export const parameter = (
  { dtype, shape, list }: Pick<Value, 'dtype' | 'shape' | 'list'>,
  name?: string,
): Value => ({ origin: { id: nextId(), name }, dtype, shape, list });
