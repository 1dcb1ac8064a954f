// A node is adapted by wrapping it: it moves to `<name>/lora/base`, and a sum takes over its name
// and its readers. The names are all that marks a wrapper, so it outlives saving and quantising.
import type { EdgePair } from '../core/native.js';
import { type Draft, opNode } from './draft.js';

export const BASE = '/lora/base';

/** Adds an op as a part of a wrapper. */
export type AddPart = (part: string, op: string, given: Parameters<typeof opNode>[2]) => EdgePair;

export function partsOf(draft: Draft, id: number): AddPart {
  const { saved, region } = draft.nodes[id]!;
  return (part, op, given) => draft.add(opNode(`${saved.name}/lora/${part}`, op, given), region);
}

/** `terms` gives the two terms of the sum. */
export function wrap(
  draft: Draft,
  id: number,
  terms: (base: EdgePair, add: AddPart) => [EdgePair, EdgePair],
): void {
  const { saved, region, outputs } = draft.nodes[id]!;
  const base = draft.add({ ...saved, name: saved.name + BASE }, region, outputs);
  const [a, b] = terms(base, partsOf(draft, id));
  draft.set(id, opNode(saved.name, 'add', { a, b }));
}

/** The id of each wrapper, and of its base. */
export const wrappersIn = (draft: Draft): [id: number, base: number][] =>
  draft.nodes.flatMap(({ saved }, id) => {
    const base = draft.idOf(saved.name + BASE);
    return base === undefined || !('op' in saved) || saved.op !== 'add' ? [] : [[id, base]];
  });
