// Naive references for elementwise ops, and a property check against them.
import assert from 'node:assert/strict';
import { assertType } from './assertions.js';
import * as nd from './nd.js';
import { forSeeds, sizeOf } from './random-arrays.js';

export const isFloat = (dtype) => dtype.includes('float');

export const WRAP = { overflow: 'wrap' };

/** A bigint as it wraps into an integer or bool dtype. */
export function wrapped(value, dtype) {
  if (dtype === 'bool') return BigInt(value !== 0n);
  const bits = Number(/\d+/.exec(dtype)[0]);
  return dtype.startsWith('u') ? BigInt.asUintN(bits, value) : BigInt.asIntN(bits, value);
}

/** Numbers for a float dtype, otherwise bigints. */
export const valuesOf = (x) => Array.from(x.data(), isFloat(x.dtype) ? Number : BigInt);

const FLOAT_EDGES = [0, -0, NaN, Infinity, -Infinity, 0.1, -0.1, 1e-40, 3e38, 1e9, 5e-324, 1e308];
const INTEGER_EDGES = [0n, -1n, 2n ** 53n + 1n].concat(
  [7n, 15n, 31n, 63n].flatMap((bit) => [bit, bit + 1n, 2n ** bit, 2n ** bit - 1n]),
);

/** Small values, with each dtype's awkward ones among them. */
export function arrayWithEdges(chance, shape, dtype) {
  const draw = () => {
    const isEdge = chance.next() < 0.3;
    if (dtype === 'bool') return chance.next() < 0.5;
    if (isFloat(dtype)) return isEdge ? chance.pick(FLOAT_EDGES) : chance.integer(-40, 40) / 4;
    return wrapped(isEdge ? chance.pick(INTEGER_EDGES) : BigInt(chance.integer(-9, 9)), dtype);
  };
  return nd.array(Array.from({ length: sizeOf(shape) }, draw), { dtype, shape });
}

/** Arrays of the dtypes that broadcast together, some of them views; the first has full shape. */
export function broadcastOperands(chance, dtypes) {
  const shape =
    chance.next() < 0.15
      ? [chance.pick([1, 2]), chance.pick([63, 530])]
      : chance.shape({ axes: [0, 3] });
  return dtypes.map((dtype, i) => {
    const part = shape.slice(chance.integer(0, shape.length));
    const own = i === 0 || chance.next() < 0.4 ? shape : part.map((n) => chance.pick([n, n, 1]));
    const x = arrayWithEdges(chance, own, dtype);
    return chance.next() < 0.5 ? chance.view(x) : x;
  });
}

/** The reference applied at each position, in C order. */
export function naiveMap(reference, operands) {
  const columns = operands.map((x) => valuesOf(nd.broadcastTo(x, operands[0].shape)));
  return columns[0].map((_, i) => reference(...columns.map((column) => column[i])));
}

const snakeCase = (name) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
const isOverflow = ({ name }) => name === 'overflow';

/**
 * Checks `nd[name]` of operands of one dtype against `reference(...values, dtype)`, whose answer is
 * then rounded or wrapped into the result's dtype; and that `out` gives the same.
 */
export function checkExactly(name, { arity, dtypes, reference, gives = (dtype) => dtype }) {
  forSeeds(4 * dtypes.length, (chance) => {
    const dtype = chance.pick(dtypes);
    const operands = broadcastOperands(chance, Array(arity).fill(dtype));
    const options = nd.opInfo(snakeCase(name)).attributes.some(isOverflow) ? WRAP : {};
    const y = nd[name](...operands, options);
    assertType(y, gives(dtype), operands[0].shape);
    const exact = naiveMap((...values) => reference(...values, dtype), operands);
    const expected = isFloat(y.dtype)
      ? valuesOf(nd.array(exact, { dtype: y.dtype }))
      : exact.map((value) => wrapped(BigInt(value), y.dtype));
    assert.deepEqual(valuesOf(y), expected, `${name} of ${dtype}`);

    const out = y.dtype === dtype ? operands[0] : nd.zeros(y.shape, y.dtype);
    assert.equal(nd[name](...operands, { ...options, out }), out);
    assert.deepEqual(valuesOf(out), expected, `${name} of ${dtype} into out`);
  });
}
