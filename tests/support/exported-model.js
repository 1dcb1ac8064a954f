// Runs an exported model in onnxruntime-web, on our arrays.
import * as ort from 'onnxruntime-web';
import * as nd from './nd.js';
import { openSavedGraph, sealSavedGraph } from './saved-graph.js';

ort.env.wasm.numThreads = 1;
ort.env.logLevel = 'error';

/** float16 crosses as its bits. */
function tensorOf(x) {
  const isHalf = x.dtype === 'float16';
  const data = isHalf ? new Uint16Array(x.bytes().buffer) : x.data();
  return new ort.Tensor(x.dtype, data, x.shape);
}

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value)]));

/** Gives `use` a function from feeds to results, and the session. */
export async function withSession(model, use) {
  const session = await ort.InferenceSession.create(model, { logSeverityLevel: 4 });
  const run = async (feeds) =>
    mapValues(await session.run(mapValues(feeds, tensorOf)), ({ data, type, dims }) =>
      nd.fromBytes(data, { dtype: type, shape: dims }),
    );
  try {
    return await use(run, session);
  } finally {
    await session.release();
  }
}

/** A copy of the graph in which the placeholders have open sizes on the axes that `isOpen` picks. */
export async function withOpenSizes(sd, isOpen) {
  const saved = openSavedGraph(await sd.save());
  delete saved.graph.signature;
  for (const node of saved.graph.nodes) {
    if (node.kind !== 'placeholder' || !node.shape) continue;
    node.shape = node.shape.map((size, axis) => (isOpen(axis) ? null : size));
  }
  return nd.SameDiff.load(sealSavedGraph(saved));
}

/** x with that size on the axis, by leaving out slices or repeating them. */
export const resized = (x, axis, size) =>
  nd.take(x, nd.arange(size, { dtype: 'int32' }), axis, { mode: 'wrap' });
