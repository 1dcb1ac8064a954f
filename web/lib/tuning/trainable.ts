// Turning an imported model's constants into variables.
import { scope } from '../array/ownership.js';
import { refuse } from '../core/error.js';
import { checked, type NativeValue } from '../core/native.js';
import { isList } from '../core/options.js';
import { findValue } from '../graph/run.js';
import type { SameDiff } from '../graph/samediff.js';
import { endTraces, nativeOf } from '../graph/state.js';
import { Draft } from './draft.js';
import { finishCopies } from '../graph/weight-copies.js';
import { matches, readersOf, usesIn, type WeightFilter } from './weights.js';

function weightsPassing(sd: SameDiff, filter: WeightFilter): NativeValue[] {
  const weights = checked(nativeOf(sd).weights());
  const readers = scope(() => {
    const draft = new Draft(sd);
    const uses = usesIn(draft);
    return weights.map(({ node }) => readersOf(draft, uses.get(node)!));
  });
  return weights.filter(({ name, dtype, shape }, i) =>
    filter(name, { name, dtype, shape, readers: readers[i]! }),
  );
}

function chosenBy(sd: SameDiff, which: unknown): NativeValue[] {
  if (which === undefined) return checked(nativeOf(sd).weights());
  if (typeof which === 'function') return weightsPassing(sd, which as WeightFilter);
  return (isList(which) ? Array.from(which) : [which]).flatMap((ref) => {
    if (ref instanceof RegExp) return weightsPassing(sd, (_, weight) => matches(ref, weight));
    const { node, output, name } = findValue(sd, ref);
    const source = checked(nativeOf(sd).floatConstantBehind(node, output));
    return source ?? refuse('the name of a float constant', name);
  });
}

/** Changes all that were chosen, or none. */
export function makeTrainable(sd: SameDiff, which: unknown): string[] {
  const chosen = chosenBy(sd, which);
  finishCopies();
  for (const { node } of chosen) checked(nativeOf(sd).makeVariable(node));
  endTraces(sd);
  return [...new Set(chosen.map(({ name }) => name))];
}
