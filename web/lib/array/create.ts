// Copying JavaScript's data into the module.
import {
  bitsOf,
  checkDType,
  codeOf,
  type DType,
  isComplex,
  isInexact,
  isInteger,
  partOf,
} from '../core/dtype.js';
import { fail, naming, refuse, shapeText } from '../core/error.js';
import { writeFrame } from '../core/frame.js';
import { checked, type Handle, native } from '../core/native.js';
import { checkBoolean, checkOptions, isList } from '../core/options.js';
import { noteCopied } from '../core/tracing.js';
import {
  asBytes,
  bytesOf,
  checkAttached,
  dtypeOfTypedArray,
  isTypedArray,
  type TypedArray,
} from '../core/typed-array.js';
import { holdsArrays, stacked } from './lists.js';
import { NDArray } from './ndarray.js';
import { checkIntegerRange, flatten, naturalDType, stage, stageComplex } from './nested.js';
import type { DTypeOf, Integers, Operand } from './operand.js';
import { scope } from './ownership.js';
import { upcalls } from './upcalls.js';

/** Copies in bytes that hold `stored` elements, and converts them to the dtype. */
export function upload(
  bytes: Uint8Array,
  stored: DType,
  shape: readonly number[],
  dtype = stored,
): Handle {
  writeFrame([codeOf(stored), shape.length, ...shape]);
  const target = checked(native().NDArray.allocate());
  try {
    if (bytesOf(target.elements()).length !== bytes.length) {
      fail('argument', 'the data changed while it was read: is it a view kept from withData?');
    }
    bytesOf(target.elements()).set(bytes);
    return checked(target.finish(codeOf(dtype)));
  } finally {
    target.delete();
  }
}

/** One number of a size, shape or axis. */
export function toNumber(value: unknown, role: string): number {
  const plain = value instanceof NDArray && value.size === 1 ? value.item() : value;
  if (typeof plain === 'number') return plain;
  if (typeof plain === 'bigint' && BigInt(Number(plain)) === plain) return Number(plain);
  refuse(`numbers for ${role}`, plain);
}

/** The sizes of a shape, in any form that it may be given. */
export function sizesOf(given: unknown): unknown[] {
  const listed = given instanceof NDArray && given.ndim === 1 ? given.data() : given;
  if (isTypedArray(listed)) checkAttached(listed.buffer);
  const items = isList(listed) || isTypedArray(listed) ? (listed as ArrayLike<unknown>) : [listed];
  if (items.length > 32) fail('limit', `an array has at most 32 axes, got ${items.length}`);
  return Array.from(items);
}

/** The shape for `size` elements, with its -1, if any, worked out. */
function resolveShape(given: unknown, size: number): number[] {
  const shape = sizesOf(given).map((item) => toNumber(item, 'shape'));
  const known = shape.filter((length) => length !== -1);
  const valid = known.every((length) => Number.isSafeInteger(length) && length >= 0);
  if (!valid || known.length < shape.length - 1) {
    fail('shape', `expected whole sizes of 0 or more, and at most one -1, got ${shapeText(shape)}`);
  }
  const product = known.reduce((a, b) => a * b, 1);
  if (known.length === shape.length ? product !== size : size % product !== 0) {
    fail('shape', `${size} elements do not fill the shape ${shapeText(shape)}`);
  }
  return shape.map((length) => (length === -1 ? size / product : length));
}

/** Whether it is what `data()` gives for a complex array of that shape. */
const holdsParts = (values: TypedArray, dtype: DType, shape: unknown): boolean =>
  dtypeOfTypedArray(values) === partOf(dtype) &&
  sizesOf(shape).reduce<number>((count, size) => count * Number(size), 2) === values.length;

export interface Conversion {
  readonly dtype?: DType | undefined;
  readonly shape?: unknown;
  /** Whole numbers in a list give integers. */
  readonly asIndices?: boolean;
  /** A fraction is refused, rather than truncated, by an integer dtype. */
  readonly exact?: boolean;
  readonly nullAsNaN?: boolean;
}

/** Makes an array of a number, nested list or TypedArray. The caller releases the handle. */
export function convert(value: unknown, conversion: Conversion = {}): Handle {
  const { shape, asIndices = false, exact = false } = conversion;
  if (isTypedArray(value)) {
    checkAttached(value.buffer);
    noteCopied(bytesOf(value));
    const { dtype } = conversion;
    if (dtype && isComplex(dtype) && holdsParts(value, dtype, shape)) {
      return upload(bytesOf(value), dtype, resolveShape(shape, value.length / 2));
    }
    const resolved = shape === undefined ? [value.length] : resolveShape(shape, value.length);
    return upload(bytesOf(value), dtypeOfTypedArray(value), resolved, conversion.dtype);
  }
  const flat = flatten(value, conversion.nullAsNaN);
  const dtype = conversion.dtype ?? naturalDType(flat, asIndices);
  if (flat.imaginary.length > 0) {
    const sizes = shape === undefined ? flat.shape : resolveShape(shape, flat.leaves.length);
    return upload(bytesOf(stageComplex(flat)), 'complex128', sizes, dtype);
  }
  if (exact && !isInexact(dtype)) {
    const fits = (n: number) => (dtype === 'bool' ? n === 0 || n === 1 : Number.isInteger(n));
    const misfit = flat.leaves.find((leaf) => !fits(Number(leaf)));
    if (misfit !== undefined) fail('dtype', `expected ${dtype} values, got ${misfit}`);
  }
  const staged = stage(flat.leaves, dtype);
  const resolved = shape === undefined ? flat.shape : resolveShape(shape, staged.length);
  return upload(bytesOf(staged), dtypeOfTypedArray(staged), resolved, dtype);
}

/** An NDArray as it is. Data with no dtype of its own takes the one expected, if it fits that. */
export function asArray(value: unknown, expected?: DType | null, asIndices = false): NDArray {
  if (value instanceof NDArray) return value;
  if (holdsArrays(value)) {
    const x = stacked(value, asIndices);
    return x instanceof NDArray ? x : refuse('arrays, not values of a graph', x);
  }
  const dtype = isTypedArray(value) ? undefined : (expected ?? undefined);
  return NDArray.adopt(convert(value, { dtype, asIndices, exact: dtype !== undefined }));
}

type WithNulls = Operand | null | readonly WithNulls[];

/** Refuses what a list would be refused for, where `astype` would wrap or saturate. */
function checkRange(x: NDArray, dtype: DType): void {
  if (!isInteger(dtype) || x.dtype === dtype || isComplex(x.dtype) || x.size === 0) return;
  const ends = ['min', 'max'].map((op) =>
    (upcalls.callByName(op, [x]) as NDArray<'float64'>).item(),
  );
  checkIntegerRange(ends, dtype);
}

/**
 * A new array with a copy of the values. Numbers give float64, bigints int64, booleans bool, and a
 * TypedArray its own dtype, unless `dtype` converts them. `shape` regroups them in C order. With
 * `nullAsNaN`, a null in a list is read as NaN.
 */
export function array<D extends DType = 'float64'>(
  values: WithNulls,
  options: { nullAsNaN: true; dtype?: D; shape?: Integers },
): NDArray<D>;
export function array<D extends DType>(
  values: Operand,
  options: { dtype: D; shape?: Integers },
): NDArray<D>;
export function array<T extends Operand>(
  values: T,
  options?: { shape?: Integers },
): NDArray<DTypeOf<T>>;
export function array(values: Operand, options?: { dtype?: DType; shape?: Integers }): NDArray;
export function array(values: unknown, options?: unknown): NDArray {
  return naming('array', () => {
    const given = checkOptions(options, ['dtype', 'shape', 'nullAsNaN']);
    const { shape } = given;
    const dtype = given.dtype === undefined ? undefined : checkDType(given.dtype);
    const nullAsNaN = checkBoolean(given.nullAsNaN ?? false, 'nullAsNaN');
    if (nullAsNaN && dtype === 'bool') fail('dtype', 'nullAsNaN needs a float dtype, got bool');
    const needsRange =
      isTypedArray(values) && dtype && isInteger(dtype) && dtype !== dtypeOfTypedArray(values);
    if (!(values instanceof NDArray || holdsArrays(values) || needsRange)) {
      return NDArray.adopt(convert(values, { dtype, shape, nullAsNaN }));
    }
    return scope(() => {
      const x = holdsArrays(values) ? (stacked(values, false) as NDArray) : asArray(values);
      if (dtype && x instanceof NDArray) checkRange(x, dtype);
      const copy = upcalls.callByName('astype', [x, dtype ?? x.dtype]) as NDArray;
      return shape === undefined ? copy : (upcalls.callByName('reshape', [copy, shape]) as NDArray);
    });
  });
}

/**
 * A view of an NDArray that has the dtype already, and otherwise what `array` gives. `copy` demands
 * a copy, or forbids one.
 */
export function asarray<T extends Operand, D extends DType = DTypeOf<T>>(
  values: T,
  options?: { dtype?: D; copy?: boolean | null },
): NDArray<D> {
  return naming('asarray', () => {
    const given = checkOptions(options, ['dtype', 'copy']);
    const dtype = given.dtype === undefined ? undefined : checkDType(given.dtype);
    const copy = (given.copy ?? null) === null ? null : checkBoolean(given.copy, 'copy');
    if (!copy && values instanceof NDArray && (dtype ?? values.dtype) === values.dtype) {
      return upcalls.callByName('identity', [values]);
    }
    if (copy === false) fail('argument', 'only an NDArray of that dtype needs no copy');
    return array(values, dtype && { dtype });
  }) as NDArray<D>;
}

/** An array of little-endian bytes in C order. Without a shape, it is a vector. */
export function fromBytes<D extends DType>(
  bytes: ArrayBufferLike | ArrayBufferView,
  options: { dtype: D; shape?: Integers },
): NDArray<D> {
  return naming('fromBytes', () => {
    const { dtype: named, shape = -1 } = checkOptions(options, ['dtype', 'shape']);
    const dtype = checkDType(named);
    const source = asBytes(bytes) ?? refuse('a Uint8Array or ArrayBuffer', bytes);
    const width = bitsOf(dtype) / 8;
    if (source.length % width !== 0) {
      fail('shape', `${source.length} bytes are no whole number of ${width}-byte ${dtype} values`);
    }
    const handle = upload(source, dtype, resolveShape(shape, source.length / width));
    return NDArray.adopt(handle) as NDArray<D>;
  });
}
