// A live range is a value that a local holds, from the places that set it to those that read it.
import { setsLocal, usesLocal, withLocals } from './instructions.js';
import { exitsOf, liveness } from './liveness.js';

/** @typedef {import('./instructions.js').Body} Body */

/** @typedef {{ type: number, joined?: Range, local?: number }} Range */

/** @param {Range} range */
function rootOf(range) {
  let root = range;
  while (root.joined) root = root.joined;
  if (root !== range) range.joined = root;
  return root;
}

/**
 * Gives each live range a local of its own.
 * @param {Body} body
 */
export function splitLiveRanges(body) {
  const { code, parameters } = body;
  const exits = exitsOf(code);
  const liveAt = liveness(code, exits);
  /** @type {(local: number) => Range} */
  const newRange = (local) => ({ type: /** @type {number} */ (body.types[local]) });
  const current = body.types.map((_, local) => newRange(local));
  const rangeIn = (/** @type {number} */ local) => /** @type {Range} */ (current[local]);
  const initial = current.slice(0, parameters);

  /** What is live at each place that control may jump to. */
  const arriving = new Map(
    [...new Set(exits.flatMap(({ jumps }) => jumps))].map((place) => [
      place,
      liveAt(place).map((local) => ({ local, range: newRange(local) })),
    ]),
  );
  const flowTo = (/** @type {number} */ place) => {
    for (const { local, range } of arriving.get(place) ?? []) {
      const [from, to] = [rootOf(rangeIn(local)), rootOf(range)];
      if (from !== to) to.joined = from;
    }
  };
  const ranges = code.map((each, i) => {
    if (exits[i - 1]?.goesOn ?? true) flowTo(i);
    else for (const { local, range } of arriving.get(i) ?? []) current[local] = range;
    if (setsLocal(each)) current[each.index] = newRange(each.index);
    exits[i]?.jumps.forEach(flowTo);
    return usesLocal(each) ? rangeIn(each.index) : undefined;
  });

  const types = body.types.slice(0, parameters);
  initial.forEach((range, local) => (rootOf(range).local = local));
  body.code = withLocals(code, (_, i) => {
    const root = rootOf(/** @type {Range} */ (ranges[i]));
    return (root.local ??= types.push(root.type) - 1);
  });
  body.types = types;
}

/**
 * For each local, those of its type that it may not be merged with.
 * @param {Body} body
 */
export function conflictsOf({ code, types, parameters }) {
  const liveAt = liveness(code);
  const conflicts = types.map(() => /** @type {Set<number>} */ (new Set()));
  /** @type {(local: number, others: number[]) => void} */
  const add = (local, others) => {
    for (const other of others) {
      if (other === local || types[other] !== types[local]) continue;
      conflicts[local]?.add(other);
      conflicts[other]?.add(local);
    }
  };
  code.forEach((each, i) => setsLocal(each) && add(each.index, liveAt(i + 1)));
  // The call sets the parameters, and sets to zero the locals that may be read first.
  const setByCall = [...Array(parameters).keys(), ...liveAt(0)];
  for (const local of setByCall) add(local, setByCall);
  return conflicts.map((set) => [...set]);
}
