// What the array API standard lets a program ask about dtypes and shapes.
import { bitsOf, checkDType, type DType, DTYPES, isInteger, rangeOf } from '../core/dtype.js';
import { fail, naming, refuse, shapeText } from '../core/error.js';
import { checkOptions, isList } from '../core/options.js';
import { sizesOf, toNumber } from './create.js';
import type { NDArray } from './ndarray.js';
import type { ElementOf, Integers } from './operand.js';
import { scope } from './ownership.js';
import { upcalls } from './upcalls.js';

/** A dtype, or an array or SDVariable that has one. */
export type Typed<D extends DType = DType> = D | { readonly dtype: D | null };

const dtypeOf = (typed: unknown): DType =>
  checkDType((typed as { dtype?: unknown } | undefined)?.dtype ?? typed);

const KINDS = {
  bool: /^bool/,
  'signed integer': /^int/,
  'unsigned integer': /^uint/,
  integral: /int/,
  'real floating': /float/,
  'complex floating': /complex/,
  numeric: /\d/,
};

export type DTypeKind = keyof typeof KINDS | DType | readonly DTypeKind[];

/** Whether the dtype is of that kind, or of any in a list. A dtype is a kind of its own. */
export function isdtype(dtype: DType, kind: DTypeKind): boolean {
  return naming('isdtype', () => {
    checkDType(dtype);
    if (isList(kind)) return kind.map((each) => isdtype(dtype, each)).includes(true);
    if (Object.hasOwn(KINDS, kind)) return KINDS[kind as keyof typeof KINDS].test(dtype);
    if (DTYPES.includes(kind as DType)) return kind === dtype;
    refuse(`a dtype or one of '${Object.keys(KINDS).join("', '")}'`, kind);
  });
}

/** The dtype to which ops promote these. A plain number adapts to the others. */
export function resultType(...items: (Typed | number | bigint | boolean)[]): DType {
  const promote = (a: unknown, b: unknown) => upcalls.callByName('append', [a, b]) as NDArray;
  const isPlain = (item: unknown) => ['number', 'bigint', 'boolean'].includes(typeof item);
  return naming('resultType', () =>
    scope(() => {
      const arrays = items
        .filter((item) => !isPlain(item))
        .map((item) => upcalls.callByName('zeros', [0, dtypeOf(item)]));
      if (arrays.length === 0) fail('argument', 'expected at least one dtype or array');
      // Only whether a number is whole counts, and not whether it fits.
      const numbers = items
        .filter(isPlain)
        .map((n) => (Number.isInteger(n) || typeof n === 'bigint' ? 0 : n));
      return ([...arrays, ...numbers].reduce(promote) as NDArray).dtype;
    }),
  );
}

/** Whether promotion converts the first dtype to the second: NumPy's safe casting. */
export function canCast(from: Typed, to: DType): boolean {
  return naming('canCast', () => resultType(dtypeOf(from), checkDType(to)) === to);
}

export interface FloatInfo {
  readonly bits: number;
  /** The distance from 1 to the next float. */
  readonly eps: number;
  readonly max: number;
  readonly min: number;
  readonly smallestNormal: number;
  readonly dtype: DType;
}

/** The limits of a float dtype, or of each part of a complex one. */
export function finfo(type: Typed): FloatInfo {
  return naming('finfo', () => {
    const given: string = dtypeOf(type);
    const dtype = ({ complex64: 'float32', complex128: 'float64' }[given] ?? given) as DType;
    const fractionBits =
      { float16: 10, bfloat16: 7, float32: 23, float64: 52 }[dtype as string] ??
      fail('dtype', `expected a float dtype, got ${dtype}`);
    const bits = bitsOf(dtype);
    // Unlike **, a shift is exact in every engine.
    const top = Number(1n << BigInt(2 ** (bits - fractionBits - 2) - 1));
    const eps = 1 / 2 ** fractionBits;
    const max = top * (2 - eps);
    return { bits, eps, max, min: -max, smallestNormal: 2 / top, dtype };
  });
}

export interface IntegerInfo<D extends DType = DType> {
  readonly bits: number;
  readonly max: Exclude<ElementOf<D>, boolean>;
  readonly min: Exclude<ElementOf<D>, boolean>;
  readonly dtype: D;
}

/** The limits of an integer dtype: bigints if it has 64 bits. */
export function iinfo<D extends DType>(type: Typed<D>): IntegerInfo<D> {
  return naming('iinfo', () => {
    const dtype = dtypeOf(type);
    if (!isInteger(dtype)) fail('dtype', `expected an integer dtype, got ${dtype}`);
    const bits = bitsOf(dtype);
    const [min, max] = rangeOf(dtype).map((limit) => (bits < 64 ? Number(limit) : limit));
    return { bits, max, min, dtype } as IntegerInfo<D>;
  });
}

/** The shape to which arrays of these shapes broadcast. */
export function broadcastShapes(...shapes: Integers[]): number[] {
  return naming('broadcastShapes', () => {
    const lists = shapes.map((shape) => sizesOf(shape).map((size) => toNumber(size, 'a shape')));
    const result: number[] = [];
    for (const list of lists) {
      [...list].reverse().forEach((size, i) => {
        const other = result[i] ?? 1;
        if (!Number.isInteger(size) || size < 0 || (size !== other && size !== 1 && other !== 1)) {
          fail('shape', `cannot broadcast ${lists.map(shapeText).join(' and ')}`);
        }
        result[i] = size === 1 ? other : size;
      });
    }
    return result.reverse();
  });
}

/** The edition of the array API standard whose functions the package has. */
export const arrayApiVersion = '2024.12';

/** The standard's inspection functions, apart from those for devices. */
export const arrayNamespaceInfo = () => ({
  capabilities: () => ({
    'boolean indexing': true,
    'data-dependent shapes': true,
    'max dimensions': 32,
  }),
  defaultDtypes: () => ({
    'real floating': 'float64',
    'complex floating': 'complex128',
    integral: 'int64',
    indexing: 'int32',
  }),
  dtypes(options?: { kind?: DTypeKind }): Partial<Record<DType, DType>> {
    const { kind = DTYPES } = naming('dtypes', () => checkOptions(options, ['kind']));
    const chosen = DTYPES.filter((dtype) => isdtype(dtype, kind as DTypeKind));
    return Object.fromEntries(chosen.map((dtype) => [dtype, dtype]));
  },
});
