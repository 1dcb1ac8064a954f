// The format of Nd4j.write and saveBinary: a buffer of shape information, then one of elements.
// Each buffer is an allocation mode, a count, the name of a dtype, and big-endian values.
import { array, upload } from '../array/create.js';
import { NDArray } from '../array/ndarray.js';
import type { Operand } from '../array/operand.js';
import { scope } from '../array/ownership.js';
import { bitsOf, type DType } from '../core/dtype.js';
import { describe, fail, NdError, shapeText } from '../core/error.js';
import { checkNoOptions } from '../core/options.js';
import { DataInput, withBytesReversed } from './big-endian.js';
import { refuseOtherKinds } from './inspect.js';
import { type FileSource, readFile, writeFile } from './read.js';

const UNSIGNED = 2 ** 23;
const EMPTY = 8;
const C_ORDER = 99;
const MAX_AXES = 32;

/** ND4J's name of each dtype, and its flags in the shape information. */
const TYPES: readonly (readonly [name: string, dtype: DType, flags: number])[] = [
  ['BFLOAT16', 'bfloat16', 2 ** 11],
  ['HALF', 'float16', 2 ** 12],
  ['FLOAT', 'float32', 2 ** 13],
  ['DOUBLE', 'float64', 2 ** 14],
  ['BYTE', 'int8', 2 ** 15],
  ['SHORT', 'int16', 2 ** 16],
  ['INT', 'int32', 2 ** 17],
  ['LONG', 'int64', 2 ** 18],
  ['BOOL', 'bool', 2 ** 19],
  ['UBYTE', 'uint8', UNSIGNED + 2 ** 15],
  ['UINT16', 'uint16', UNSIGNED + 2 ** 16],
  ['UINT32', 'uint32', UNSIGNED + 2 ** 17],
  ['UINT64', 'uint64', UNSIGNED + 2 ** 18],
];

const MODE = 'MIXED_DATA_TYPES';
/** Early releases wrote the first three, with counts of 32 bits. */
const MODES = ['DIRECT', 'HEAP', 'JAVACPP', 'LONG_SHAPE', MODE];

export const dtypeNamed = (name: string): DType | undefined =>
  TYPES.find((type) => type[0] === name)?.[1];

export interface StoredArray {
  readonly dtype: DType;
  readonly shape: number[];
  /** The axes, from the one with the longest stride to the one with the shortest. */
  readonly axes: number[];
  /** Big-endian. */
  readonly elements: Uint8Array;
}

function readBuffer(input: DataInput): [DType, count: number, Uint8Array] {
  const mode = MODES.indexOf(input.text());
  if (mode < 0) fail('format', 'the file is damaged, or Nd4j.write did not write it');
  const count = mode < 3 ? input.int() : input.long();
  const name = input.text();
  if (name === 'UTF8') fail('unsupported', 'the array holds strings, which no dtype here can hold');
  if (name === 'COMPRESSED') fail('unsupported', 'the array is compressed: decompress it in ND4J');
  const dtype = dtypeNamed(name) ?? fail('format', `the dtype ${describe(name)} is unknown`);
  return [dtype, count, input.bytes((count * bitsOf(dtype)) / 8)];
}

/** It is [rank, ...sizes, ...strides, flags, element stride, order]. */
function readShapeInformation(input: DataInput) {
  const [dtype, count, bytes] = readBuffer(input);
  const values = new DataInput(bytes);
  const next = () => (dtype === 'int32' ? values.int() : values.long());
  const rank = dtype === 'int32' || dtype === 'int64' ? next() : -1;
  if (rank < 0 || rank > MAX_AXES || count < 2 * rank + 4) {
    fail('format', "the array's shape information is damaged");
  }
  const list = () => Array.from({ length: rank }, next);
  return { shape: list(), strides: list(), flags: next() };
}

export function readStored(input: DataInput): StoredArray {
  const { shape, strides, flags } = readShapeInformation(input);
  const damaged = (fault: string) => fail('format', `the array ${shapeText(shape)} ${fault}`);
  if (!shape.every((size) => size >= 0 && size < 2 ** 32)) damaged('has an invalid size');
  // Nd4j.empty has no axes and no element, which no array here can be.
  if (shape.length === 0 && flags & EMPTY) shape.push(0);
  const axes = [...shape.keys()];
  const isEmpty = shape.includes(0);
  if (isEmpty && input.remaining === 0) {
    const type = TYPES.find((each) => each[2] === (flags & ~(2 ** 11 - 1)));
    return { dtype: type?.[1] ?? damaged('has no dtype'), shape, axes, elements: input.bytes(0) };
  }
  const [dtype, count, elements] = readBuffer(input);
  if (!isEmpty) axes.sort((a, b) => strides[b]! - strides[a]!);
  const size = axes.reduceRight((stride, axis) => {
    const fits = isEmpty || shape[axis] === 1 || strides[axis] === stride;
    return fits ? stride * shape[axis]! : damaged(`has the strides ${shapeText(strides)}`);
  }, 1);
  if (count !== size) damaged(`has ${count} elements`);
  return { dtype, shape, axes, elements };
}

/** An array in C order. */
export function toArray({ dtype, shape, axes, elements }: StoredArray): NDArray {
  return scope(() => {
    const sizes = axes.map((axis) => shape[axis]!);
    const x = NDArray.adopt(upload(withBytesReversed(elements, bitsOf(dtype) / 8), dtype, sizes));
    const isInOrder = axes.every((axis, i) => axis === i);
    return isInOrder ? x : array(x.transpose(shape.map((_, axis) => axes.indexOf(axis))));
  });
}

/** The one array of a file. */
export function parseStored(file: Uint8Array): StoredArray {
  const input = new DataInput(file);
  const stored = readStored(input);
  if (input.remaining === 0) return stored;
  fail('format', `${input.remaining} bytes follow the array: write each to a file of its own`);
}

/** Reads a file of `Nd4j.write` or `Nd4j.saveBinary`. The array is the caller's. */
export function read(file: FileSource): Promise<NDArray>;
export function read(file: FileSource, extra?: unknown): Promise<NDArray> {
  return readFile('nd4j.read', file, (bytes) => {
    checkNoOptions(extra);
    try {
      return toArray(parseStored(bytes));
    } catch (error) {
      if (error instanceof NdError && error.code === 'format') refuseOtherKinds(bytes, 'nd4jArray');
      throw error;
    }
  });
}

const textBytes = (text: string): number[] => [0, text.length, ...new TextEncoder().encode(text)];

const longBytes = (values: number[]): Uint8Array =>
  withBytesReversed(new Uint8Array(BigInt64Array.from(values, BigInt).buffer), 8);

const header = (count: number, type: string): number[] => [
  ...textBytes(MODE),
  ...longBytes([count]),
  ...textBytes(type),
];

function fileOf(x: NDArray): Uint8Array<ArrayBuffer> {
  const { dtype, shape, size } = x;
  const [name, , flags] =
    TYPES.find((type) => type[1] === dtype) ??
    fail('dtype', `ND4J has no ${dtype}: write viewAsReal(x)`);
  const strides = shape.map((_, axis) => shape.slice(axis + 1).reduce((a, b) => a * b, size && 1));
  const information = [
    shape.length,
    ...shape,
    ...strides,
    ...(size ? [flags, 1] : [flags + EMPTY, 0]),
    C_ORDER,
  ];
  const start = [
    ...header(information.length, 'LONG'),
    ...longBytes(information),
    ...header(size, name),
  ];
  const elements = withBytesReversed(x.bytes(), bitsOf(dtype) / 8);
  const file = new Uint8Array(start.length + elements.length);
  file.set(start);
  file.set(elements, start.length);
  return file;
}

/** The bytes that `Nd4j.read` and `Nd4j.readBinary` take. The array is read at once. */
export function write(x: Operand): Promise<Uint8Array<ArrayBuffer>>;
export function write(x: Operand, extra?: unknown): Promise<Uint8Array<ArrayBuffer>> {
  return writeFile('nd4j.write', () => {
    checkNoOptions(extra);
    return scope(() => fileOf(x instanceof NDArray ? x : array(x)));
  });
}
