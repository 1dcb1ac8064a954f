import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import {
  ALL_DTYPES,
  assertArray,
  assertClose,
  assertFails,
  assertType,
  numbersOf,
} from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { forSeeds } from '../support/random-arrays.js';

const { cond, matrixNorm, norm, vectorNorm } = nd.linalg;

const VECTOR_ORDERS = [0, 1, 2, 3, 0.5, -1, -2.5, Infinity, -Infinity];
const ROUNDING = { float16: 1e-3, bfloat16: 1e-2, float32: 1e-5, float64: 1e-13 };

const square = (values) => nd.array(values, { shape: [2, 2] });

function naiveNorm(values, ord) {
  const sizes = values.map(Math.abs);
  if (ord === 0) return sizes.filter((x) => x !== 0).length;
  if (!Number.isFinite(ord)) return ord > 0 ? Math.max(...sizes) : Math.min(...sizes);
  return sizes.reduce((sum, x) => sum + x ** ord, 0) ** (1 / ord);
}

describe('norm of vectors', () => {
  it('agrees with a naive loop', () =>
    forSeeds(300, (chance) => {
      const shape = chance.shape({ axes: [1, 3], sizes: [1, 2, 3, 5, 11, 19] });
      const x = chance.array(shape, chance.pick(ALL_DTYPES));
      const [ord, axis] = [chance.pick(VECTOR_ORDERS), chance.integer(0, shape.length - 1)];
      const keepdims = chance.next() < 0.5;
      const y = norm(chance.view(x), ord, axis, { keepdims });
      const dtype = x.dtype.includes('float') ? x.dtype : 'float64';
      assertType(y, dtype, keepdims ? shape.with(axis, 1) : shape.toSpliced(axis, 1));
      const rows = nd.moveaxis(x.astype('float64'), axis, -1).reshape([-1, shape[axis]]);
      const expected = rows.toArray().map((row) => naiveNorm(row, ord));
      assertClose(y, expected, { rtol: ROUNDING[dtype] });
    }));

  it('neither overflows nor underflows', () => {
    const values = Array.from({ length: 1501 }, (_, i) => 2 + Math.sin(i));
    const scales = { float64: [1e200, 1e-200, 1e-160, 1e300], float32: [1e30, 1e-30] };
    for (const [dtype, some] of Object.entries(scales)) {
      for (const scale of some) {
        const x = nd.array(values, { dtype }).multiply(scale);
        for (const ord of [2, 3, -2, 40]) {
          assertClose(norm(x, ord), naiveNorm(values, ord) * scale, { rtol: ROUNDING[dtype] });
        }
      }
    }
    assertArray(norm([3 * 5e-324, 4 * 5e-324]), 5 * 5e-324);
  });

  it('sums a million squares accurately', () => {
    assertClose(norm(nd.full([1e6], 0.1)), 100, { rtol: 2e-15 });
    assertArray(norm(nd.full([1e6], 0.5, 'float32')), 500);
  });

  it('passes on NaN and infinity, and gives 0 for zeros and for nothing', () => {
    for (const ord of [1, 2, 3, Infinity]) {
      assertArray(norm([Infinity, 1, NaN], ord), NaN);
      assertArray(norm([1, -Infinity], ord), Infinity);
      assertArray(norm([0, 0], ord), 0);
      assertArray(norm(nd.zeros([0]), ord), 0);
    }
  });

  it('takes all elements without ord, as vectorNorm does with any', () => {
    const x = nd.full([2, 2, 4], -2);
    assertArray(norm(x, { keepdims: true }), [[[8]]]);
    assertArray(norm(-3), 3);
    assertArray(vectorNorm(x, { ord: 1 }), 32);
    assertArray(vectorNorm(x, { axis: [0, 1] }), [4, 4, 4, 4]);
  });
});

describe('norm and cond of matrices', () => {
  // Its singular values are √45 and √5, and its inverse is [[5, 0], [-4, 3]] / 15.
  const a = square([3, 0, 4, 5]);
  const known = [
    ['fro', Math.sqrt(50), 10 / 3],
    ['nuc', 4 * Math.sqrt(5), 16 / 3],
    [1, 7, 4.2],
    [-1, 5, 1],
    [2, Math.sqrt(45), 3],
    [-2, Math.sqrt(5), 1 / 3],
    [Infinity, 9, 4.2],
    [-Infinity, 3, 1],
  ];
  for (const [ord, size, condition] of known) {
    it(`of order ${ord} hold at any scale`, () => {
      const scales = [1, 1e200, 1e-200];
      const batch = nd.stack(scales.map((scale) => a.multiply(scale)));
      const sizes = scales.map((scale) => size * scale);
      const close = { rtol: 1e-14 };
      assertClose(norm(a, ord), size, close);
      assertClose(matrixNorm(batch, { ord }), sizes, close);
      const kept = norm(batch.transpose([2, 1, 0]), { ord, axis: [1, 0], keepdims: true });
      assertType(kept, 'float64', [1, 1, 3]);
      assertClose(kept, sizes, close);
      assertClose(cond(batch, ord), [condition, condition, condition], close);
    });
  }

  it("default to Frobenius's norm, and to the 2-norm's condition number", () => {
    for (const op of [norm, matrixNorm]) assertClose(op(a), Math.sqrt(50), { rtol: 1e-15 });
    assertArray(cond(a.astype('float32')), 3, 'float32');
  });

  it('cond is infinite for a singular matrix, and NaN only for NaN', () => {
    const batch = nd.stack([square([1, 0, 2, 0]), square([0, 0, 0, 0]), square([1, NaN, 2, 3])]);
    for (const p of [2, 1, 'fro']) {
      assert.deepEqual(numbersOf(cond(batch, p)), [Infinity, Infinity, NaN]);
    }
  });

  it('refuse orders and axes that make no sense', () => {
    assertFails(() => norm(a, 3), 'argument', /ord of a matrix, got 3/);
    assertFails(() => norm([1], 'fro'), 'argument', /ord of a vector, got 'fro'/);
    assertFails(() => norm(a, 'inf'), 'argument', /'fro'\|'nuc'\|float for ord, got 'inf'/);
    assertFails(() => norm([1], NaN), 'argument', /NaN/);
    assertFails(() => norm(nd.ones([1, 1, 1]), 2), 'shape', /axes \[0, 1, 2\]/);
    assertFails(() => cond(nd.ones([2, 3]), 1), 'shape', /square/);
    assertFails(() => cond(nd.ones([0, 0])), 'shape', /at least one element/);
  });
});
