// A function's instructions. An opcode that is not listed here stops the build, since its operands
// or its effect on the flow of control could be misread.
import { joined, listOf, Reader, unsigned } from './binary.js';

// prettier-ignore
export const OP = {
  unreachable: 0x00, nop: 0x01, block: 0x02, loop: 0x03, if: 0x04, else: 0x05, try: 0x06,
  catch: 0x07, throw: 0x08, rethrow: 0x09, end: 0x0b, br: 0x0c, brIf: 0x0d, brTable: 0x0e,
  return: 0x0f, call: 0x10, callIndirect: 0x11, delegate: 0x18, catchAll: 0x19, drop: 0x1a,
  select: 0x1b, localGet: 0x20, localSet: 0x21, localTee: 0x22, globalGet: 0x23, globalSet: 0x24,
  firstLoad: 0x28, lastStore: 0x3e, memorySize: 0x3f, memoryGrow: 0x40, i32Const: 0x41,
  i64Const: 0x42, f32Const: 0x43, f64Const: 0x44, i32Add: 0x6a, i32Sub: 0x6b, lastNumeric: 0xc4,
  miscellaneous: 0xfc, vector: 0xfd, atomic: 0xfe,
};

/**
 * `index` is the local, function or label that it names. `bytes` spell it, unless it names a local
 * or a function, since those are renumbered.
 * @typedef {{ op: number, index: number, bytes: Uint8Array }} Instruction
 */

/**
 * `types` has one item for each local, of which the first `parameters` are the parameters.
 * @typedef {{ parameters: number, types: number[], code: Instruction[] }} Body
 */

/** @param {Instruction} instruction */
export const usesLocal = ({ op }) => op >= OP.localGet && op <= OP.localTee;

/** @param {Instruction} instruction */
export const setsLocal = ({ op }) => op === OP.localSet || op === OP.localTee;

const { block, loop, br, brIf, call, delegate, globalGet, globalSet, memorySize, memoryGrow } = OP;
const WITH_ONE_NUMBER = new Set([
  ...[block, loop, OP.if, OP.try, OP.catch, OP.throw, OP.rethrow, br, brIf, call, delegate],
  ...[OP.localGet, OP.localSet, OP.localTee, globalGet, globalSet, memorySize, memoryGrow],
  ...[OP.i32Const, OP.i64Const],
]);
const BARE = new Set([
  ...[OP.unreachable, OP.nop, OP.else, OP.end, OP.return, OP.catchAll, OP.drop, OP.select],
]);

/**
 * How many numbers, and then how many plain bytes, follow an opcode that has a prefix.
 * @param {number} prefix
 * @param {number} op
 * @returns {[number, number]}
 */
function operandsOf(prefix, op) {
  if (prefix === OP.atomic) return op === 0x03 ? [0, 1] : [2, 0]; // a fence, or an access
  if (prefix === OP.miscellaneous) {
    if (op < 0x08) return [0, 0]; // conversions
    if (op === 0x0a || op === 0x0b) return [0x0c - op, 0]; // memory.copy and memory.fill
    throw new Error(`unknown instruction 0xfc ${op}`);
  }
  if (op <= 0x0b || op === 0x5c || op === 0x5d) return [2, 0]; // loads and stores
  if (op <= 0x0d) return [0, 16]; // constants and shuffles
  if (op >= 0x15 && op <= 0x22) return [0, 1]; // one lane
  return op >= 0x54 && op <= 0x5b ? [2, 1] : [0, 0]; // loads and stores of one lane
}

/** @param {Reader} reader */
function readInstruction(reader) {
  const [start, op] = [reader.at, reader.byte()];
  let [index, numbers, bytes] = [0, 0, 0];
  if (WITH_ONE_NUMBER.has(op)) index = reader.unsigned();
  else if (op === OP.brTable) numbers = reader.unsigned() + 1;
  else if (op === OP.callIndirect || (op >= OP.firstLoad && op <= OP.lastStore)) numbers = 2;
  else if (op === OP.f32Const || op === OP.f64Const) bytes = op === OP.f32Const ? 4 : 8;
  else if (op >= OP.miscellaneous) [numbers, bytes] = operandsOf(op, reader.unsigned());
  else if (!BARE.has(op) && (op <= OP.f64Const || op > OP.lastNumeric)) {
    throw new Error(`unknown instruction 0x${op.toString(16)}`);
  }
  while (numbers-- > 0) reader.unsigned();
  reader.at += bytes;
  return { op, index, bytes: reader.bytes.subarray(start, reader.at) };
}

/**
 * @param {Uint8Array} bytes
 * @param {Uint8Array} parameters their types
 * @returns {Body}
 */
export function readBody(bytes, parameters) {
  const reader = new Reader(bytes);
  const locals = reader.list(() => Array(reader.unsigned()).fill(reader.byte()));
  const code = [];
  while (!reader.isDone) code.push(readInstruction(reader));
  return { parameters: parameters.length, types: [...parameters, ...locals.flat()], code };
}

/** @param {Body} body */
export function writeBody({ parameters, types, code }) {
  /** @type {{ type: number, count: number }[]} */
  const runs = [];
  for (const type of types.slice(parameters)) {
    const last = runs.at(-1);
    if (last?.type === type) last.count++;
    else runs.push({ type, count: 1 });
  }
  const spelt = [];
  for (const each of code) {
    if (usesLocal(each) || each.op === OP.call) spelt.push(each.op, ...unsigned(each.index));
    else spelt.push(...each.bytes);
  }
  return joined([listOf(runs.map(({ type, count }) => [...unsigned(count), type])), spelt]);
}

/**
 * @param {Instruction[]} code
 * @param {(local: number, place: number) => number} renamed
 */
export const withLocals = (code, renamed) =>
  code.map((each, i) => (usesLocal(each) ? { ...each, index: renamed(each.index, i) } : each));
