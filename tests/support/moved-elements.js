// A naive reference for ops that only move elements. It compares bits, so it also shows that 64-bit
// integers, NaN payloads and -0 survive.
import assert from 'node:assert/strict';
import { ALL_DTYPES, assertType } from './assertions.js';
import * as nd from './nd.js';
import { sizeOf } from './random-arrays.js';

/** Every index of the shape, in C order. */
export const indicesOf = (shape) =>
  shape.reduce(
    (indices, size) =>
      indices.flatMap((index) => Array.from({ length: size }, (_, i) => [...index, i])),
    [[]],
  );

export const offsetOf = (index, shape) => index.reduce((sum, i, axis) => sum * shape[axis] + i, 0);

/** The remainder that has the divisor's sign. */
export const modulo = (a, b) => ((a % b) + b) % b;

const widthOf = (dtype) => (dtype === 'bool' ? 1 : Number(/\d+/.exec(dtype)[0]) / 8);

/** The bits of each element, in hexadecimal. */
function elementsOf(x) {
  const element = new RegExp(`.{${2 * widthOf(x.dtype)}}`, 'g');
  return Buffer.from(x.bytes()).toString('hex').match(element) ?? [];
}

/** Random bits in a random layout. As floats, many are NaNs of either kind, or -0. */
export function randomBits(chance, shape, dtype = chance.pick(ALL_DTYPES)) {
  const width = widthOf(dtype);
  const bytes = new Uint8Array(sizeOf(shape) * width);
  for (let start = 0; start < bytes.length; start += width) {
    const element = bytes.subarray(start, start + width);
    element.forEach((_, i) => (element[i] = chance.integer(0, dtype === 'bool' ? 1 : 255)));
    const kind = width > 1 && chance.pick(['any', 'any', 'any', 'any', 'NaN', 'NaN', '-0']);
    if (kind === '-0') element.fill(0).fill(0x80, -1);
    if (kind === 'NaN') {
      element[width - 1] |= 0x7f;
      element[width - 2] |= width === 8 ? 0xf0 : 0x80;
    }
  }
  const x = nd.fromBytes(bytes, { dtype, shape });
  return chance.next() < 0.4 ? x : chance.view(x);
}

/** A function from an index to that element of x, as it is now. */
export function readerOf(x) {
  const [elements, { shape }] = [elementsOf(x), x];
  return (index) => elements[offsetOf(index, shape)];
}

/** `elementAt(index)` gives an element from a reader, or null for zero. */
export function assertElements(actual, dtype, shape, elementAt) {
  assertType(actual, dtype, shape);
  const zero = '00'.repeat(widthOf(dtype));
  const expected = indicesOf(shape).map((index) =>
    elementAt(index) === null ? zero : elementAt(index),
  );
  assert.deepEqual(elementsOf(actual), expected);
}

/** `sourceOf(index)` gives the index in x that an element comes from, or null for zero. */
export function assertMoved(actual, x, shape, sourceOf) {
  const read = readerOf(x);
  assertElements(actual, x.dtype, shape, (index) => sourceOf(index) && read(sourceOf(index)));
}

/** A random array with at least one axis, and one of its axes as a caller might name it. */
export function arrayAndAxis(chance, sizes = [0, 1, 1, 2, 2, 3, 3, 4, 5, 9]) {
  const x = randomBits(chance, chance.shape({ axes: [1, 3], sizes }));
  const axis = chance.integer(0, x.ndim - 1);
  return { x, axis, named: chance.pick([axis, axis - x.ndim]), size: x.shape[axis] };
}

/** The shape that a graph infers for `f` of placeholders: a shape, or `{ dtype, shape }`, each. */
export function inferredShape(f, ...types) {
  const sd = new nd.SameDiff();
  try {
    const placeholder = (type, i) =>
      sd.placeholder(`x${i}`, type?.dtype ? type : { dtype: 'float64', shape: type });
    const y = f(...types.map(placeholder));
    return Array.isArray(y) ? y.map(({ shape }) => shape) : y.shape;
  } finally {
    sd.dispose();
  }
}
