import { DTYPES } from '../generated/enums.js';
import { describe, fail } from './error.js';
import { suggestion } from './options.js';

export { DTYPES };

export type DType = (typeof DTYPES)[number];
export type FloatDType = 'float16' | 'bfloat16' | 'float32' | 'float64';
export type ComplexDType = 'complex64' | 'complex128';

/** An element of a complex array. */
export interface Complex {
  readonly re: number;
  readonly im: number;
}

export const isComplexNumber = (value: unknown): value is Complex =>
  typeof (value as Complex | undefined)?.re === 'number' &&
  typeof (value as Complex).im === 'number';

export const codeOf = (dtype: DType): number => DTYPES.indexOf(dtype);
export const isFloat = (dtype: DType): boolean => dtype.includes('float');
export const isComplex = (dtype: DType): boolean => dtype.startsWith('complex');
/** Whether arrays of the dtype have gradients. */
export const isInexact = (dtype: DType): boolean => isFloat(dtype) || isComplex(dtype);
/** The dtype of a complex dtype's parts; any other as it is. */
export const partOf = (dtype: DType): DType =>
  isComplex(dtype) ? (dtype === 'complex64' ? 'float32' : 'float64') : dtype;
export const isInteger = (dtype: DType): boolean => dtype.includes('int');
export const isHalf = (dtype: DType): boolean => dtype === 'float16' || dtype === 'bfloat16';
export const bitsOf = (dtype: DType): number => Number(/\d+/.exec(dtype)?.[0] ?? 8);

/** The least and greatest values of an integer dtype. */
export function rangeOf(dtype: DType): [bigint, bigint] {
  const span = 1n << BigInt(bitsOf(dtype));
  return dtype.startsWith('u') ? [0n, span - 1n] : [-span / 2n, span / 2n - 1n];
}

/** What other libraries call them, where the nearest spelling would mislead. */
const MEANT = new Map<unknown, DType>([
  ['float', 'float32'],
  ['single', 'float32'],
  ['double', 'float64'],
  ['number', 'float64'],
  ['half', 'float16'],
  ['int', 'int32'],
  ['uint', 'uint32'],
  ['long', 'int64'],
  ['bigint', 'int64'],
]);

export function checkDType(value: unknown): DType {
  if (DTYPES.includes(value as DType)) return value as DType;
  const hint =
    typeof value === 'string' ? suggestion(MEANT.get(value.toLowerCase()) ?? value, DTYPES) : '';
  fail('dtype', `expected the name of a dtype, got ${describe(value)}${hint}`);
}
