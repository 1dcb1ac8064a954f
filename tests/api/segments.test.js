import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  assertArray,
  assertFails,
  assertSameArray,
  FLOAT_DTYPES,
  INTEGER_DTYPES,
  numbersOf,
} from '../support/assertions.js';
import { checkGradients } from '../support/gradient-check.js';
import { inferredShape } from '../support/moved-elements.js';
import * as nd from '../support/nd.js';
import { forSeeds, sizeOf } from '../support/random-arrays.js';

const sum = (values) => values.reduce((a, b) => a + b, 0);
const REDUCTIONS = {
  segmentSum: sum,
  segmentProd: (values) => values.reduce((a, b) => a * b, 1),
  segmentMean: (values) => sum(values) / Math.max(values.length, 1),
  segmentMin: (values) => (values.length > 0 ? Math.min(...values) : 0),
  segmentMax: (values) => (values.length > 0 ? Math.max(...values) : 0),
};

for (const [name, reduce] of Object.entries(REDUCTIONS)) {
  test(`${name} matches a naive reference`, () => {
    forSeeds(100, (chance) => {
      const dtype = chance.pick([...INTEGER_DTYPES, ...FLOAT_DTYPES]);
      const shape = chance.pick([[], [0], [4], [1, 3], [2, 2]]);
      const rest = chance.shape({ axes: [0, 2] });
      const data = chance.view(chance.array([...shape, ...rest], dtype));
      const ids = Array.from({ length: sizeOf(shape) }, () => chance.integer(-1, 2));
      const [count, width, values] = [Math.max(-1, ...ids) + 1, sizeOf(rest), numbersOf(data)];
      const expected = Array.from({ length: count * width }, (_, place) =>
        reduce(values.filter((_, i) => ids[Math.floor(i / width)] * width + (i % width) === place)),
      );
      const isFloat = dtype.includes('float');
      const wraps = !isFloat && name !== 'segmentMean';
      const exact = nd.array(wraps ? expected.map(BigInt) : expected).reshape([count, ...rest]);
      const actual = nd[name](data, nd.array(ids, { dtype: 'int32', shape }));
      assertSameArray(actual, isFloat || wraps ? exact.astype(dtype) : exact);
    });
  });

  test(`${name} has a gradient, and infers its shape`, () => {
    const data = [
      [1, 0],
      [3, 4],
      [-5, 6],
      [7, 2],
    ];
    checkGradients((x) => nd[name](x, [2, 0, -1, 2]), [data]);
    const ids = { dtype: 'int32', shape: [null] };
    assert.deepEqual(inferredShape(nd[name], [null, 2], ids), [null, 2]);
    assert.deepEqual(
      inferredShape((x, i) => nd[name](x, i, 7), [null, 2], ids),
      [7, 2],
    );
  });
}

test("with numSegments, an empty segment has TensorFlow's value", () => {
  assertArray(nd.segmentMax([-Infinity], [1], 2), [-Number.MAX_VALUE, -Infinity]);
  assertArray(nd.segmentMin(Float32Array.of(NaN), [0], 2), [NaN, 2 ** 128 - 2 ** 104]);
  assertArray(nd.segmentMax(Int8Array.of(3), [0], 2), [3, -128]);
  assertArray(nd.segmentMin([2n ** 53n + 1n], [0], 2), [2n ** 53n + 1n, 2n ** 63n - 1n]);
  assertArray(nd.segmentMax([false, true], [0, 1], 3), [false, true, false]);
  assertArray(nd.segmentMin([false, true], [0, 1], 3), [false, true, true]);
  assertArray(nd.segmentProd([], [], 1), [1]);
  assertArray(nd.segmentMean([], [], 1), [0]);
});

test('float32 sums do not stall', () => {
  const data = Float32Array.of(2 ** 24, 1, 1, 1, 1);
  assertArray(nd.segmentSum(data, [0, 0, 0, 0, 0]), [2 ** 24 + 4], 'float32');
});

test('tied extremes share the gradient', () => {
  const sd = new nd.SameDiff();
  const x = sd.variable('x', nd.array([2, 2, 1, 0]));
  assertArray(sd.gradients({}, nd.segmentMax(x, [0, 0, 0, 2]), ['x']).x, [0.5, 0.5, 0, 1]);
  sd.dispose();
});

test('bad ids are refused', () => {
  assertFails(() => nd.segmentSum([1, 2], [0, 2], 2), 'argument', /index 2 is out of range/);
  assertFails(() => nd.segmentSum([1, 2], [0]), 'shape', /begins that of the data/);
  assertFails(() => nd.segmentSum([1], [0], -1), 'argument', /0 or more for numSegments/);
  assertFails(() => nd.segmentSum([1], [2n ** 62n]), 'limit', /too large/);
  assertFails(() => nd.segmentSum([1], nd.array([0.5])), 'dtype', /segmentIds.*0\.5/);
  assertFails(() => nd.segmentSum([true], [0]), 'dtype', /got bool/);
});
