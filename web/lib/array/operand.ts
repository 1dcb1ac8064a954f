// The types of what ops accept, and of the dtypes that they give. This file has no code.
import type { Complex, ComplexDType, DType, FloatDType } from '../core/dtype.js';
import type { DTypeOfTypedArray, TypedArray } from '../core/typed-array.js';
import type { NDArray } from './ndarray.js';

export type Nested<T> = T | Nested<T>[];

/** By their depth. */
export type Lists<T> = [T, T[], T[][], T[][][], T[][][][]];

export type ElementOf<D extends DType> = D extends 'bool'
  ? boolean
  : D extends 'int64' | 'uint64'
    ? bigint
    : D extends ComplexDType
      ? Complex
      : number;

/** Whatever may stand for an array. */
export type Operand =
  NDArray | TypedArray | number | bigint | boolean | Complex | readonly Operand[];

export type Integer = number | bigint | NDArray;
export type Integers = Integer | readonly Integer[] | TypedArray;

/** One axis of `slice`: an index, `'start:stop:step'`, `'...'`, or null for a new axis. */
export type Slice = Integer | string | null;

type Inexact = FloatDType | ComplexDType;

/** A plain number, which adapts to the array beside it. */
type Plain = 'number' | 'bigint';

type Settled<K> = K extends 'number' ? 'float64' : K extends 'bigint' ? 'int64' : K & DType;

/** `Depth` stops the recursion where T is Operand itself. */
export type KindOf<T, Depth extends 0[] = []> =
  T extends NDArray<infer D>
    ? D
    : T extends TypedArray
      ? DTypeOfTypedArray<T>
      : T extends number
        ? 'number'
        : T extends bigint
          ? 'bigint'
          : T extends boolean
            ? 'bool'
            : T extends readonly (infer Item)[]
              ? Depth['length'] extends 6
                ? DType
                : Settled<KindOf<Item, [...Depth, 0]>>
              : T extends Complex
                ? ComplexDType
                : never;

/** The dtype of an operand on its own. */
export type DTypeOf<T> = Settled<KindOf<T>>;

type BesidePlain<K, P> = K extends Inexact
  ? K
  : K extends 'bool' | Plain
    ? 'int64' | 'uint64' | 'float64'
    : P extends 'bigint'
      ? K
      : K | 'float64';

/** NumPy 2's promotion of two kinds, wherever it is simple to say; otherwise any dtype. */
export type Joined<A, B> = [B] extends [never]
  ? A
  : [A] extends [never]
    ? B
    : A extends unknown
      ? B extends A
        ? A
        : B extends Plain
          ? BesidePlain<A, B>
          : A extends Plain
            ? BesidePlain<B, A>
            : A extends 'bool'
              ? B
              : B extends 'bool'
                ? A
                : [Extract<A | B, ComplexDType>] extends [never]
                  ? 'float64' extends A | B
                    ? 'float64'
                    : DType
                  : 'complex128' extends A | B
                    ? 'complex128'
                    : ComplexDType
      : never;

/** The promoted dtype of a list of operands. */
export type KindOfAll<T extends readonly unknown[]> = Joined<
  DTypeOf<T[number]>,
  DTypeOf<T[number]>
>;

/** The `infer` spares the compiler many seconds of proving that each result is a DType. */
export type Promoted<K> = Settled<K> extends infer D extends DType ? D : never;

export type AsFloat<D> = D extends Inexact ? D : FloatDType;
export type AsQuotient<D> = D extends Inexact ? D : 'float64';
export type AsReal<D> = D extends 'complex64'
  ? 'float32'
  : D extends 'complex128'
    ? 'float64'
    : D & DType;
export type AsMagnitude<D> = AsReal<AsQuotient<D>>;
export type AsComplex<D> = D extends 'float16' | 'bfloat16' | 'float32' | 'complex64'
  ? 'complex64'
  : 'complex128';
export type AsPixel<D> = D extends 'bool' ? 'float64' : D & DType;
export type AsNumeric<D> = D extends 'bool' ? 'int8' : D & DType;
export type AsAccumulator<D> = D extends Inexact
  ? D
  : D extends `uint${number}`
    ? 'uint64'
    : 'int64';
export type AsTotal<D> = D extends 'bool' ? 'int32' : AsAccumulator<D>;
