import assert from 'node:assert/strict';
import * as nd from '../../support/nd.js';
import { inNumpyTs, inTfjs, np, ours, tf } from '../peers.js';

const COUNT = 1e6;

function isStandard(samples) {
  assert.equal(samples.length, COUNT);
  const mean = (f) => samples.reduce((sum, x) => sum + f(x), 0) / COUNT;
  assert.ok(Math.abs(mean((x) => x)) < 0.006, 'the mean is off');
  assert.ok(Math.abs(mean((x) => x * x) - 1) < 0.01, 'the variance is off');
}

// numpy-ts draws only float64, with either of NumPy's two generators.
function normals() {
  const generator = np.random.default_rng(1);
  return {
    check: isStandard,
    contestants: {
      nd4wasm: ours(() => nd.random.normal([COUNT])),
      'numpy-ts': inNumpyTs(() => generator.standard_normal(COUNT)),
      'numpy-ts randn': inNumpyTs(() => np.random.randn(COUNT)),
      'tfjs wasm': inTfjs(() => tf.randomNormal([COUNT])),
    },
  };
}

export const rows = [{ name: '1e6 float32 normals', floor: 2, goal: 5, prepare: normals }];
