// The other libraries, each of which loads only when it is asked for.
import tfjsModule from '@tensorflow/tfjs-backend-wasm/dist/tfjs-backend-wasm-simd.wasm?url';
import type { Rank } from '@tensorflow/tfjs-core';
import * as nd from 'nd4wasm';
import type { Row } from './rows.js';

export interface Work {
  row: Row;
  graph: nd.SameDiff;
  /** The input, and then the weights. */
  values: Float32Array[];
}

export interface Runner {
  run(): Float32Array | Promise<Float32Array>;
  release(): unknown;
}

export type Library = (work: Work) => Runner | Promise<Runner>;

async function tfjs(): Promise<Library> {
  const [tf, backend] = await Promise.all([
    import('@tensorflow/tfjs-core'),
    import('@tensorflow/tfjs-backend-wasm'),
  ]);
  if (!tf.findBackend('wasm')) {
    backend.setWasmPath(tfjsModule);
    tf.env().set('WASM_HAS_MULTITHREAD_SUPPORT', false);
    if (!(await tf.setBackend('wasm'))) throw new Error('its WebAssembly did not start');
  }
  return ({ row, values }) => {
    const tensor = (i: number) => tf.tensor<Rank.R4>(values[i]!, row.shapes[i] as never);
    const weights = values.slice(1).map((_, i) => tensor(i + 1));
    return {
      run() {
        // Returned from tidy, the numbers would each be searched for tensors.
        const y = tf.tidy(() => row.tfjs(tf, tensor(0), ...weights));
        const result = y.dataSync<'float32'>();
        y.dispose();
        return result;
      },
      release: () => tf.dispose(weights),
    };
  };
}

async function onnxruntime(): Promise<Library> {
  const ort = await import('onnxruntime-web/wasm');
  ort.env.wasm.numThreads = 1;
  return async ({ row, graph, values }) => {
    const session = await ort.InferenceSession.create(await nd.exportOnnx(graph));
    return {
      run: async () =>
        (await session.run({ x: new ort.Tensor(values[0]!, row.shapes[0]) })).y!
          .data as Float32Array,
      release: () => session.release(),
    };
  };
}

export const PEERS = { 'TensorFlow.js': tfjs, 'onnxruntime-web': onnxruntime };
export type Peer = keyof typeof PEERS;
