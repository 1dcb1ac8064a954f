// onnxruntime-web, held to one thread, running models of a single node.
import * as ort from 'onnxruntime-web';
import { singleNodeModel } from './onnx-node.js';

ort.env.wasm.numThreads = 1;

/** A contestant that applies an ONNX op to copies of our arrays, and gives their dtype. */
export async function inOnnxRuntime(op, arrays) {
  const model = singleNodeModel(op, arrays[0].dtype, arrays.length);
  const session = await ort.InferenceSession.create(model);
  // Loading it defines this global, which jax-js takes to mean that it has threads.
  delete globalThis.Worker;
  const feeds = Object.fromEntries(
    arrays.map((x, i) => [`x${i}`, new ort.Tensor(x.dtype, x.data(), x.shape)]),
  );
  return { isAsync: true, run: () => session.run(feeds), read: ({ y }) => y.data };
}
