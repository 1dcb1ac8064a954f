// Runs what exportOnnx writes on onnxruntime-web.
import * as ort from 'onnxruntime-web';
import * as nd from './nd.js';

ort.env.wasm.numThreads = 1;

const mapValues = (object, map) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, map(value)]));

const tensorOf = (x) =>
  new ort.Tensor(
    x.dtype,
    x.dtype === 'float16' ? new Uint16Array(x.bytes().buffer) : x.data(),
    x.shape,
  );

const arrayOf = ({ type, dims, data }) =>
  nd.fromBytes(new Uint8Array(data.buffer, data.byteOffset, data.byteLength), {
    dtype: type,
    shape: dims,
  });

/** The model's outputs for each of the feeds. */
export async function runExported(model, ...feeds) {
  const session = await ort.InferenceSession.create(model, { logSeverityLevel: 4 });
  const results = [];
  try {
    for (const arrays of feeds) results.push(await session.run(mapValues(arrays, tensorOf)));
  } finally {
    await session.release();
  }
  return results.map((tensors) => mapValues(tensors, arrayOf));
}
