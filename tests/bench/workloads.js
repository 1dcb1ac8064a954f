// Work that both libraries can do at any thread count. Each loader gives a contestant.
import { randomLcg } from 'd3-random';
import { readModel } from './host.js';
import { singleNodeModel } from './onnx-node.js';

const TOKENS = 128;

function noise(dtype, shape, seed = 1) {
  const random = randomLcg(seed);
  const length = shape.reduce((a, b) => a * b);
  const Type = dtype === 'float32' ? Float32Array : Float64Array;
  return { dtype, shape, data: Type.from({ length }, () => random() - 0.5) };
}

const tokens = (at) => ({
  dtype: 'int64',
  shape: [1, TOKENS],
  data: BigInt64Array.from({ length: TOKENS }, (_, i) => BigInt(at(i))),
});

const sentence = () => ({
  input_ids: tokens((i) => 2000 + 37 * i),
  attention_mask: tokens(() => 1),
  token_type_ids: tokens(() => 0),
});

/** Each gives { model, feeds }, or { eager, feeds } for work that only we do. */
export const WORKLOADS = {
  matmul: () => ({
    model: singleNodeModel('MatMul', 'float32', 2),
    feeds: { x0: noise('float32', [1024, 1024]), x1: noise('float32', [1024, 1024], 2) },
  }),
  lu: () => ({
    eager: (nd, { a }) => nd.scope(() => nd.linalg.lu(a)[0]),
    feeds: { a: noise('float64', [1024, 1024]) },
  }),
  mobilenet: async () => ({
    model: await readModel('mobilenet.onnx'),
    feeds: { x: noise('float32', [1, 3, 224, 224]) },
  }),
  minilm: async () => ({ model: await readModel('minilm.onnx'), feeds: sentence() }),
  quantized: async () => ({ model: await readModel('quantized.onnx'), feeds: sentence() }),
};

const mapValues = (object, map) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, map(value)]));

export const LOADERS = {
  async nd4wasm({ model, eager, feeds }, threads) {
    const nd = await import('nd4wasm');
    await nd.init({ threads });
    if (nd.runtime().threadsReason) throw new Error(nd.runtime().threadsReason);
    const arrays = mapValues(feeds, ({ data, shape }) => nd.array(data, { shape }));
    const sd = model && (await nd.importOnnx(model));
    const name = sd?.outputs[0].name;
    return {
      run: () => (sd ? sd.output(arrays, [name])[name] : eager(nd, arrays)),
      read: (y) => y.data(),
      free: (y) => y.dispose(),
    };
  },

  async 'onnxruntime-web'({ model, feeds }, threads) {
    const ort = await import('onnxruntime-web');
    ort.env.wasm.numThreads = threads;
    const session = await ort.InferenceSession.create(model);
    const tensors = mapValues(
      feeds,
      ({ dtype, data, shape }) => new ort.Tensor(dtype, data, shape),
    );
    return {
      isAsync: true,
      run: () => session.run(tensors),
      read: (y) => y[session.outputNames[0]].data,
    };
  },
};
