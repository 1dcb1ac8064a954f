import { forNumpyTs, inJax, inMlMatrix, randomArray } from '../linear-algebra.js';
import { nearTo } from '../near.js';
import { inOnnxRuntime } from '../onnx-runtime.js';
import { inNumpyTs, inTfjs, jax, np, ours, tf } from '../peers.js';

async function prepare(dtype, aShape, bShape) {
  const [a, b] = [randomArray(aShape, dtype, 1), randomArray(bShape, dtype, 2)];
  const [numpyA, numpyB] = [a, b].map(forNumpyTs);
  const contestants = {
    nd4wasm: ours(() => a.matmul(b)),
    'numpy-ts': inNumpyTs(() => np.matmul(numpyA, numpyB)),
    'jax-js': inJax(jax.numpy.matmul, [a, b]),
    'onnxruntime-web': await inOnnxRuntime('MatMul', [a, b]),
  };
  // Here jax-js is some 25 times slower than the best peer, and takes most of the row's time.
  if (dtype === 'float64' && bShape[1] >= 1024) delete contestants['jax-js'];
  // tfjs has only float32, and ml-matrix only float64.
  if (dtype === 'float32') {
    const [left, right] = [a, b].map((x) => tf.tensor(x.data(), [x.shape[0], x.shape[1] ?? 1]));
    contestants['tfjs wasm'] = inTfjs(() => tf.matMul(left, right));
  } else {
    contestants['ml-matrix'] = inMlMatrix((x, y) => x.mmul(y), [a, b]);
  }
  return { check: nearTo(a.matmul(b).data(), dtype === 'float32' ? 1e-4 : 1e-12), contestants };
}

const square = (dtype, n, floor, goal) => ({
  name: `matmul ${dtype}, n = ${n}`,
  floor,
  goal,
  prepare: () => prepare(dtype, [n, n], [n, n]),
});

export const rows = [
  square('float32', 1024, 1.1, 2),
  square('float64', 1024, 1.5, 3),
  ...['float32', 'float64'].flatMap((dtype) => [
    square(dtype, 256, 1, 1.5),
    square(dtype, 64, 1, 1.5),
    {
      name: `Matrix × vector ${dtype}, n = 2048`,
      floor: 1,
      goal: 1.5,
      prepare: () => prepare(dtype, [2048, 2048], [2048]),
    },
  ]),
];
