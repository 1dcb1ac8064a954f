// The last step of a release build: it rewrites a linked module so that it gzips better. The module
// computes the same, with the same instructions in the same order.
import { dropStackRestores, recomputeAddresses } from './frame.js';
import { orderBySimilarity } from './function-order.js';
import { OP, writeBody } from './instructions.js';
import { splitLiveRanges } from './live-ranges.js';
import { Module } from './module.js';
import { matchRepeats } from './repeats.js';
import { Slots } from './slots.js';

/** A call spells an index below this in one byte. */
const SHORT_INDICES = 128;

/**
 * The most called functions come first, and each function follows those that it resembles.
 * @param {Module} module
 * @param {(body: import('./module.js').Defined) => Uint8Array} bytesOf
 */
function reorder(module, bytesOf) {
  /** @type {Map<number, number>} */
  const calls = new Map();
  for (const { code } of module.functions) {
    for (const { op, index } of code) {
      if (op === OP.call) calls.set(index, (calls.get(index) ?? 0) + 1);
    }
  }
  const rest = module.functions.toSorted(
    (a, b) => (calls.get(b.index) ?? 0) - (calls.get(a.index) ?? 0),
  );
  const mostCalled = rest.splice(0, SHORT_INDICES - module.importCount);
  module.functions = [mostCalled, rest].flatMap((group) =>
    orderBySimilarity(group.map(bytesOf)).flatMap((i) => group[i] ?? []),
  );
}

/**
 * The link leaves strings unmerged, so no other string shares the bytes of one that is blanked.
 * @param {Uint8Array} bytes
 * @param {string[]} texts
 */
function blank(bytes, texts) {
  const data = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  // A text may be the end of a longer one, which must go first.
  for (const text of [...new Set(texts)].sort((a, b) => b.length - a.length)) {
    const string = Buffer.from(`${text}\0`);
    for (let at = data.indexOf(string); text && at >= 0; at = data.indexOf(string, at + 1)) {
      data.fill(0, at, at + string.length);
    }
  }
}

/**
 * @param {Uint8Array} file
 * @param {string[]} unread whole sentences in its data that no program needs, which become empty
 */
export function shrink(file, unread) {
  const module = new Module(Uint8Array.from(file));
  blank(module.data, unread);
  const slotsByFunction = new Map(
    module.functions.map((body) => {
      dropStackRestores(body);
      splitLiveRanges(body);
      recomputeAddresses(body);
      return [body, new Slots(body)];
    }),
  );
  /** @param {import('./module.js').Defined} body */
  const slotsOf = (body) => /** @type {Slots} */ (slotsByFunction.get(body));
  reorder(module, (body) => writeBody(slotsOf(body).applied()));
  matchRepeats(module.functions.map(slotsOf));
  module.functions = module.functions.map((body) => ({ ...body, ...slotsOf(body).applied() }));
  return module.write();
}
