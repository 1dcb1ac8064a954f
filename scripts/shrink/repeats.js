// Chooses slots so that code repeats, byte for byte, earlier code that differed only in its locals.
import { usesLocal } from './instructions.js';

/** @typedef {import('./slots.js').Slots} Slots */

/** How far back gzip looks, and the longest repeat that it can use, in bytes. */
const [WINDOW, MAX_REPEAT] = [32_500, 258];
/** Places are indexed by this many instructions. */
const KEY_LENGTH = 3;
const MAX_CANDIDATES = 200;
/** Each pass takes the repeats that have at least so many bytes, so long ones choose first. */
const PASSES = [40, 20, 10, 6];

/**
 * An instruction. `shape` is the same for those that differ only in their local; `range` is -1 if it
 * has none.
 * @typedef {{ shape: number, range: number, slots: Slots, offset: number, size: number }} Token
 */

/** @param {Slots[]} functions */
function tokensOf(functions) {
  /** @type {Map<string | number, number>} */
  const shapes = new Map();
  let offset = 0;
  return functions.flatMap((slots) =>
    slots.body.code.map((each) => {
      const key = usesLocal(each) ? each.op : each.bytes.join();
      if (!shapes.has(key)) shapes.set(key, shapes.size);
      const [range, size] = usesLocal(each) ? [each.index, 2] : [-1, each.bytes.length];
      return { shape: shapes.get(key) ?? 0, range, slots, offset: (offset += size), size };
    }),
  );
}

/**
 * For each token, the latest before it that begins the same shapes, or -1.
 * @param {Token[]} tokens
 */
function chainsOf(tokens) {
  /** @type {Map<number, number>} */
  const latest = new Map();
  return tokens.map((_, i) => {
    let hash = 0;
    for (let k = 0; k < KEY_LENGTH; k++) {
      hash = Math.imul(hash ^ (tokens[i + k]?.shape ?? 0), 0x9e3779b1) + 1;
    }
    const before = latest.get(hash >> 2) ?? -1;
    latest.set(hash >> 2, i);
    return before;
  });
}

/** @param {Slots[]} functions in the module's order */
export function matchRepeats(functions) {
  const tokens = tokensOf(functions);
  const chains = chainsOf(tokens);
  const at = (/** @type {number} */ i) => /** @type {Token} */ (tokens[i]);

  /**
   * How much of the code from `start` can repeat that from `earlier`. It gives slots to the ranges
   * that it needs, and lists them.
   * @type {(start: number, earlier: number) => { bytes: number, count: number, placed: number[] }}
   */
  const repeat = (start, earlier) => {
    const { slots } = at(start);
    let [bytes, count] = [0, 0];
    const placed = [];
    for (; tokens[start + count]?.slots === slots && bytes < MAX_REPEAT; count++) {
      const [{ shape, range, size }, model] = [at(start + count), at(earlier + count)];
      if (shape !== model.shape) break;
      if (range >= 0) {
        const slot = model.slots.of[model.range] ?? -1;
        if (slots.of[range] === -1 && slots.fits(range, slot)) {
          slots.of[range] = slot;
          placed.push(range);
        } else if (slot === -1 || slots.of[range] !== slot) {
          return { bytes: bytes + 1, count, placed };
        }
      }
      bytes += size;
    }
    return { bytes, count, placed };
  };

  /** @type {(start: number, minBytes: number) => number} the count of tokens that it covers */
  const takeLongest = (start, minBytes) => {
    const { slots, offset } = at(start);
    let [best, longest] = [-1, minBytes - 1];
    let earlier = chains[start] ?? -1;
    for (let left = MAX_CANDIDATES; left > 0 && earlier >= 0; left--) {
      if (offset - at(earlier).offset > WINDOW) break;
      const { bytes, placed } = repeat(start, earlier);
      for (const range of placed) slots.of[range] = -1;
      if (bytes > longest) [best, longest] = [earlier, bytes];
      earlier = chains[earlier] ?? -1;
    }
    return best < 0 ? 1 : Math.max(1, repeat(start, best).count);
  };

  let first = 0;
  for (const slots of functions) {
    const [usual, end] = [slots.clear(), first + slots.body.code.length];
    for (const minBytes of PASSES) {
      for (let i = first; i < end;) i += takeLongest(i, minBytes);
    }
    usual.forEach((slot, range) => {
      if (slot === -1 || slots.of[range] !== -1) return;
      if (slots.fits(range, slot)) slots.of[range] = slot;
      else slots.place(range);
    });
    first = end;
  }
}
