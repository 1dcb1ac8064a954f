import { fail } from './error.js';

const failToSet = (name: string, advice: string): never =>
  fail('argument', `${name} cannot be set here: ${advice}`);

/** Makes members throw when set. Sloppy code would ignore that for a getter, and hide a method. */
export function refuseSetting(prototype: object, advice: Record<string, string>): void {
  for (const [name, text] of Object.entries(advice)) {
    const method: unknown = Object.getOwnPropertyDescriptor(prototype, name)?.value;
    const getter = method ? { get: () => method } : {};
    Object.defineProperty(prototype, name, { ...getter, set: () => failToSet(name, text) });
  }
}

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
      set: () => failToSet(name, advice(name)),
    });
  }
  const shown = { value: () => values };
  Object.defineProperty(copy, Symbol.for('nodejs.util.inspect.custom'), shown);
  return Object.freeze(copy) as T;
}
