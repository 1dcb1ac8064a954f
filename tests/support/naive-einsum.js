import { numbersOf } from './assertions.js';
import * as nd from './nd.js';
import { sizeOf } from './random-arrays.js';

/**
 * einsum by its definition, for an explicit equation without an ellipsis. An axis of size 1
 * broadcasts. Sums are float64, and converted to `dtype` at the end.
 */
export function naiveEinsum(equation, operands, dtype = operands[0].dtype) {
  const [terms, output] = equation.split('->').map((side) => side.split(',').map((t) => [...t]));
  const sizes = {};
  terms.forEach((term, i) =>
    term.forEach((label, axis) => {
      if ((sizes[label] ?? 1) === 1) sizes[label] = operands[i].shape[axis];
    }),
  );
  const shape = output[0].map((label) => sizes[label]);
  const inputs = operands.map((x) => ({ shape: x.shape, values: numbersOf(x) }));
  const sums = Array(sizeOf(shape)).fill(0);
  const at = {};
  const position = (labels, lengths) =>
    labels.reduce((flat, label, axis) => flat * lengths[axis] + (at[label] % lengths[axis]), 0);
  (function visit([label, ...rest]) {
    if (label) {
      for (at[label] = 0; at[label] < sizes[label]; at[label]++) visit(rest);
      return;
    }
    const factors = inputs.map((x, i) => x.values[position(terms[i], x.shape)]);
    sums[position(output[0], shape)] += factors.reduce((a, b) => a * b);
  })(Object.keys(sizes));
  const result = nd.array(sums, { shape });
  return (dtype.includes('int') ? result.astype('int64') : result).astype(dtype);
}

/** x with -0 as 0, since the order of a sum decides which it gives. */
export const withPlainZeros = (x) => (x.dtype.includes('float') ? x.add(0) : x);
