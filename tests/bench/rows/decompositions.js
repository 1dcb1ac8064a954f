import assert from 'node:assert/strict';
import { EVD, Matrix, QR, SVD } from 'ml-matrix';
import { MATRICES, matrixOf } from '../../support/factorisations.js';
import * as nd from '../../support/nd.js';
import { Chance } from '../../support/random-arrays.js';
import { jax, np } from '../peers.js';

const N = 256;

const logProduct = (values) => values.reduce((sum, x) => sum + Math.log(Math.abs(x)), 0);
const diagonalOf = (values) => values.filter((_, i) => i % (N + 1) === 0);

/** jax-js computes only when asked for data. */
const inJax = (op, a, read) => ({ run: () => op(a.ref).map((x) => x.dataSync()), read });

/**
 * Every contestant computes all the factors, and reads off values whose product is ±det.
 * `contestantsFor` takes the matrix as each library holds it.
 */
function row(name, contestantsFor) {
  function prepare() {
    const random = MATRICES.random(new Chance(1), N, N);
    const rows = matrixOf(N, N, (i, j) => random[i][j] + (name === 'eigh' ? random[j][i] : 0));
    const a = nd.array(rows);
    const expected = logProduct(diagonalOf(nd.linalg.lu(a)[0].data()));
    const { read, ...peers } = contestantsFor({
      numpy: np.array(rows),
      jax: jax.numpy.array(a.data(), { shape: [N, N], dtype: jax.numpy.float64 }),
      matrix: new Matrix(rows),
    });
    const free = (factors) => factors.forEach((x) => x.dispose());
    return {
      check: (values) => assert.ok(Math.abs(logProduct(values) - expected) < 1e-4),
      contestants: { nd4wasm: { run: () => nd.linalg[name](a), read, free }, ...peers },
    };
  }
  return { name: `${name} float64, n = ${N}`, floor: 1, goal: 3, prepare };
}

const inNumpyTs = (run, read) => ({
  run,
  read: (factors) => read(factors).data,
  free: (factors) => Object.values(factors).forEach((x) => x.dispose?.()),
});

// tfjs has only qr, in float32, which it builds from other ops and takes seconds over.
export const rows = [
  row('qr', (a) => ({
    read: ([, r]) => diagonalOf(r.data()),
    'numpy-ts': inNumpyTs(
      () => np.linalg.qr(a.numpy),
      ({ r }) => np.diag(r),
    ),
    'ml-matrix': {
      run() {
        const factors = new QR(a.matrix);
        return [factors.orthogonalMatrix, factors.upperTriangularMatrix];
      },
      read: ([, r]) => r.diag(),
    },
  })),
  row('svd', (a) => ({
    read: ([, s]) => s.data(),
    'numpy-ts': inNumpyTs(
      () => np.linalg.svd(a.numpy),
      ({ s }) => s,
    ),
    'jax-js': inJax(jax.numpy.linalg.svd, a.jax, ([, s]) => s),
    'ml-matrix': { run: () => new SVD(a.matrix), read: ({ diagonal }) => diagonal },
  })),
  row('eigh', (a) => ({
    read: ([w]) => w.data(),
    'numpy-ts': inNumpyTs(
      () => np.linalg.eigh(a.numpy),
      ({ w }) => w,
    ),
    'jax-js': inJax(jax.numpy.linalg.eigh, a.jax, ([w]) => w),
    'ml-matrix': {
      run: () => new EVD(a.matrix, { assumeSymmetric: true }),
      read: ({ realEigenvalues }) => realEigenvalues,
    },
  })),
];
