import assert from 'node:assert/strict';
import { assertClose } from '../../support/assertions.js';
import * as nd from '../../support/nd.js';
import { Chance, sizeOf } from '../../support/random-arrays.js';
import { groupsAlong } from '../../support/reductions.js';
import { inNumpyTs, inTfjs, np, ours, tf } from '../peers.js';

function inputs(shape) {
  const chance = new Chance(3);
  const values = Float32Array.from({ length: sizeOf(shape) }, () => chance.next() - 0.25);
  return {
    values,
    x: nd.array(values, { shape }),
    array: np.array(Array.from(values), 'float32').reshape(...shape),
    tensor: tf.tensor(values, shape),
  };
}

const sumAlongFirstAxis = (shape) => () => {
  const { x, array, tensor } = inputs(shape);
  const expected = groupsAlong(x, [0]).map((values) => values.reduce((a, b) => a + b));
  const axis = shape.length > 1 ? 0 : undefined;
  return {
    check: (sums) => assertClose(Array.from(sums), expected, { rtol: 1e-3 }),
    contestants: {
      nd4wasm: ours(() => nd.sum(x, axis)),
      'numpy-ts': inNumpyTs(() => np.sum(array, axis)),
      'tfjs wasm': inTfjs(() => tf.sum(tensor, axis)),
    },
  };
};

function sortMillion() {
  const { values, x, array, tensor } = inputs([1e6]);
  const expected = values.toSorted();
  // tfjs has no sort but its topk, which descends.
  const descending = () => tf.tidy(() => tf.topk(tensor, values.length).values);
  return {
    check: (sorted) => assert.deepEqual(Float32Array.from(sorted), expected),
    contestants: {
      nd4wasm: ours(() => nd.sort(x)),
      'numpy-ts': inNumpyTs(() => np.sort(array)),
      'tfjs wasm': { ...inTfjs(descending), read: (y) => y.dataSync().toReversed() },
    },
  };
}

export const rows = [
  { name: 'sum, 1e6 float32', floor: 0.9, goal: 1.2, prepare: sumAlongFirstAxis([1e6]) },
  { name: 'column sum, 1000 × 1000', floor: 1, goal: 2, prepare: sumAlongFirstAxis([1000, 1000]) },
  { name: 'sort, 1e6 float32', floor: 1, goal: 2, prepare: sortMillion },
];
