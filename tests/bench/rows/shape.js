import assert from 'node:assert/strict';
import * as nd from '../../support/nd.js';
import { Chance } from '../../support/random-arrays.js';
import { inNumpyTs, inTfjs, np, ours, tf } from '../peers.js';

const SIDE = 1000;
const chance = new Chance(1);
const order = Int32Array.from(chance.permutation(SIDE));

/**
 * A row over one square float32 matrix that counts from 0. `valueAt(i, j)` is the expected result,
 * of `shape`, and the last three each take the matrix of their own library.
 */
function matrixRow(name, [floor, goal], shape, valueAt, inOurs, inNumpy, inTensorFlow) {
  function prepare() {
    const values = Float32Array.from({ length: SIDE * SIDE }, (_, i) => i);
    const expected = Float32Array.from({ length: shape[0] * shape[1] }, (_, i) =>
      valueAt(Math.floor(i / shape[1]), i % shape[1]),
    );
    const array = nd.array(values, { shape: [SIDE, SIDE] });
    const numpy = np.array(values, 'float32').reshape(SIDE, SIDE);
    const tensor = tf.tensor2d(values, [SIDE, SIDE]);
    return {
      check: (result) => assert.deepEqual(Float32Array.from(result), expected),
      contestants: {
        nd4wasm: ours(() => inOurs(array)),
        'numpy-ts': inNumpyTs(() => inNumpy(numpy)),
        'tfjs wasm': inTfjs(() => inTensorFlow(tensor)),
      },
    };
  }
  return { name: `${name}, 1000 × 1000 float32`, floor, goal, prepare };
}

const at = (i, j) => i * SIDE + j;
const isInside = (i) => i >= 0 && i < SIDE;
const BORDER = [
  [2, 2],
  [2, 2],
];
// Every library moves these with the engine's memmove.
const AT_MEMORY_SPEED = [1.1, 1.4];

/** Disposes of the transposed view once it has been copied. */
function copyOf(view) {
  const copy = view.copy();
  view.dispose();
  return copy;
}

export const rows = [
  matrixRow(
    'transposed copy',
    [1, 2],
    [SIDE, SIDE],
    (i, j) => at(j, i),
    (x) => copyOf(x.T),
    (x) => copyOf(x.transpose()),
    (x) => tf.transpose(x),
  ),
  matrixRow(
    'concat side by side',
    AT_MEMORY_SPEED,
    [SIDE, 2 * SIDE],
    (i, j) => at(i, j % SIDE),
    (x) => nd.concat([x, x], 1),
    (x) => np.concatenate([x, x], 1),
    (x) => tf.concat([x, x], 1),
  ),
  matrixRow(
    'take of rows',
    [0.8, 1],
    [SIDE, SIDE],
    (i, j) => at(order[i], j),
    (x) => x.take(order, 0),
    (x) => np.take(x, Array.from(order), 0),
    (x) => tf.gather(x, order),
  ),
  matrixRow(
    'pad',
    AT_MEMORY_SPEED,
    [SIDE + 4, SIDE + 4],
    (i, j) => (isInside(i - 2) && isInside(j - 2) ? at(i - 2, j - 2) : 0),
    (x) => nd.pad(x, 2),
    (x) => np.pad(x, 2),
    (x) => tf.pad(x, BORDER),
  ),
  matrixRow(
    'tile side by side',
    AT_MEMORY_SPEED,
    [SIDE, 2 * SIDE],
    (i, j) => at(i, j % SIDE),
    (x) => x.tile(2),
    (x) => np.tile(x, [1, 2]),
    (x) => tf.tile(x, [1, 2]),
  ),
];
