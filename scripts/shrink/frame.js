// Makes the code that addresses a function's stack frame read the same everywhere.
import { OP, setsLocal, usesLocal } from './instructions.js';
import { liveness } from './liveness.js';

/** @typedef {import('./instructions.js').Body} Body */
/** @typedef {import('./instructions.js').Instruction} Instruction */

/** The linker makes it the first global. */
const STACK_POINTER = 0;

/** @type {(code: Instruction[], start: number, ...ops: number[]) => boolean} */
const hasOps = (code, start, ...ops) => ops.every((op, i) => code[start + i]?.op === op);

/**
 * The local that holds the frame's address throughout, if the function begins by setting one.
 * @param {Body} body whose live ranges have been split
 */
export function framePointerOf({ code }) {
  if (!hasOps(code, 0, OP.globalGet, OP.i32Const, OP.i32Sub, OP.localTee)) return undefined;
  const local = code[3]?.index;
  return code.filter((each) => setsLocal(each) && each.index === local).length === 1
    ? local
    : undefined;
}

/**
 * The compiler restores the stack pointer at the start of every handler. A `catch_all` only runs
 * destructors and then rethrows or aborts, so it can leave that to the `catch` that ends the
 * unwinding. Meanwhile the pointer stays below the frame of the function that threw.
 * @param {Body} body
 */
export function dropStackRestores(body) {
  const { code } = body;
  const isRestore = (/** @type {number} */ start) =>
    hasOps(code, start - 1, OP.catchAll, OP.localGet, OP.globalSet) &&
    code[start + 1]?.index === STACK_POINTER;
  body.code = code.filter((_, i) => !isRestore(i) && !isRestore(i - 1));
}

/**
 * Spells out each address in the frame where it is used, in place of a local that remembers it.
 * @param {Body} body whose live ranges have been split
 */
export function recomputeAddresses(body) {
  const { code, parameters } = body;
  const frame = framePointerOf(body);
  if (frame === undefined) return;
  /** Each local's one address, or null if it ever holds anything else. */
  const addresses = /** @type {Map<number, Instruction[] | null>} */ (new Map());
  for (const local of [...Array(parameters).keys(), ...liveness(code)(0)])
    addresses.set(local, null);
  code.forEach((each, i) => {
    if (!setsLocal(each)) return;
    const [sum, before] = [code.slice(i - 3, i), addresses.get(each.index)];
    const isAddress =
      hasOps(sum, 0, OP.localGet, OP.i32Const, OP.i32Add) && sum[0]?.index === frame;
    const isSame = before === undefined || (before !== null && before[1]?.index === sum[1]?.index);
    addresses.set(each.index, isAddress && isSame ? sum : null);
  });
  body.code = [];
  for (const each of code) {
    const address = usesLocal(each) && addresses.get(each.index);
    if (!address) body.code.push(each);
    else if (each.op === OP.localGet) body.code.push(...address);
    else if (each.op === OP.localSet) body.code.length -= address.length;
  }
}
