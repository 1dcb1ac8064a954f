// Lists that hold arrays or graph values, as in `[rows, 2]`.
import { fail } from '../core/error.js';
import { isList } from '../core/options.js';
import { SDVariable } from '../graph/sd-variable.js';
import { NDArray } from './ndarray.js';
import { upcalls } from './upcalls.js';

const MAX_DEPTH = 32;
const MAX_EXAMINED = 4096;

/** Looks only at the start of a long list. An array beyond it is refused when the list is read. */
export function holdsArrays(root: unknown): root is readonly unknown[] {
  if (!isList(root)) return false;
  let left = MAX_EXAMINED;
  const search = (list: readonly unknown[], depth: number): boolean => {
    for (let i = 0; i < list.length && left-- > 0; i++) {
      const item = list[i];
      if (typeof item !== 'object') continue;
      if (item instanceof NDArray || item instanceof SDVariable) return true;
      if (isList(item) && depth < MAX_DEPTH && search(item, depth + 1)) return true;
    }
    return false;
  };
  return search(root, 1);
}

/** Stacks rather than reads them, so that gradients and graph edges pass through. */
export function stacked(list: readonly unknown[], wholeNumbers: boolean, depth = 1): unknown {
  if (depth > MAX_DEPTH) fail('limit', `lists are nested more than ${MAX_DEPTH} deep`);
  const items = list.map((item) => {
    if (holdsArrays(item)) return stacked(item, wholeNumbers, depth + 1);
    return wholeNumbers && Number.isSafeInteger(item) ? BigInt(item as number) : item;
  });
  return upcalls.callByName('stack', [items]);
}
