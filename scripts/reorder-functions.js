// The last step of a release link: `node reorder-functions.js <module> <wasm-opt> <its options>`
// rewrites the module with its functions in the order that gzips best.
import { readFileSync, writeFileSync } from 'node:fs';
import { orderBySimilarity } from './lib/function-order.js';
import { run } from './lib/process.js';

const SECTIONS = { custom: 0, imports: 2, code: 10 };
const FUNCTION_NAMES = 1;
/** A call spells an index below this in one byte. */
const SHORT_INDICES = 128;

/** @param {Uint8Array} file */
function functionsOf(file) {
  let at = 8;
  /** @type {() => number} */
  const number = () => {
    const byte = file[at++] ?? 0;
    return byte < 128 ? byte : byte - 128 + 128 * number();
  };
  const bytes = (count = number()) => file.subarray(at, (at += count));
  let [imported, bodies] = [0, /** @type {Uint8Array[]} */ ([])];
  while (at < file.length) {
    const [id, size] = [number(), number()];
    const end = at + size;
    if (id === SECTIONS.imports) imported = number() - 1; // all but the memory
    if (id === SECTIONS.code) bodies = Array.from({ length: number() }, () => bytes());
    at = end;
  }
  return { imported, bodies };
}

/** @type {(number: number) => number[]} */
const leb128 = (number) =>
  number < 128 ? [number] : [(number & 127) | 128, ...leb128(number >> 7)];

/** @param {number[]} bytes */
const sized = (bytes) => [...leb128(bytes.length), ...bytes];

/** @param {string} text */
const name = (text) => sized([...Buffer.from(text)]);

/**
 * A section that names each function by its place in the order, for Binaryen to sort by.
 * @param {number[]} order of the functions' indices
 */
function nameSection(order) {
  const names = order
    .map((index, place) => ({ index, text: `f${String(place).padStart(6, '0')}` }))
    .sort((a, b) => a.index - b.index)
    .flatMap(({ index, text }) => [...leb128(index), ...name(text)]);
  const content = [...name('name'), FUNCTION_NAMES, ...sized([...leb128(order.length), ...names])];
  return Uint8Array.from([SECTIONS.custom, ...sized(content)]);
}

const [path = '', wasmOpt = '', ...options] = process.argv.slice(2);
/** @param {string} pass */
const rewrite = (pass) => run(wasmOpt, [path, '-o', path, pass, ...options]);

rewrite('--reorder-functions'); // the most called first
const file = readFileSync(path);
const { imported, bodies } = functionsOf(file);
const mostCalled = SHORT_INDICES - imported;
const order = [
  ...orderBySimilarity(bodies.slice(0, mostCalled)).map((index) => imported + index),
  ...orderBySimilarity(bodies.slice(mostCalled)).map((index) => SHORT_INDICES + index),
];
writeFileSync(path, Buffer.concat([file, nameSection(order)]));
rewrite('--reorder-functions-by-name');
