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
import { blockModel, dynamicModel, fusedDynamicModel } from '../support/narrow-models.js';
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

describe('a product by blocks', () => {
  function blockWeights(chance, { k, n, bits, block }, zeroKind) {
    const blocks = Math.ceil(k / block);
    const levels = bytes(chance, [n, blocks, (block * bits) / 8]);
    const scales = floats(chance, [n, blocks]);
    const zeros = {
      packed: () => bytes(chance, [n, Math.ceil((blocks * bits) / 8)]),
      float: () => arrayOf([n, blocks], 'float32', () => chance.next() * 2 ** bits),
    }[zeroKind]?.();
    const [q, s, z] = [levels, scales, zeros].map((x) => x && numbersOf(x));
    const unpack = (list, j, i) =>
      (list[(j * list.length) / n + Math.floor((i * bits) / 8)] >> ((i * bits) % 8)) % 2 ** bits;
    const zeroAt = (j, b) =>
      !z ? 2 ** (bits - 1) : zeroKind === 'float' ? z[j * blocks + b] : unpack(z, j, b);
    const plain = listOf(k * n, (at) => {
      const [p, j] = [Math.floor(at / n), at % n];
      const b = Math.floor(p / block);
      return (unpack(q, j, p) - zeroAt(j, b)) * s[j * blocks + b];
    });
    return { levels, scales, zeros, plain };
  }

  function roundedByBlock(x, k, block) {
    return x.map((value, at) => {
      const start = at - ((at % k) % block);
      const own = x.slice(start, Math.min(start + block, at - (at % k) + k));
      const largest = Math.max(...own.map(Math.abs));
      return largest && toEven(fround(value * fround(127 / largest))) * fround(largest / 127);
    });
  }

  const SIZES = [
    { block: 16, k: 75, n: 1 },
    { block: 32, k: 1061, n: 19 },
    { block: 32, k: 64, n: 139 },
    { block: 64, k: 129, n: 8 },
    { block: 256, k: 700, n: 6 },
    { block: 512, k: 600, n: 3 },
  ];
  for (const bits of [2, 4, 8]) {
    for (const zeroKind of ['middle', 'packed', 'float']) {
      it(`is right for ${bits} bits with ${zeroKind} zero points`, async () => {
        const chance = new Chance(bits);
        for (const sizes of SIZES) {
          const { k, block } = sizes;
          const weights = blockWeights(chance, { ...sizes, bits }, zeroKind);
          for (const level of [0, 4]) {
            const sd = await nd.importOnnx(blockModel(weights, { k, bits, block, level }));
            const rounds = level === 4 && bits > 2 && zeroKind !== 'float' && block <= 256;
            const all = floats(chance, [ROW_COUNTS.at(-1), k]);
            const seen = rounds ? roundedByBlock(numbersOf(all), k, block) : numbersOf(all);
            const expected = product(seen, weights.plain, k);
            for (const m of ROW_COUNTS) {
              const { y } = sd.output({ x: all.slice(`:${m}`) });
              assertClose(y, expected.slice(0, m * sizes.n), { atol: 2e-6 * 2 ** bits * k ** 0.5 });
            }
          }
        }
      });
    }
  }

  it('sums the largest integers exactly', async () => {
    for (const bits of [4, 8]) {
      const levels = nd.full([9, 1, 32 * bits], 255, 'uint8');
      const zeros = nd.zeros([9, 1], 'uint8');
      const weights = { levels, scales: nd.ones([9, 1], 'float32'), zeros };
      const sd = await nd.importOnnx(blockModel(weights, { k: 256, bits, block: 256, level: 4 }));
      for (const m of [1, 5]) {
        for (const value of [127, -127]) {
          const { y } = sd.output({ x: nd.full([m, 256], value, 'float32') });
          assertSameArray(y, nd.full([m, 9], value * 256 * (2 ** bits - 1), 'float32'));
        }
      }
    }
  });

  const small = { k: 70, n: 5, bits: 4, block: 32 };

  it('keeps NaN and zeros to their own rows', async () => {
    const weights = blockWeights(new Chance(1), small, 'packed');
    const x = arrayOf([3, 70], 'float32', (i) => (i === 40 ? NaN : Number(i >= 140)));
    for (const level of [0, 4]) {
      const sd = await nd.importOnnx(blockModel(weights, { ...small, level }));
      const expected = product(numbersOf(x), weights.plain, 70);
      assertClose(sd.output({ x }).y, expected, { atol: 1e-4 });
      assertClose(sd.output({ x: x.slice(':1') }).y, expected.slice(0, 5), {});
    }
  });

  it('has the gradient of the plain product, and serves vmap and views', async () => {
    const chance = new Chance(2);
    for (const zeroKind of ['middle', 'packed', 'float']) {
      const weights = blockWeights(chance, small, zeroKind);
      const plain = nd.array(weights.plain, { dtype: 'float32', shape: [70, 5] });
      const [x, cotangent] = [floats(chance, [2, 3, 70]), floats(chance, [2, 3, 5])];
      for (const level of [0, 4]) {
        const sd = await nd.importOnnx(blockModel(weights, { ...small, level }));
        const run = (z) => sd.output({ x: z }).y;
        const slope = nd.grad((z) => run(z).multiply(cotangent).sum());
        assertNear(slope(x), numbersOf(cotangent.matmul(plain.T)));
        assertNear(nd.vmap(run)(x), numbersOf(run(x)));
        assertSameArray(run(chance.view(x)), run(x));
      }
    }
  });
});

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
  const FORMS = { 'written out': dynamicModel, fused: fusedDynamicModel };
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

  it('takes vectors and batches, fused as written out', async () => {
    const chance = new Chance(4);
    for (const [left, right] of [
      [[9], [9, 5]],
      [
        [2, 3, 9],
        [9, 5],
      ],
      [
        [3, 9],
        [2, 9, 5],
      ],
    ]) {
      const [x, weights] = [floats(chance, left), weightsOf(chance, right)];
      const run = async (modelOf) => (await nd.importOnnx(modelOf(weights))).output({ x }).y;
      assertSameArray(await run(fusedDynamicModel), await run(dynamicModel));
    }
  });

  it('has, when fused, the gradient of the plain product', async () => {
    const chance = new Chance(5);
    const { levels, scales, zeros } = weightsOf(chance, [9, 5]);
    const sd = await nd.importOnnx(fusedDynamicModel({ levels, scales, zeros }));
    const slope = levels.astype('float32').subtract(zeros).multiply(scales).sum(1);
    assertNear(sd.gradients({ x: floats(chance, [1, 9]) }, 'y', ['x']).x, numbersOf(slope));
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
