import { fail } from './error.js';

/**
 * A copy whose properties, and the `absent` ones, throw with advice when they are set. Outside
 * strict mode, a frozen object would ignore that without a word.
 */
export function readOnly<T extends object>(
  values: T,
  advice: (name: string) => string,
  absent: readonly string[] = [],
): Readonly<T> {
  const copy = {};
  for (const name of new Set([...Object.keys(values), ...absent])) {
    const value: unknown = values[name as keyof T];
    Object.defineProperty(copy, name, {
      enumerable: name in values,
      get: () => value,
      set: () => fail('argument', `${name} cannot be set here: ${advice(name)}`),
    });
  }
  const shown = { value: () => values };
  Object.defineProperty(copy, Symbol.for('nodejs.util.inspect.custom'), shown);
  return Object.freeze(copy) as T;
}
