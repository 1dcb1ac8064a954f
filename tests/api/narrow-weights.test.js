// Products by weights that stay narrow, against plain loops.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import {
  assertClose,
  assertFails,
  assertSameArray,
  assertType,
  numbersOf,
} from '../support/assertions.js';
import { dynamicModel } from '../support/narrow-models.js';
import * as nd from '../support/nd.js';
import { Chance, sizeOf } from '../support/random-arrays.js';

const ROW_COUNTS = [1, 2, 3, 4, 5, 6, 7, 8, 9, 14];
const { fround } = Math;

const listOf = (length, at) => Array.from({ length }, (_, i) => at(i));
const arrayOf = (shape, dtype, at) => nd.array(listOf(sizeOf(shape), at), { dtype, shape });
const floats = (chance, shape, dtype = 'float32') =>
  arrayOf(shape, dtype, () => chance.next() * 2 - 1);
const bytes = (chance, shape, dtype = 'uint8') =>
  arrayOf(shape, dtype, () => chance.integer(0, 255) - (dtype === 'int8' ? 128 : 0));
const toEven = (value) => fround(value + 12582912) - 12582912;

/** Of flat lists: m×k times k×n. */
function product(a, b, k) {
  const n = b.length / k;
  return listOf((a.length / k) * n, (at) => {
    const [row, column] = [Math.floor(at / n) * k, at % n];
    let sum = 0;
    for (let p = 0; p < k; p++) sum += a[row + p] * b[p * n + column];
    return sum;
  });
}

/** Within a few roundings of the largest result. */
function assertNear(actual, expected) {
  const largest = expected.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  assertClose(actual, expected, { atol: 3e-6 * largest });
}

describe('a product by bytes, of floats that are quantised as they come', () => {
  function expectedOf(x, { levels, scales, zeros }) {
    const [k, n] = levels.shape;
    const values = numbersOf(x);
    const low = values.reduce((a, b) => Math.min(a, b), 0);
    const high = values.reduce((a, b) => Math.max(a, b), 0);
    const step = low === high ? 1 : fround(fround(high - low) / 255);
    const zero = toEven(fround(-low / step));
    const centred = values.map((value) =>
      Math.min(Math.max(toEven(fround(value / step)), -zero), 255 - zero),
    );
    const [s, z] = [numbersOf(scales), zeros ? numbersOf(zeros) : [0]];
    const weights = numbersOf(levels).map((level, at) => level - z[at % z.length]);
    return product(centred, weights, k).map((sum, at) =>
      fround(fround(sum) * fround(step * s[(at % n) % s.length])),
    );
  }

  const SHAPES = [
    [1, 1],
    [7, 15],
    [33, 16],
    [531, 21],
    [10, 277],
    [3, 4133],
  ];
  const FORMS = { 'written out': dynamicModel };
  for (const [form, modelOf] of Object.entries(FORMS)) {
    for (const dtype of ['int8', 'uint8']) {
      it(`is exact for ${dtype}, ${form}`, async () => {
        const chance = new Chance(3);
        for (const [k, n] of SHAPES) {
          for (const [scaleShape, zeroShape] of [[[], []], [[n], [n]], [[n]]]) {
            const weights = {
              levels: bytes(chance, [k, n], dtype),
              scales: floats(chance, scaleShape),
              zeros: zeroShape && bytes(chance, zeroShape, dtype),
            };
            const sd = await nd.importOnnx(modelOf(weights));
            for (const m of ROW_COUNTS) {
              const x = floats(chance, [m, k]).add(chance.pick([0, 0.5, 2, -2]));
              assert.deepEqual(numbersOf(sd.output({ x }).y), expectedOf(x, weights));
            }
          }
        }
      });
    }

    it(`is exact for the largest levels, and keeps NaN, ${form}`, async () => {
      for (const [dtype, level, zero] of [
        ['int8', -128, 127],
        ['uint8', 255, 0],
      ]) {
        const weights = {
          levels: nd.full([2000, 17], level, dtype),
          scales: nd.ones([], 'float32'),
          zeros: nd.full([], zero, dtype),
        };
        const sd = await nd.importOnnx(modelOf(weights));
        for (const m of [1, 4]) {
          for (const value of [255, -255, 0, NaN]) {
            const x = nd.full([m, 2000], value, 'float32');
            const sum = fround(2000 * value * (level - zero));
            assertClose(sd.output({ x }).y, Array(m * 17).fill(sum), {});
          }
        }
      }
    });
  }

  const weightsOf = (chance, shape) => ({
    levels: bytes(chance, shape, 'int8'),
    scales: floats(chance, [5]),
    zeros: bytes(chance, [5], 'int8'),
  });

  it('has a scale that varies with the extremes, and levels that lose the gradient', async () => {
    const sd = await nd.importOnnx(dynamicModel(weightsOf(new Chance(6), [4, 5])));
    const x = nd.array([[2, -1, 2, 0.5]], { dtype: 'float32' });
    assertNear(sd.gradients({ x }, 'step', ['x']).x, [0.5 / 255, -1 / 255, 0.5 / 255, 0]);
    assertFails(() => sd.gradients({ x }, 'y', ['x']), 'gradient', /lost at the quantiser/);
  });
});

describe('a product of a few rows by many float32 weights', () => {
  it('is right, and an infinite weight stays infinite', () => {
    const chance = new Chance(9);
    for (const [k, n] of [
      [1027, 67],
      [17, 4144],
    ]) {
      const b = floats(chance, [k, n]);
      const all = floats(chance, [9, k]);
      const expected = product(numbersOf(all), numbersOf(b), k);
      for (let m = 1; m <= 9; m++)
        assertNear(all.slice(`:${m}`).matmul(b), expected.slice(0, m * n));
      b.slice('-1', '0').assign(Infinity);
      assertClose(nd.ones([2, k], 'float32').matmul(b).slice(':', '0'), [Infinity, Infinity], {});
    }
  });
});

for (const dtype of ['float16', 'bfloat16']) {
  describe(`a product by ${dtype}`, () => {
    it('is right for any number of rows, and any layout', () => {
      const chance = new Chance(7);
      for (const [k, n] of [
        [16, 16],
        [37, 139],
        [531, 21],
        [17, 4133],
      ]) {
        const b = floats(chance, [k, n], dtype);
        const all = floats(chance, [ROW_COUNTS.at(-1), k]);
        const expected = product(numbersOf(all), numbersOf(b), k);
        for (const m of ROW_COUNTS) {
          const a = all.slice(`:${m}`);
          assertNear(a.matmul(b), expected.slice(0, m * n));
          assertSameArray(chance.view(a).matmul(chance.view(b)), a.matmul(b));
        }
        assertType(all.astype(dtype).matmul(b), dtype, [14, n]);
      }
    });

    it('reads every bit pattern as a cast does', () => {
      const patterns = nd.fromBytes(Uint16Array.from(listOf(65536, (i) => i)), { dtype });
      // Subnormal numbers come first, and infinities and NaN in runs of their own.
      for (const part of [':31744', '32768:64512', ':']) {
        const row = patterns.slice(part);
        const b = nd.concat([row.reshape([1, -1]), nd.zeros([15, row.size], dtype)]);
        for (const factor of [1, 2 ** 17]) {
          const expected = numbersOf(row.astype('float32').multiply(factor));
          for (const m of [1, 2]) {
            assertClose(nd.full([m, 16], factor, 'float32').matmul(b).slice('0'), expected, {});
          }
        }
      }
    });

    it('has gradients for both sides, and serves vmap over either', () => {
      const chance = new Chance(8);
      const [a, b] = [chance.array([2, 3, 17], 'float32'), chance.array([2, 17, 18], dtype)];
      const narrow = (x, w) => x.matmul(w);
      const wide = (x, w) => x.matmul(w.astype('float32'));
      const w = b.slice('0');
      for (const use of [
        (f) => nd.grad((x) => f(x, w).square().sum())(a),
        (f) => nd.grad((v) => f(a, v).sum())(w),
        (f) => nd.vmap((x) => f(x, w))(a),
        (f) => nd.vmap((v) => f(a, v))(b),
        (f) => nd.vmap(f)(a, b),
        (f) => nd.jit(f)(a, w),
      ]) {
        assertClose(use(narrow), use(wide), { rtol: 1e-6 });
      }
    });
  });
}
