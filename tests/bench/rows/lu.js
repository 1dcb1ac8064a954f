import assert from 'node:assert/strict';
import { LuDecomposition } from 'ml-matrix';
import * as nd from '../../support/nd.js';
import { forJax, forMlMatrix, forNumpyTs, randomArray } from '../linear-algebra.js';
import { jax, np } from '../peers.js';

/** The sum of log |det| over a batch, from the diagonals of its factors. */
function logDeterminant(factors, n) {
  let sum = 0;
  for (let row = 0; row * n < factors.length; row++) {
    sum += Math.log(Math.abs(factors[row * n + (row % n)]));
  }
  return sum;
}

const disposeAll = (arrays) => arrays.forEach((x) => x.dispose());

function prepareLu(shape) {
  const n = shape.at(-1);
  const a = randomArray(shape);
  const [inJax, inNumpy, matrices] = [forJax(a), forNumpyTs(a), forMlMatrix(a)];
  const sumOf = (numbers) => numbers.reduce((sum, x) => sum + x, 0);
  const expected = sumOf(
    matrices.map((m) => logDeterminant(new LuDecomposition(m).LU.to1DArray(), n)),
  );
  return {
    check: (got) => assert.ok(Math.abs(got / expected - 1) < 1e-10, `${got} is not ${expected}`),
    contestants: {
      nd4wasm: {
        run: () => nd.linalg.lu(a),
        read: ([factors]) => logDeterminant(factors.data(), n),
        free: disposeAll,
      },
      'numpy-ts': {
        run: () => np.linalg.slogdet(inNumpy).logabsdet,
        read: (logs) => (typeof logs === 'number' ? logs : sumOf(logs.data)),
      },
      'jax-js': {
        run() {
          const [factors, ...indices] = jax.lax.linalg.lu(inJax.ref);
          disposeAll(indices);
          return factors.dataSync(); // it computes only when asked for data
        },
        read: (factors) => logDeterminant(factors, n),
      },
      'ml-matrix': {
        run: () => matrices.map((m) => new LuDecomposition(m)),
        read: (all) => sumOf(all.map(({ LU }) => logDeterminant(LU.to1DArray(), n))),
      },
    },
  };
}

export const rows = [
  { name: 'LU float64, n = 1024', floor: 2.2, goal: 4, prepare: () => prepareLu([1024, 1024]) },
  { name: 'LU of 10,000 4×4 float64', floor: 3, goal: 10, prepare: () => prepareLu([1e4, 4, 4]) },
];
