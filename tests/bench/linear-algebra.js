// Inputs for the linear algebra rows, in each library's form.
import { Matrix } from 'ml-matrix';
import * as nd from '../support/nd.js';
import { Chance, sizeOf } from '../support/random-arrays.js';
import { jax, np } from './peers.js';

export function randomArray(shape, dtype = 'float64', seed = 1) {
  const chance = new Chance(seed);
  const values = Float64Array.from({ length: sizeOf(shape) }, () => chance.next() - 0.5);
  return nd.array(values, { shape, dtype });
}

export const forJax = (x) =>
  jax.numpy.array(x.data(), { shape: x.shape, dtype: jax.numpy[x.dtype] });

export const forNumpyTs = (x) => np.array(x.data(), x.dtype).reshape(...x.shape);

/** A list, with a Matrix for each of the batch. A vector is a column. */
export function forMlMatrix(x) {
  const [rows, columns = 1] = x.shape.slice(-2);
  const [values, area] = [x.data(), rows * columns];
  return Array.from({ length: values.length / area }, (_, i) =>
    Matrix.from1DArray(rows, columns, values.subarray(i * area, (i + 1) * area)),
  );
}

/** jax-js computes only when asked for data, and consumes arguments that are not a `ref`. */
export function inJax(op, arrays) {
  const held = arrays.map(forJax);
  return { run: () => op(...held.map((x) => x.ref)).dataSync() };
}

/** `op` takes one matrix of each argument. */
export function inMlMatrix(op, arrays) {
  const held = arrays.map(forMlMatrix);
  return {
    run: () => held[0].map((_, i) => op(...held.map((matrices) => matrices[i]))),
    read: (results) => results.flatMap((matrix) => matrix.to1DArray()),
  };
}
