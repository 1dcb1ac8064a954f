import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  ALL_DTYPES,
  assertArray,
  assertFails,
  assertSameArray,
  assertType,
} from '../support/assertions.js';
import { WRAP } from '../support/elementwise.js';
import { checkGradients } from '../support/gradient-check.js';
import * as nd from '../support/nd.js';
import { forSeeds } from '../support/random-arrays.js';
import { accumulatorOf, inferred, mapRows, totalOf } from '../support/reductions.js';

const DIRECTIONS = [false, true].flatMap((exclusive) =>
  [false, true].map((reverse) => ({ exclusive, reverse })),
);

function running(values, combine, identity, { exclusive, reverse }) {
  const totals = [identity];
  for (const value of reverse ? values.toReversed() : values)
    totals.push(combine(totals.at(-1), value));
  const kept = exclusive ? totals.slice(0, -1) : totals.slice(1);
  return reverse ? kept.reverse() : kept;
}

function checkScan(name, dtypes, combine, identity) {
  const dtypeOf = name === 'cumsum' ? totalOf : accumulatorOf;
  forSeeds(250, (chance) => {
    const shape = chance.shape({ axes: [1, 4], sizes: [0, 1, 2, 3, 4, 5, 7, 9] });
    const x = chance.view(chance.array(shape, chance.pick(dtypes)));
    const axis = chance.integer(0, x.ndim - 1);
    const options = chance.pick(DIRECTIONS);
    const exact = mapRows(x, axis, (row) => running(row, combine, identity, options), 'float64');
    assertSameArray(x[name](axis, options), exact.astype(dtypeOf(x.dtype)));
  });
}

test('cumsum matches a naive reference', () => checkScan('cumsum', ALL_DTYPES, (a, b) => a + b, 0));

test('cumprod matches a naive reference', () => {
  checkScan('cumprod', ['bool', 'int8', 'uint16', 'int64', 'float64'], (a, b) => a * b, 1);
  assertArray(nd.cumprod(new Float32Array([1.5, -2, 4])), [1.5, -3, -12], 'float32');
});

test('without an axis a scan flattens', () => {
  assertArray(nd.array([1, 2, 3, 4], { shape: [2, 2] }).T.cumsum(), [1, 4, 6, 10]);
  assertArray(nd.cumsum(5), [5]);
});

test('scans keep int64 exact, take a dtype, and carry 16-bit floats in float32', () => {
  assertArray(nd.cumsum([2n ** 53n, 1n]), [2n ** 53n, 2n ** 53n + 1n]);
  assertArray(nd.cumsum(new Int8Array([100, 100]), { dtype: 'int8', ...WRAP }), [100, -56], 'int8');
  assertArray(nd.ones([3000], 'float16').cumsum().slice(-1), 3000, 'float16');
});

test('gradients of scans are right with zeros', () => {
  const x = [
    [2, 0, 3, 0.5],
    [0, 1.5, 0, -2],
    [1, -1, 2, 0],
  ];
  for (const name of ['cumsum', 'cumprod']) {
    for (const options of DIRECTIONS) {
      for (const axis of [0, 1, undefined])
        checkGradients((a) => a[name]({ axis, ...options }), [x]);
    }
  }
});

test('diff matches a naive reference', () => {
  forSeeds(150, (chance) => {
    const dtype = chance.pick(['float32', 'int16', 'int64']);
    const x = chance.view(chance.array(chance.shape({ axes: [1, 3] }), dtype));
    const [n, axis] = [chance.integer(0, 3), chance.integer(0, x.ndim - 1)];
    let padded = x;
    for (let i = 0; i < n; i++) {
      padded = mapRows(padded, axis, (row) => row.map((value, j) => value - (row[j - 1] ?? 0)));
    }
    assertSameArray(nd.diff(x, n, axis), padded.slice(...Array(axis).fill(':'), `${n}:`));
  });
});

test('diff takes bool, any n, and gradients', () => {
  assertArray(nd.diff([true, true, false]), [false, true]);
  assertType(nd.diff([1, 2], 2 ** 50), 'float64', [0]);
  assertFails(() => nd.diff([1, 2], -1), 'argument', /n to be 0 or more, got -1/);
  assertFails(() => nd.diff(1), 'shape', /a scalar has no axis/);
  checkGradients((a) => nd.diff(a, 2), [[1, 4, 2, 8]]);
});

test('inference keeps unknown sizes', () => {
  const infer = (f) => inferred(f, 'uint8', [null, 3]);
  assert.deepEqual(
    infer((x) => x.cumsum()),
    ['uint64', [null]],
  );
  assert.deepEqual(
    infer((x) => nd.diff(x)),
    ['uint8', [null, 2]],
  );
  assert.deepEqual(
    infer((x) => nd.diff(x, 2, 0)),
    ['uint8', [null, 3]],
  );
});
