// Checks of arguments that may be traced, and so have no elements yet.
import { NDArray } from '../array/ndarray.js';
import { fail, refuse } from '../core/error.js';
import { native } from '../core/native.js';
import { suggestion } from '../core/options.js';
import { countNonzero, where } from '../generated/root.js';

export const isKnown = (x: NDArray): boolean => native().NDArray.isKnown(NDArray.handleOf(x));

/** x, if all the flags hold. Otherwise an error; or NaN, if they are known only when a trace runs. */
export function provided(flags: NDArray, x: NDArray, expected: string): NDArray {
  const holds = countNonzero(flags).equal(flags.size);
  if (!isKnown(holds)) return where(holds, x, NaN);
  return holds.item() ? x : fail('argument', `expected ${expected}`);
}

/** The table's entry for an option's word. */
export function chosen<T>(table: Readonly<Record<string, T>>, word: unknown, role: string): T {
  if (typeof word !== 'string') refuse(`a string for ${role}`, word);
  if (Object.hasOwn(table, word)) return table[word]!;
  fail('argument', `unknown ${role} '${word}'${suggestion(word, Object.keys(table))}`);
}
