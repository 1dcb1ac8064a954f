// tfjs and onnxruntime-web have none of these.
import { CholeskyDecomposition, inverse, solve } from 'ml-matrix';
import * as nd from '../../support/nd.js';
import { forNumpyTs, inJax, inMlMatrix, randomArray } from '../linear-algebra.js';
import { nearTo } from '../near.js';
import { inNumpyTs, jax, np, ours } from '../peers.js';

const N = 1024;

const ML_MATRIX = {
  solve: (a, b) => solve(a, b),
  inv: (a) => inverse(a),
  cholesky: (a) => new CholeskyDecomposition(a).lowerTriangularMatrix,
};

function row(name, op, makeArguments, floor = 2, goal = 5) {
  function prepare() {
    const arrays = makeArguments();
    const inNumpy = arrays.map(forNumpyTs);
    return {
      check: nearTo(nd.linalg[op](...arrays).data(), 1e-8),
      contestants: {
        nd4wasm: ours(() => nd.linalg[op](...arrays)),
        'numpy-ts': inNumpyTs(() => np.linalg[op](...inNumpy)),
        // jax-js is left out of the large inverse, where it is the slowest by far.
        ...(!(op === 'inv' && arrays[0].ndim === 2) && {
          'jax-js': inJax(jax.numpy.linalg[op], arrays),
        }),
        'ml-matrix': inMlMatrix(ML_MATRIX[op], arrays),
      },
    };
  }
  return { name, floor, goal, prepare };
}

const positiveDefinite = (x) => x.matmul(x.T).add(nd.eye(N));

export const rows = [
  row(`solve float64, n = ${N}`, 'solve', () => [randomArray([N, N]), randomArray([N])]),
  row(`inv float64, n = ${N}`, 'inv', () => [randomArray([N, N])]),
  row(`cholesky float64, n = ${N}`, 'cholesky', () => [positiveDefinite(randomArray([N, N]))]),
  row('inv of 10,000 4×4 float64', 'inv', () => [randomArray([1e4, 4, 4])], 2, 8),
];
