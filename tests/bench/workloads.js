// Work that several libraries can do at any thread count.
import { randomLcg } from 'd3-random';
import { randomForest } from '../support/random-forest.js';
import { readModel } from './host.js';
import { singleNodeModel } from './onnx-node.js';

export function noise(dtype, shape, seed = 1) {
  const random = randomLcg(seed);
  const length = shape.reduce((a, b) => a * b);
  const Type = dtype === 'float32' ? Float32Array : Float64Array;
  return { dtype, shape, data: Type.from({ length }, () => random() - 0.5) };
}

const integers = (length, at) => ({
  dtype: 'int64',
  shape: [1, length],
  data: BigInt64Array.from({ length }, (_, i) => BigInt(at(i))),
});

/** What a text model may take, beside its cache, for that many tokens after `past` others. */
export const textFeeds = (tokens, past = 0) => ({
  input_ids: integers(tokens, (i) => 2000 + 17 * (past + i)),
  attention_mask: integers(past + tokens, () => 1),
  token_type_ids: integers(tokens, () => 0),
  position_ids: integers(tokens, (i) => past + i),
});

const DECODERS = { distilgpt2: { layers: 6, heads: 12 }, smollm2: { layers: 30, heads: 3 } };

function cacheOf({ layers, heads }, past) {
  const slots = Array.from({ length: layers }, (_, i) => [`${i}.key`, `${i}.value`]).flat();
  return Object.fromEntries(
    slots.map((slot, i) => [`past_key_values.${slot}`, noise('float32', [1, heads, past, 64], i)]),
  );
}

/** Feeds for a model of make_models.py. They may name inputs that it lacks. */
export function feedsFor(name, { tokens = 1, past = 0 } = {}) {
  const [family] = name.split('_');
  if (family === 'minilm') return textFeeds(tokens);
  if (family in DECODERS) return { ...textFeeds(tokens, past), ...cacheOf(DECODERS[family], past) };
  return { x: noise('float32', family === 'whisper' ? [1, 80, 3000] : [1, 3, 224, 224]) };
}

const SYNTHETIC = {
  matmul: () => ({
    model: singleNodeModel('MatMul', 'float32', 2),
    feeds: { x0: noise('float32', [1024, 1024]), x1: noise('float32', [1024, 1024], 2) },
  }),
  forest: () => ({
    model: randomForest({ trees: 100, features: 20, classes: 3, samples: 1000 }).model,
    feeds: { x: noise('float32', [10_000, 20]) },
  }),
  lu: () => ({
    eager: (nd, { a }) => nd.scope(() => nd.linalg.lu(a)[0]),
    feeds: { a: noise('float64', [1024, 1024]) },
  }),
};

/**
 * Gives { model, externalData, feeds, past }, or { eager, feeds } for work that only we do. Work
 * with a `past` makes one token in each run, and as a yardstick `alsoSums` that many floats.
 */
export async function workload({ name, tokens, past, alsoSums }) {
  if (name in SYNTHETIC) return SYNTHETIC[name]();
  if (name.endsWith('.tflite')) {
    return { model: await readModel(name), feeds: { x: noise('float32', [1, 224, 224, 3]) } };
  }
  const data = name === 'smollm2_q4' ? [`${name}.onnx.data`] : [];
  return {
    model: await readModel(`${name}.onnx`),
    externalData: await Promise.all(
      data.map(async (path) => ({ path, data: await readModel(path) })),
    ),
    feeds: feedsFor(name, { tokens, past }),
    past,
    alsoSums,
  };
}
