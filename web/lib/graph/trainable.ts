// Turning an imported model's constants into variables.
import { refuse } from '../core/error.js';
import { checked } from '../core/native.js';
import { isList } from '../core/options.js';
import { findValue } from './run.js';
import type { SameDiff, ValueInfo } from './samediff.js';
import { endTraces, nativeOf } from './state.js';

export type WeightFilter = (name: string, weight: ValueInfo) => boolean;

/** Changes all that were chosen, or none. */
export function makeTrainable(sd: SameDiff, which: unknown): string[] {
  const isFilter = typeof which === 'function';
  const chosen =
    which === undefined || isFilter
      ? checked(nativeOf(sd).weights()).filter(
          ({ name, dtype, shape }) =>
            !isFilter || (which as WeightFilter)(name, { name, dtype, shape }),
        )
      : (isList(which) ? Array.from(which) : [which]).map((ref) => {
          const { node, output, name } = findValue(sd, ref);
          const source = checked(nativeOf(sd).floatConstantBehind(node, output));
          return source ?? refuse('the name of a float constant', name);
        });
  for (const { node } of chosen) checked(nativeOf(sd).makeVariable(node));
  endTraces(sd);
  return [...new Set(chosen.map(({ name }) => name))];
}
