import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertClose, assertFails, assertSameArray, FLOAT_DTYPES } from '../support/assertions.js';
import * as nd from '../support/nd.js';

const { cholesky, choleskySolve, eigh, eigvalsh, inv, lu, qr, triangularSolve } = nd.linalg;

const random = (...shape) =>
  nd.random.normal(shape, 0, 1, { rng: new nd.Generator(5) }).astype('float64');
const gram = (n) => random(2 * n, n).T.matmul(random(2 * n, n));
const SYMMETRIC = [
  [(a, options) => eigh(a, options)[0], { uplo: 'L' }],
  [eigvalsh, { uplo: 'L' }],
  [cholesky, { upper: false }],
];
const TRIANGULAR = [
  [(a, options) => triangularSolve(a, nd.ones([a.shape.at(-1)]), options), { lower: true }],
  [(a, options) => choleskySolve(a, nd.ones([a.shape.at(-1)]), options), { upper: false }],
];

describe('with no triangle named', () => {
  it('a solver refuses a matrix that is not lower triangular', () => {
    for (const [solve, lower] of TRIANGULAR) {
      const nearlyDiagonal = qr(random(1e5, 3))[1].multiply(nd.eye(3).multiply(100).add(1));
      for (const a of [qr(random(9, 9))[1], cholesky(gram(9)).T, gram(9), nearlyDiagonal]) {
        assertFails(() => solve(a, {}), 'argument', /the matrix is not lower triangular.*pass \{/);
        assertSameArray(solve(a, lower), solve(nd.tril(a), {}));
      }
    }
  });

  it('the others refuse a matrix that is not symmetric', () => {
    for (const [f, lower] of SYMMETRIC) {
      for (const dtype of [...FLOAT_DTYPES, 'int32']) {
        for (const rows of [
          [
            [9, 10],
            [1, 8],
          ],
          [
            [9, 1],
            [0, 8],
          ],
        ]) {
          const a = nd.array(rows, { dtype });
          assertFails(() => f(a, {}), 'argument', /not symmetric: element \[0, 1\]/);
          assertSameArray(f(a, lower), f(nd.tril(a), {}));
        }
      }
    }
  });

  it('the error finds one element of a batch, in any view', () => {
    const batch = nd.stack([gram(11), gram(11), gram(11)]);
    batch.slice(2, 3, 9).assign(500);
    for (const view of [
      batch,
      nd.matrixTranspose(batch),
      nd.repeat(batch, 2, 2).slice('...', '::2'),
    ]) {
      assertFails(() => eigvalsh(view), 'argument', /matrix \[2\] of the batch .* \[3, 9\]/);
    }
  });

  it('rounding is let through', () => {
    for (const dtype of FLOAT_DTYPES) {
      const a = inv(gram(30).astype(dtype)).astype(dtype);
      for (const [f, lower] of SYMMETRIC) assertSameArray(f(a, {}), f(a, lower));
      const factor = inv(cholesky(gram(30)).astype(dtype));
      for (const [f, lower] of TRIANGULAR) assertSameArray(f(factor, {}), f(factor, lower));
    }
  });

  it('finite differences are let through', () => {
    for (const [functions, a] of [
      [SYMMETRIC, gram(3)],
      [TRIANGULAR, cholesky(gram(3))],
    ]) {
      for (const [f] of functions) {
        for (const at of [a, nd.diag([1, 2, 3])]) {
          assert.ok(nd.checkGradient((x) => nd.square(f(x, {})).sum(), at).ok);
        }
      }
    }
  });

  it("a unit diagonal reads L from lu's packed factors, but not from an upper triangle", () => {
    const [packed] = lu(random(4, 4));
    const solve = (a) => triangularSolve(a, [1, 2, 3, 4], { unitDiagonal: true });
    assertClose(solve(packed), solve(nd.tril(packed)), {});
    assertFails(() => solve(nd.triu(packed)), 'argument', /not lower triangular/);
  });

  it('a graph refuses when it runs', () => {
    const sd = new nd.SameDiff();
    const w = eigvalsh(sd.placeholder('a', { shape: [null, null] }));
    assertFails(
      () =>
        w.value({
          a: nd.array([
            [-1, 10],
            [1, -2],
          ]),
        }),
      'argument',
      /not symmetric/,
    );
    sd.dispose();
  });
});
