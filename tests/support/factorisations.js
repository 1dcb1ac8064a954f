// Hard matrices, and LAPACK's measures of a factorisation, in plain JavaScript.
import assert from 'node:assert/strict';
import * as nd from './nd.js';

export const EPSILON = { float32: 2 ** -23, float64: 2 ** -52 };

/** LAPACK's tests pass a ratio below this. */
const WORST_RATIO = 30;

export const matrixOf = (m, n, element) =>
  Array.from({ length: m }, (_, i) => Array.from({ length: n }, (_, j) => element(i, j)));

export const transposed = (rows, width) => matrixOf(width, rows.length, (i, j) => rows[j][i]);

function dot(x, y) {
  let sum = 0;
  for (let i = 0; i < x.length; i++) sum += x[i] * y[i];
  return sum;
}

/** A·Bᵀ. */
export function timesTransposed(a, b) {
  const [left, right] = [a, b].map((rows) => rows.map((row) => Float64Array.from(row)));
  return left.map((x) => right.map((y) => dot(x, y)));
}

/** Reflects each row in one random plane. */
function reflected(rows, normal) {
  const [[square], ...products] = timesTransposed([normal, ...rows], [normal]);
  return rows.map((row, i) => row.map((x, j) => x - (2 * products[i][0] * normal[j]) / square));
}

/** A dense matrix with these singular values; if it is square, they are its eigenvalues. */
export function withSpectrum(chance, m, n, value) {
  const direction = (length) => Array.from({ length }, () => chance.next() - 0.5);
  let rows = matrixOf(m, n, (i, j) => (i === j ? value(i / Math.min(m, n), i) : 0));
  for (let round = 0; round < 3; round++) {
    const right = direction(n);
    const left = m === n ? right : direction(m);
    rows = transposed(reflected(transposed(reflected(rows, right), n), left), m);
  }
  return rows;
}

const elementwise = (element) => (chance, m, n) =>
  matrixOf(m, n, (i, j) => element({ i, j, m, n, random: chance.next() - 0.5 }));
const banded = (element) => elementwise((at) => (Math.abs(at.i - at.j) <= 1 ? element(at) : 0));
const bidiagonal = (element) => banded((at) => (at.j >= at.i ? element(at) : 0));
const spectral = (value) => (chance, m, n) => withSpectrum(chance, m, n, value);

/** Makers of m×n matrices, by name. */
export const MATRICES = {
  random: elementwise(({ random }) => random),
  zeros: elementwise(() => 0),
  ones: elementwise(() => 1),
  'blocks of ones': elementwise(({ i, j }) => Number(Math.floor(i / 5) === Math.floor(j / 5))),
  sparse: elementwise(({ random }) => Number(random > 0.45)),
  Hilbert: elementwise(({ i, j }) => 1 / (i + j + 1)),
  'graded rows': elementwise(({ i, m, random }) => random * 10 ** ((-300 * i) / m)),
  'graded upwards': elementwise(({ i, j, m, n, random }) => random * 1e15 ** (i / m + j / n - 2)),
  'bidiagonal ones': bidiagonal(() => 1),
  'wild bidiagonal': bidiagonal(({ random }) => 1e30 ** random),
  'wild hollow band': banded(({ i, j, random }) => (i === j ? 0 : 1e-300 ** ((2 * random) ** 2))),
  'glued Wilkinson': banded(({ i, j }) =>
    i === j ? Math.abs((i % 11) - 5) : Math.max(i, j) % 11 === 0 ? 1e-9 : 1,
  ),
  'rank-deficient': spectral((place) => (place < 0.4 ? 1 - place : 0)),
  repeated: spectral((_, i) => (i % 3) - 1),
  clustered: spectral((_, i) => 1 + (i % 7) * 1e-15),
  geometric: spectral((place) => 1e-20 ** place),
};

const rowSumNorm = (rows) =>
  Math.max(0, ...rows.map((row) => row.reduce((sum, x) => sum + Math.abs(x), 0)));

function assertRatio(got, wanted, size, dtype, what) {
  const error = rowSumNorm(got.map((row, i) => row.map((x, j) => x - wanted[i][j])));
  const ratio = error === 0 ? 0 : error / rowSumNorm(wanted) / size / EPSILON[dtype];
  assert.ok(ratio < WORST_RATIO, `the ${what} ratio is ${ratio}`);
}

const flipped = (x) => transposed(x.toArray(), x.shape[1]);

function assertOrthonormal(vectors, length, dtype) {
  const identity = matrixOf(vectors.length, vectors.length, (i, j) => Number(i === j));
  assertRatio(timesTransposed(vectors, vectors), identity, length, dtype, 'orthogonality');
}

/** That a is left·diag(values)·rightᵀ. */
function assertProduct(a, left, values, right) {
  const scaled = left.map((row) => values.map((value, j) => row[j] * value));
  const size = Math.max(...a.shape);
  assertRatio(timesTransposed(scaled, right), a.toArray(), size, a.dtype, 'residual');
}

const assertAscending = (values) =>
  assert.ok(
    values.every((x, i) => i === 0 || values[i - 1] <= x),
    'the values are out of order',
  );

export function checkQr(a, complete, [q, r] = nd.linalg.qr(a, complete ? 'complete' : 'reduced')) {
  const [m, n] = a.shape;
  const inner = complete ? m : Math.min(m, n);
  assert.deepEqual([q.shape, r.shape].flat(), [m, inner, inner, n]);
  assert.ok(r.toArray().every((row, i) => row.slice(0, i).every((x) => x === 0)));
  assertOrthonormal(flipped(q), m, a.dtype);
  assertProduct(a, q.toArray(), Array(inner).fill(1), flipped(r));
}

export function checkSvd(a, full, [u, s, vh] = nd.linalg.svd(a, full)) {
  const [m, n] = a.shape;
  const k = Math.min(m, n);
  assert.deepEqual([u.shape, s.shape, vh.shape].flat(), [m, full ? m : k, k, full ? n : k, n]);
  assertAscending([0, ...s.toArray().reverse()]);
  assertOrthonormal(flipped(u), m, a.dtype);
  assertOrthonormal(vh.toArray(), n, a.dtype);
  assertProduct(a, u.toArray(), s.toArray(), flipped(vh));
}

export function checkEigh(a, [w, v] = nd.linalg.eigh(a)) {
  assertAscending(w.toArray());
  assertOrthonormal(flipped(v), a.shape[0], a.dtype);
  assertProduct(a, v.toArray(), w.toArray(), v.toArray());
}
