// Lists that hold arrays or graph values, as in `[rows, 2]`.
import { NDArray } from '../array/ndarray.js';
import { isList } from '../core/options.js';
import { SDVariable } from '../graph/sd-variable.js';
import { callByName } from './call.js';

const MAX_DEPTH = 32;

/** Looks at every item of the list, but of a nested list of numbers only at the first row. */
export function holdsArrays(list: unknown, depth = 0): list is readonly unknown[] {
  if (!isList(list) || depth === MAX_DEPTH) return false;
  for (let i = 0; i < list.length; i++) {
    const item = list[i];
    if (typeof item === 'number') continue;
    if (item instanceof NDArray || item instanceof SDVariable) return true;
    if (item === undefined) return false;
    if ((i === 0 || depth === 0) && holdsArrays(item, depth + 1)) return true;
  }
  return false;
}

/** Stacks rather than reads them, so that gradients and graph edges pass through. */
export function stacked(list: readonly unknown[], wholeNumbers: boolean): unknown {
  const items = list.map((item) => {
    if (holdsArrays(item)) return stacked(item, wholeNumbers);
    return wholeNumbers && Number.isSafeInteger(item) ? BigInt(item as number) : item;
  });
  return callByName('stack', [items]);
}
