// Slices with an index that is known only when the graph runs.
import { scope } from '../array/ownership.js';
import { upcalls } from '../array/upcalls.js';
import { fail } from '../core/error.js';
import { isList } from '../core/options.js';
import { SDVariable } from '../graph/sd-variable.js';
import { building } from '../graph/state.js';
import type { Call } from './arguments.js';
import type { OpResult } from './call.js';

export const holdsVariable = (index: unknown): boolean =>
  isList(index) && index.some((item) => item instanceof SDVariable);

const givesAxis = (item: unknown): boolean =>
  item === null || (typeof item === 'string' && !/^-?\d+$/.test(item));

/** Keeps the whole axis of the first variable, and then takes from that. */
export function sliceByVariable({ values: [x, index], name, graph, out }: Call): OpResult {
  const items = (index as unknown[]).flatMap((item) =>
    typeof item === 'string' ? item.split(',').map((part) => part.trim()) : [item],
  );
  const place = items.findIndex((item) => item instanceof SDVariable);
  const variable = items[place] as SDVariable;
  if (variable.shape?.length || variable.dtype === 'bool') {
    const advice = 'booleanMask selects by a mask, and take by an array of indices';
    fail('argument', `expected one index for each axis, got ${variable.toString()}: ${advice}`);
  }
  const [before, after] = [items.slice(0, place), items.slice(place + 1)];
  const axis = before.includes('...')
    ? -1 - after.filter(givesAxis).length
    : before.filter(givesAxis).length;
  return building(variable.graph, () =>
    scope(() => {
      const whole = upcalls.callByName('slice', [x, ...before, ':', ...after]);
      return upcalls.callByName('take', [whole, variable, axis, { name, graph, out }]);
    }),
  );
}
