// LAPACK's test ratios, worked out in plain JavaScript.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import {
  EPSILON,
  MATRICES,
  matrixOf,
  timesTransposed,
  transposed,
  withSpectrum,
} from '../support/factorisations.js';
import * as nd from '../support/nd.js';
import { Chance } from '../support/random-arrays.js';

const { cholesky, choleskySolve, inv, lu, luSolve, luUnpack, solve, triangularSolve } = nd.linalg;

const norm = (rows) =>
  Math.max(0, ...rows.map((row) => row.reduce((sum, x) => sum + Math.abs(x), 0)));

const scaled = (rows, factor) => rows.map((row, i) => row.map((x, j) => x * factor(i, j)));

/** ‖A·X - B‖ / (`size` · n · eps). */
function ratio(a, x, b, size) {
  const [n, wanted] = [a.shape[0], b.toArray()];
  const product = timesTransposed(a.toArray(), transposed(x.toArray(), x.shape[1]));
  const error = norm(product.map((row, i) => row.map((value, j) => value - wanted[i][j])));
  return error === 0 ? 0 : error / size / n / EPSILON[a.dtype];
}

const factorRatio = (left, right, a) => ratio(left, right, a, norm(a.toArray()));
const solveRatio = (a, x, b) => ratio(a, x, b, norm(a.toArray()) * norm(x.toArray()));

const spectral = (chance, n, condition) => withSpectrum(chance, n, n, (at) => condition ** -at);

/** Makers of a general matrix and a positive definite one. `limit` is a safe condition number. */
const KINDS = {
  random: (chance, n) => [MATRICES.random(chance, n, n), spectral(chance, n, 10)],
  'ill-conditioned': (chance, n, limit) => [0, 1].map(() => spectral(chance, n, limit)),
  graded: (chance, n, limit) =>
    KINDS.random(chance, n).map((rows) => scaled(rows, (i, j) => limit ** (-(i + j) / n))),
  // Once rounded, it needs a shift to stay positive definite.
  Hilbert: (chance, n, limit) => [
    MATRICES.Hilbert(chance, n, n),
    matrixOf(n, n, (i, j) => 1 / (i + j + 1) + (i === j ? 1 / limit : 0)),
  ],
};

function ratiosFor(general, definite, b) {
  const [n, dtype] = [b.shape[0], b.dtype];
  const factors = lu(general);
  const [p, l, u] = luUnpack(...factors);
  const symmetric = nd.tril(definite).add(nd.tril(definite, -1).T);
  const root = cholesky(definite);
  const column = b.slice(':', ':1');
  return {
    lu: factorRatio(p.matmul(l), u, general),
    solve: solveRatio(general, solve(general, b), b),
    'solve for a vector': solveRatio(general, solve(general, column), column),
    luSolve: solveRatio(general, luSolve(...factors, b), b),
    inv: solveRatio(general, inv(general), nd.eye(n, { dtype })),
    triangularSolve: solveRatio(u.T, triangularSolve(u, b, { lower: false, transpose: true }), b),
    cholesky: factorRatio(root, root.T, symmetric),
    choleskySolve: solveRatio(symmetric, choleskySolve(root, b), b),
  };
}

function checkSizes(test, kind, dtype, scale, sizes) {
  let worst = 0;
  for (const n of sizes) {
    nd.scope(() => {
      const chance = new Chance(n + 1);
      const array = (rows, width) => nd.array(rows.flat(), { dtype, shape: [n, width] });
      const matrices = KINDS[kind](chance, n, 0.01 / EPSILON[dtype]);
      const [general, definite] = matrices.map((rows) => array(rows, n).multiply(scale));
      const b = array(MATRICES.random(chance, n, 7), 7);
      for (const [op, value] of Object.entries(ratiosFor(general, definite, b))) {
        assert.ok(value < 30, `${op} at n = ${n}: the ratio is ${value}`);
        worst = Math.max(worst, value);
      }
    });
  }
  test.diagnostic(`worst ratio ${worst.toPrecision(2)}`);
}

const SIZES = [0, 1, 2, 3, 4, 5, 8, 9, 16, 17, 33, 97];

describe('residual ratios are below 30', () => {
  for (const kind of Object.keys(KINDS)) {
    for (const dtype of ['float32', 'float64']) {
      it(`${kind}, ${dtype}`, (test) => checkSizes(test, kind, dtype, 1, [...SIZES, 300]));
    }
    for (const scale of [1e-150, 1e150]) {
      it(`${kind} × ${scale}`, (test) => checkSizes(test, kind, 'float64', scale, SIZES));
    }
  }
});
