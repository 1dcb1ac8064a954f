import * as nd from 'nd4wasm';
import type { Progress } from '../shared/activity.js';
import { plainSolve } from './plain-solve.js';

const WARM_UP = { size: 300, runs: 4 };

/** Both start and end with JavaScript's arrays, so the copies count against nd4wasm. */
const SOLVERS: Record<string, typeof plainSolve> = {
  nd4wasm: (a, b) =>
    nd.scope(() => {
      const matrix = nd.array(a, { shape: [b.length, b.length] });
      return nd.linalg.solve(matrix, b).data();
    }),
  'Plain JavaScript': plainSolve,
};

const randomValues = (count: number) =>
  nd.scope(() => nd.random.uniform([count], -1, 1, { dtype: 'float64' }).data() as Float64Array);

/** ‖a·x − b‖ / (‖a‖·‖x‖) */
const residualOf = (a: Float64Array, x: Float64Array, b: Float64Array) =>
  nd.scope(() => {
    const normOf = (v: nd.Operand) => Number(nd.linalg.norm(v).item());
    const matrix = nd.array(a, { shape: [b.length, b.length] });
    return normOf(matrix.matmul(x).subtract(b)) / (normOf(matrix) * normOf(x));
  });

export function race(n: number, report: (progress: Progress) => void) {
  const [a, b] = [randomValues(n * n), randomValues(n)];
  return Object.entries(SOLVERS).map(([name, solve]) => {
    const text = `Solving with ${name}`;
    report({ text });
    for (let run = 0; run < WARM_UP.runs; run++) {
      solve(randomValues(WARM_UP.size ** 2), randomValues(WARM_UP.size));
    }
    const start = performance.now();
    const x = solve(a, b, (fraction) => report({ text, fraction }));
    const ms = performance.now() - start;
    return { name, ms, gflops: ((2 / 3) * n ** 3) / ms / 1e6, residual: residualOf(a, x, b) };
  });
}
