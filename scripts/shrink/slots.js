// Puts a function's live ranges into slots, which become its locals. Engines make the same optimised
// code whatever the choice, so it is made for gzip's sake.
import { framePointerOf } from './frame.js';
import { usesLocal, withLocals } from './instructions.js';
import { conflictsOf } from './live-ranges.js';

/** @typedef {import('./instructions.js').Body} Body */

const I32 = 0x7f;
/** Most functions have no more parameters, so their first local can be the same slot. */
const FIRST_SLOT = 6;
/** Each further type starts at a multiple of this, so that it too has the same slots more often. */
const ALIGNMENT = 8;

export class Slots {
  /** @param {Body} body whose live ranges have been split */
  constructor(body) {
    this.body = body;
    this.conflicts = conflictsOf(body);
    this.frame = framePointerOf(body);
    /** The type of each slot. */
    this.types = body.types.slice(0, body.parameters);
    /** The slot of each live range, or -1. */
    this.of = body.types.map((_, range) => (range < body.parameters ? range : -1));
    this.#fillByUse();
  }

  /** The frame pointer comes first, and then the ranges that are used most. */
  #fillByUse() {
    const { code, types } = this.body;
    const uses = new Map(this.frame === undefined ? [] : [[this.frame, Infinity]]);
    for (const { index } of code.filter(usesLocal)) uses.set(index, (uses.get(index) ?? 0) + 1);
    const ranges = [...uses].sort((a, b) => b[1] - a[1]).map(([range]) => range);
    for (const type of [...new Set(types)].sort((a, b) => b - a)) {
      const own = ranges.filter((range) => types[range] === type && this.of[range] === -1);
      if (own.length === 0) continue;
      const aligned = Math.ceil(this.types.length / ALIGNMENT) * ALIGNMENT;
      const first = type === I32 ? Math.max(FIRST_SLOT, this.types.length) : aligned;
      const filler = this.types.slice(this.body.parameters).at(-1) ?? I32;
      while (this.types.length < first) this.types.push(filler);
      for (const range of own) this.place(range, first);
    }
  }

  /** @type {(range: number, slot: number) => boolean} */
  fits = (range, slot) =>
    this.types[slot] === this.body.types[range] &&
    !this.conflicts[range]?.some((other) => this.of[other] === slot);

  /**
   * Puts a range in the first slot from `first` on that it fits, or in a new one.
   * @param {number} range
   */
  place(range, first = 0) {
    const slot = this.types.findIndex((_, slot) => slot >= first && this.fits(range, slot));
    this.of[range] = slot >= 0 ? slot : this.types.push(this.body.types[range] ?? I32) - 1;
  }

  /** Empties all slots but those of the parameters and the frame pointer. Gives what `of` was. */
  clear() {
    const before = this.of;
    const stays = (/** @type {number} */ range) =>
      range < this.body.parameters || range === this.frame;
    this.of = before.map((slot, range) => (stays(range) ? slot : -1));
    return before;
  }

  /** The function, with the slots as its locals. */
  applied() {
    const code = withLocals(this.body.code, (range) => this.of[range] ?? -1);
    return { parameters: this.body.parameters, types: this.types, code };
  }
}
