import * as ort from 'onnxruntime-web';

export async function firstResult(model, data, shape) {
  ort.env.wasm.numThreads = 1;
  const session = await ort.InferenceSession.create(model);
  return (await session.run({ x: new ort.Tensor('float32', data, shape) })).y.data;
}
