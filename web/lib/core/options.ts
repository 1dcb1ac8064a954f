// Checks of what callers pass, shared by the whole API.
import { fail, refuse } from './error.js';
import { checked, native } from './native.js';

export type Options = Readonly<Record<string, unknown>>;

/** An object literal, from any realm. */
export function isPlainObject(value: unknown): value is Options {
  if (typeof value !== 'object' || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

/** Engines abort, rather than throw, when a list grows much longer. */
export const MAX_LIST_SIZE = 2 ** 26;

/** Refuses one that is too long to copy, as `new Array(1e9)` is. */
export function isList(value: unknown): value is readonly unknown[] {
  if (!Array.isArray(value)) return false;
  if (value.length <= MAX_LIST_SIZE) return true;
  fail('limit', `a list has at most ${MAX_LIST_SIZE} items, got ${value.length}: use a TypedArray`);
}

/** Refuses the result of an async callback, whose rest would meet memory that has been freed. */
export function checkSynchronous<T>(result: T, context = ''): T {
  // The tag also knows a Promise from another frame or test sandbox.
  if ((result as Promise<T> | undefined)?.[Symbol.toStringTag] !== 'Promise') return result;
  (result as Promise<T>).catch(() => undefined);
  fail('argument', `${context}expected a synchronous function, got one that returns a Promise`);
}

/** "; did you mean 'x'?", or else all the choices. */
export function suggestion(name: string, known: readonly string[]): string {
  if (known.length === 0) return '; there are no options';
  const stem = known.findLast(
    (word) => name.startsWith(word) && /[A-Z_]/.test(name[word.length] ?? ''),
  );
  if (stem) return `; did you mean '${stem}'?`;
  const nearest = checked(native().suggest(name, known.join(' ')));
  return nearest || `; expected one of ${known.join(', ')}`;
}

export function refuseOption(name: string, known: readonly string[]): never {
  fail('argument', `unknown option '${name}'${suggestion(name, known)}`);
}

export function checkOptions(options: unknown, known: readonly string[]): Options {
  if (options === undefined) return {};
  if (!isPlainObject(options)) {
    refuse(known.length > 0 ? 'an object of options' : 'no further argument', options);
  }
  for (const name of Object.keys(options)) if (!known.includes(name)) refuseOption(name, known);
  return options;
}

/** For a function without options that may be a callback of `map`, which passes an index too. */
export function checkNoOptions(extra: unknown): void {
  if (typeof extra !== 'number') checkOptions(extra, []);
}

export function checkString(value: unknown, role: string): string {
  if (typeof value !== 'string') refuse(`a string for ${role}`, value);
  // UTF-8 cannot hold half of a pair.
  return /\p{Cs}/u.test(value) ? refuse(`no lone surrogate in ${role}`, value) : value;
}

export const checkBoolean = (value: unknown, role: string): boolean =>
  typeof value === 'boolean' ? value : refuse(`true or false for ${role}`, value);

export function checkFunction<F extends (...args: never[]) => unknown>(value: unknown): F {
  return typeof value === 'function' ? (value as F) : refuse('a function', value);
}

const RANGES = {
  positive: ['a positive number', (n: number) => n > 0],
  'non-negative': ['a number of 0 or more', (n: number) => n >= 0],
  fraction: ['a number from 0 to below 1', (n: number) => n >= 0 && n < 1],
  whole: ['a whole number of 0 or more', (n: number) => Number.isSafeInteger(n) && n >= 0],
  counting: ['a whole number of 1 or more', (n: number) => Number.isSafeInteger(n) && n >= 1],
} as const;

export type NumberRange = keyof typeof RANGES;

export function checkNumber(value: unknown, role: string, range: NumberRange): number {
  const [expected, holds] = RANGES[range];
  if (typeof value === 'number' && Number.isFinite(value) && holds(value)) return value;
  refuse(`${expected} for ${role}`, value);
}

/** A whole number, signed or unsigned, as its 64 bits. */
export function toWord64(value: unknown, role: string): bigint {
  if (typeof value === 'number' && Number.isInteger(value) && !Number.isSafeInteger(value)) {
    refuse(`a bigint for ${role} beyond 2^53, where numbers are rounded`, value);
  }
  const whole = typeof value === 'number' && Number.isInteger(value) ? BigInt(value) : value;
  if (typeof whole !== 'bigint' || whole < -(2n ** 63n) || whole >= 2n ** 64n) {
    refuse(`a whole number within 64 bits for ${role}`, value);
  }
  return BigInt.asUintN(64, whole);
}
