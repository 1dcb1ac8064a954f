// Where control can go in a function, and which locals are live there.
import { Reader } from './binary.js';
import { OP, setsLocal } from './instructions.js';

/** @typedef {import('./instructions.js').Instruction} Instruction */

/**
 * Places that control may go to, which are filled in as the code is read. An exception that none of
 * them catches goes on to `outer`.
 * @typedef {{ places: number[], outer?: Target }} Target
 */
/** @typedef {{ op: number, label: Target, handler: Target, isInHandler?: boolean }} Block */
/** @typedef {{ jumps: number[], goesOn: boolean }} Exits */

/** @type {(target: Target | undefined) => number[]} */
const placesOf = (target) => (target ? [...target.places, ...placesOf(target.outer)] : []);

/** @type {(op: number) => Block} */
const blockOf = (op) => ({ op, label: { places: [] }, handler: { places: [] } });

/** @param {Block[]} blocks */
const handlerIn = (blocks) =>
  blocks.findLast(({ op, isInHandler }) => op === OP.try && !isInHandler)?.handler;

const { br, brTable, catchAll, rethrow, unreachable } = OP;
const STOPS = new Set([br, brTable, catchAll, rethrow, unreachable]);
for (const op of [OP.else, OP.catch, OP.throw, OP.return]) STOPS.add(op);

/**
 * For each instruction, whether control goes on to the next, and where else it may go.
 * @param {Instruction[]} code
 * @returns {Exits[]}
 */
export function exitsOf(code) {
  const blocks = [blockOf(OP.block)];
  const at = (/** @type {number} */ depth) => /** @type {Block} */ (blocks.at(-1 - depth));
  /** @type {(Target | undefined)[][]} */
  const targets = code.map(({ op, index, bytes }, i) => {
    const top = at(0);
    switch (op) {
      case OP.block:
      case OP.loop:
      case OP.if:
      case OP.try: {
        const block = blockOf(op);
        if (op === OP.try) block.handler.outer = handlerIn(blocks);
        if (op === OP.loop) block.label.places.push(i);
        blocks.push(block);
        // An `if` keeps the start of its other arm as its handler.
        return op === OP.if ? [block.handler] : [];
      }
      case OP.else:
      case OP.catch:
      case OP.catchAll:
        top.isInHandler = true;
        top.handler.places.push(i + 1);
        if (op === OP.catchAll) top.handler.outer = undefined;
        return [top.label];
      case OP.delegate:
      case OP.end:
        blocks.pop();
        if (top.op !== OP.loop) top.label.places.push(i);
        if (top.op === OP.if && !top.isInHandler) top.handler.places.push(i);
        if (op === OP.delegate) top.handler.outer = handlerIn(blocks.slice(0, -index || undefined));
        return [];
      case OP.br:
      case OP.brIf:
        return [at(index).label];
      case OP.brTable: {
        const reader = new Reader(bytes, 1);
        const depths = [...reader.list(() => reader.unsigned()), reader.unsigned()];
        return depths.map((depth) => at(depth).label);
      }
      case OP.call:
      case OP.callIndirect:
      case OP.throw:
      case OP.rethrow:
        return [handlerIn(blocks)];
      default:
        return [];
    }
  });
  return code.map(({ op }, i) => ({
    jumps: targets[i]?.flatMap(placesOf) ?? [],
    goesOn: !STOPS.has(op),
  }));
}

/** @param {bigint} set */
function membersOf(set) {
  const members = [];
  for (let base = 0; set > 0n; set >>= 32n, base += 32) {
    for (let word = Number(BigInt.asIntN(32, set)); word !== 0; word &= word - 1) {
      members.push(base + 31 - Math.clz32(word & -word));
    }
  }
  return members;
}

/**
 * Gives a function that lists the locals that may be read, before being set, from a place on.
 * @param {Instruction[]} code
 */
export function liveness(code, exits = exitsOf(code)) {
  const live = Array.from(code, () => 0n);
  for (let isChanged = true; isChanged;) {
    isChanged = false;
    for (let i = code.length - 1; i >= 0; i--) {
      const each = /** @type {Instruction} */ (code[i]);
      const { jumps, goesOn } = /** @type {Exits} */ (exits[i]);
      let set = (goesOn && live[i + 1]) || 0n;
      for (const place of jumps) set |= live[place] ?? 0n;
      if (each.op === OP.localGet) set |= 1n << BigInt(each.index);
      else if (setsLocal(each)) set &= ~(1n << BigInt(each.index));
      // Only the start of a loop is reached from further on.
      if (each.op === OP.loop && set !== live[i]) isChanged = true;
      live[i] = set;
    }
  }
  return (/** @type {number} */ place) => membersOf(live[place] ?? 0n);
}
