import assert from 'node:assert/strict';
import * as nd from '../../support/nd.js';
import { Chance } from '../../support/random-arrays.js';
import { inTfjs, ours, tf } from '../peers.js';

const [COUNT, DEPTH] = [10_000, 100];

function prepare() {
  const chance = new Chance(1);
  const labels = Int32Array.from({ length: COUNT }, () => chance.integer(0, DEPTH - 1));
  const expected = new Float32Array(COUNT * DEPTH);
  labels.forEach((label, i) => (expected[i * DEPTH + label] = 1));
  const [indices, tensor] = [nd.array(labels), tf.tensor1d(labels, 'int32')];
  return {
    check: (hot) => assert.deepEqual(Float32Array.from(hot), expected),
    contestants: {
      nd4wasm: ours(() => nd.oneHot(indices, DEPTH, { dtype: 'int32' })),
      // Its wasm kernel writes int32, whatever dtype is asked for.
      'tfjs wasm': inTfjs(() => tf.oneHot(tensor, DEPTH)),
    },
  };
}

export const rows = [{ name: 'one-hot, 10,000 × 100', floor: 1.1, goal: 1.4, prepare }];
