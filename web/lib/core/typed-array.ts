// How dtypes and JavaScript's TypedArrays correspond.
import type { DType } from './dtype.js';
import { fail } from './error.js';

/** What `data()` gives for each dtype. Real and imaginary parts alternate. */
export interface DataOf {
  bool: Uint8Array<ArrayBuffer>;
  int8: Int8Array<ArrayBuffer>;
  int16: Int16Array<ArrayBuffer>;
  int32: Int32Array<ArrayBuffer>;
  int64: BigInt64Array<ArrayBuffer>;
  uint8: Uint8Array<ArrayBuffer>;
  uint16: Uint16Array<ArrayBuffer>;
  uint32: Uint32Array<ArrayBuffer>;
  uint64: BigUint64Array<ArrayBuffer>;
  float16: Float32Array<ArrayBuffer>;
  bfloat16: Float32Array<ArrayBuffer>;
  float32: Float32Array<ArrayBuffer>;
  float64: Float64Array<ArrayBuffer>;
  complex64: Float32Array<ArrayBuffer>;
  complex128: Float64Array<ArrayBuffer>;
}

/** What `withData()` shows for each dtype: 16-bit floats show their bits. */
export interface StorageOf extends Omit<DataOf, 'float16' | 'bfloat16'> {
  float16: Uint16Array<ArrayBuffer>;
  bfloat16: Uint16Array<ArrayBuffer>;
}

export type TypedArray =
  | Int8Array
  | Int16Array
  | Int32Array
  | BigInt64Array
  | Uint8Array
  | Uint8ClampedArray
  | Uint16Array
  | Uint32Array
  | BigUint64Array
  | Float32Array
  | Float64Array;

const DTYPE_OF_KIND = {
  Int8Array: 'int8',
  Int16Array: 'int16',
  Int32Array: 'int32',
  BigInt64Array: 'int64',
  Uint8Array: 'uint8',
  Uint8ClampedArray: 'uint8',
  Uint16Array: 'uint16',
  Uint32Array: 'uint32',
  BigUint64Array: 'uint64',
  Float16Array: 'float16',
  Float32Array: 'float32',
  Float64Array: 'float64',
} as const satisfies Record<string, DType>;

export type DTypeOfTypedArray<T extends TypedArray> =
  (typeof DTYPE_OF_KIND)[T[typeof Symbol.toStringTag]];

// The tag, unlike instanceof, also knows arrays from another frame or test sandbox.
export const isTypedArray = (value: unknown): value is TypedArray =>
  ArrayBuffer.isView(value) && (value as TypedArray)[Symbol.toStringTag] in DTYPE_OF_KIND;

export const dtypeOfTypedArray = (array: TypedArray): DType =>
  DTYPE_OF_KIND[array[Symbol.toStringTag]];

const isBuffer = (value: unknown): value is ArrayBufferLike =>
  /^\[object (Shared)?ArrayBuffer]$/.test(Object.prototype.toString.call(value));

/** A detached buffer would otherwise pass for an empty one. */
export function checkAttached(buffer: ArrayBufferLike): void {
  try {
    if (buffer.byteLength === 0) new Uint8Array(buffer);
  } catch {
    fail('argument', 'the buffer is detached: was it transferred, or kept from withData?');
  }
}

/** The same memory as bytes. */
export function bytesOf(view: ArrayBufferView): Uint8Array {
  checkAttached(view.buffer);
  return new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
}

/** The bytes of a buffer or of a view of one, and undefined for anything else. */
export function asBytes(value: unknown): Uint8Array | undefined {
  if (ArrayBuffer.isView(value)) return bytesOf(value);
  if (!isBuffer(value)) return undefined;
  checkAttached(value);
  return new Uint8Array(value);
}
