import * as nd from 'nd4wasm';

const MOST_CELLS_ACROSS = 200;

export interface HeatMap {
  side: number;
  values: Float64Array;
}

/** A cell of a large matrix's map stands for a block, and has its element of greatest magnitude. */
function heatMapOf(matrix: nd.NDArray): HeatMap {
  const n = matrix.shape[0]!;
  const block = Math.ceil(n / MOST_CELLS_ACROSS);
  const side = Math.ceil(n / block);
  const blocks = nd.pad(matrix, [0, side * block - n]).reshape([side, block, side, block]);
  const [high, low] = [nd.max(blocks, [1, 3]), nd.min(blocks, [1, 3])];
  return { side, values: nd.where(high.add(low).less(0), low, high).astype('float64').data() };
}

/** With each row, and then each column, scaled to a largest magnitude of 1, so that units cannot hide a rank. */
const equilibrated = (matrix: nd.NDArray): nd.NDArray =>
  [1, 0].reduce((x, axis) => {
    const largest = nd.max(nd.abs(x), axis, { keepdims: true });
    return x.divide(nd.where(largest, largest, 1));
  }, matrix);

/** Every digit, in the form that a spreadsheet takes. */
const textOf = (matrix: nd.NDArray): string =>
  matrix
    .astype('float64')
    .toArray(2)
    .map((row) => row.join('\t'))
    .join('\n');

export const factor = (values: number[][]) =>
  nd.scope(() => {
    const A = nd.array(values, { dtype: 'float64' });
    const [P, L, U] = nd.linalg.luUnpack(...nd.linalg.lu(A, { allowSingular: true }));
    if (!nd.all(nd.isfinite(U)))
      throw new Error('The factors overflow float64: scale the matrix down.');
    const [sign, logarithm] = nd.linalg.slogdet(A);
    // Scaled, so that the squares in a norm neither overflow nor vanish.
    const largest = Number(nd.max(nd.abs(A)).item());
    const normOf = (x: nd.NDArray) => Number(nd.linalg.norm(x.divide(largest)).item());
    return {
      maps: { A: heatMapOf(A), P: heatMapOf(P), L: heatMapOf(L), U: heatMapOf(U) },
      sign: Number(sign.item()),
      log10: Number(logarithm.item()) / Math.LN10,
      residual: largest && normOf(P.matmul(L).matmul(U).subtract(A)) / normOf(A),
      rank: nd.linalg.matrixRank(equilibrated(A)).item(),
      size: values.length,
      condition: Number(nd.linalg.cond(A).item()),
      texts: { P: textOf(P), L: textOf(L), U: textOf(U) },
    };
  });
