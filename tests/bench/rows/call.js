import assert from 'node:assert/strict';
import * as nd from '../../support/nd.js';
import { inNumpyTs, inTfjs, np, ours, tf } from '../peers.js';

function prepare() {
  const values = Float32Array.of(1, 2, 3, 4);
  const [x, tensor, inNumpy] = [nd.array(values), tf.tensor1d(values), np.array(values, 'float32')];
  return {
    check: (sums) => assert.deepEqual([...sums], [2, 4, 6, 8]),
    contestants: {
      nd4wasm: ours(() => nd.add(x, x)),
      'numpy-ts': inNumpyTs(() => np.add(inNumpy, inNumpy)),
      'tfjs wasm': inTfjs(() => tf.add(tensor, tensor)),
    },
  };
}

export const rows = [{ name: 'add of 4 elements, with its dispose', floor: 1.3, goal: 4, prepare }];
