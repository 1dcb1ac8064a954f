import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { describe, it } from 'node:test';
import { assertArray, assertClose, assertFails, assertType } from '../support/assertions.js';
import { withSpectrum } from '../support/factorisations.js';
import * as nd from '../support/nd.js';
import { Chance, forSeeds } from '../support/random-arrays.js';

const { lstsq, matrixRank, pinv } = nd.linalg;

const diagonalOf = (values, dtype) => nd.diag(nd.array(values, { dtype }));

/** A matrix of random shape, rank and scale. */
function deficient(chance) {
  const [m, n] = [chance.integer(1, 30), chance.integer(1, 30)];
  const rank = chance.integer(0, Math.min(m, n));
  const scale = chance.pick([1, 1e150, 1e-150]);
  const rows = withSpectrum(chance, m, n, (place, i) => (i < rank ? scale * (2 - place) : 0));
  return { a: nd.array(rows), m, rank, scale };
}

describe('pinv', () => {
  it("meets Penrose's four conditions", () =>
    forSeeds(60, (chance) => {
      const { a, scale } = deficient(chance);
      const p = pinv(a, 1e-13);
      const [ap, pa] = [a.matmul(p), p.matmul(a)];
      assertClose(ap.matmul(a), a, { atol: 1e-13 * scale });
      assertClose(pa.matmul(p), p, { atol: 1e-13 / scale });
      for (const projection of [ap, pa]) assertClose(projection.T, projection, { atol: 1e-13 });
    }));

  it('drops values up to rcond, which broadcasts with the batch', () => {
    const a = diagonalOf([4, 1, 2e-15]);
    assertClose(nd.diag(pinv(a)), [0.25, 1, 0], {});
    assertClose(nd.diag(pinv(a, { rtol: 0 })), [0.25, 1, 5e14], { rtol: 1e-15 });
    assertClose(pinv(a, [0.1, 0.25]).sum([1, 2]), [1.25, 0.25], {});
  });

  it('inverts a matrix of ones by default', () => {
    for (const n of [2, 3, 5, 8, 13]) {
      assertClose(pinv(nd.ones([n, n])), Array(n * n).fill(n ** -2), { rtol: 1e-14 });
    }
  });

  it('takes empty matrices, and gives NaN where a singular value overflows', () => {
    assertType(pinv(nd.zeros([0, 3])), 'float64', [3, 0]);
    assertClose(pinv(nd.full([2, 2], 1e308)), [NaN, NaN, NaN, NaN], {});
  });

  it('refuses bad tolerances', () => {
    assertFails(() => pinv([[1]], NaN), 'argument', /rcond to be 0 or more/);
    assertFails(() => pinv([[1]], { rcond: 0, rtol: 0 }), 'argument', /not both/);
  });
});

describe('lstsq', () => {
  const fixture = new URL('../fixtures/least-squares.json', import.meta.url);
  for (const { name, a, b, x, scipyError } of JSON.parse(readFileSync(fixture, 'utf8'))) {
    it(`keeps SciPy's digits at condition number 1e9: ${name}`, () => {
      // The order of the rows changes only the rounding, so medians over orders are compared.
      const errors = b.map((_, shift) => {
        const found = lstsq(nd.roll(a, shift, 0), nd.roll(b, shift))[0].toArray();
        return Math.hypot(...found.map((value, i) => value - x[i])) / Math.hypot(...x);
      });
      const error = errors.sort((p, q) => p - q)[errors.length >> 1];
      assert.ok(error <= 3 * scipyError, `the error is ${error}, and SciPy's ${scipyError}`);
    });
  }

  it('gives the solution of least norm, and the rank', () =>
    forSeeds(60, (chance) => {
      const { a, m, rank, scale } = deficient(chance);
      const b = chance.array([m, 2]);
      const [x, , found] = lstsq(a, chance.view(b), 1e-13);
      assertClose(x, pinv(a, 1e-13).matmul(b), { atol: 1e-12 / scale });
      assertArray(found, rank, 'int32');
    }));

  it("gives NumPy's four results", () => {
    const a = nd.array([0, 1, 1, 1, 2, 1, 3, 1], { shape: [4, 2], dtype: 'int32' });
    const [x, residuals, rank, s] = lstsq(a, [-1, 0.2, 0.9, 2.1]);
    assertClose(x, [1, -0.95], { rtol: 1e-14 });
    assertType(residuals, 'float64', [1]);
    assertClose(residuals, 0.05, { rtol: 1e-13 });
    assertArray(rank, 2, 'int32');
    assertClose(s, [Math.sqrt(9 + Math.sqrt(61)), Math.sqrt(9 - Math.sqrt(61))], { rtol: 1e-14 });
  });

  it('gives no residuals unless a is tall and of full rank', () => {
    for (const a of [nd.ones([3, 2]), nd.eye(3), nd.ones([3, 4])]) {
      assertType(lstsq(a, [1, 2, 3])[1], 'float64', [0]);
    }
  });

  it('broadcasts batches and promotes', () => {
    const chance = new Chance(1);
    const [a, b] = [chance.array([2, 1, 5, 3], 'float32'), chance.array([4, 5, 2], 'int8')];
    const [x, residuals, rank, s] = lstsq(a, b);
    assertType(x, 'float32', [2, 4, 3, 2]);
    assertType(rank, 'int32', [2, 1]);
    assertType(s, 'float32', [2, 1, 3]);
    const alone = lstsq(a.slice(1, 0), b.slice(3));
    assertClose(x.slice(1, 3), alone[0], { rtol: 1e-6 });
    assertClose(residuals.slice(1, 3), alone[1], { rtol: 1e-6 });
  });

  it('takes empty matrices', () => {
    assertArray(lstsq(nd.zeros([0, 2]), nd.zeros([0]))[0], [0, 0]);
    assertArray(lstsq(nd.zeros([2, 0]), [3, 4])[1], [25]);
  });

  it('refuses shapes that do not fit, and a matrix that is not finite', () => {
    assertFails(() => lstsq(nd.ones([3, 2]), [1, 2]), 'shape', /got \[3, 2\] and \[2\]/);
    assertFails(() => lstsq([[NaN]], [1]), 'argument', /finite/);
    assertArray(lstsq([[1]], [NaN])[0], [NaN]);
  });
});

describe('matrixRank', () => {
  it('finds the rank at any scale', () =>
    forSeeds(60, (chance) => {
      const { a, rank } = deficient(chance);
      assertArray(matrixRank(a), rank, 'int32');
    }));

  it("uses the dtype's precision, or a given tolerance", () => {
    const values = [100, 1, 1e-9];
    assertArray(matrixRank(diagonalOf(values)), 3);
    assertArray(matrixRank(diagonalOf(values, 'float32')), 2);
    assertArray(matrixRank(diagonalOf(values), [0.5, 1]), [2, 1]);
    assertArray(matrixRank(diagonalOf(values), { rtol: 0.5 }), 1);
  });

  it('takes vectors and empty matrices, and refuses an infinity', () => {
    assertArray(matrixRank([0, 2]), 1, 'int32');
    assertArray(matrixRank(nd.zeros([2, 0, 3])), [0, 0]);
    assertFails(() => matrixRank([[Infinity]]), 'argument', /finite/);
  });
});
