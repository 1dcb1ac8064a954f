// Two classifiers of 8×8 handwritten digits, and their data (credited in NOTICE).
import * as nd from 'nd4wasm';

const TEST_ROWS = 360;

export async function loadDigits() {
  const { images, labels } = await nd.loadNpz(new URL('digits.npz', import.meta.url));
  if (!images || !labels) throw new Error('digits.npz lacks its images or labels');
  const pixels = images.astype('float32').divide(16);
  /** @param {string} rows */
  const part = (rows) => ({ images: pixels.slice(rows), labels: labels.slice(rows) });
  return { training: part(`:-${TEST_ROWS}`), test: part(`-${TEST_ROWS}:`) };
}

/** @typedef {(name: string, x: nd.SDVariable, from: number, to: number) => nd.SDVariable} Layer */
/** @typedef {{ dense: Layer, convolution: Layer }} Layers */

/** @type {(sd: nd.SameDiff, rng: nd.Generator) => Layers} */
const layersOf = (sd, rng) => {
  /** @type {(name: string, shape: number[]) => nd.SDVariable} */
  const weights = (name, shape) => sd.variable(name, nd.initializers.xavierUniform(shape, { rng }));
  /** @type {(name: string, size: number, value: number) => nd.SDVariable} */
  const filled = (name, size, value) => sd.variable(name, nd.full([size], value, 'float32'));
  return {
    dense: (name, x, from, to) =>
      nd.nn.linear(x, weights(`${name}.weights`, [from, to]), filled(`${name}.bias`, to, 0)),
    convolution: (name, x, from, to) =>
      nd.nn.batchNorm(
        nd.nn.conv2d(x, weights(`${name}.weights`, [3, 3, from, to]), { padding: 'same' }),
        filled(`${name}.scale`, to, 1),
        filled(`${name}.offset`, to, 0),
        filled(`${name}.mean`, to, 0),
        filled(`${name}.variance`, to, 1),
      ),
  };
};

/**
 * @param {number} seed
 * @param {(images: nd.SDVariable, layers: Layers, rng: nd.Generator) => nd.SDVariable} logitsOf
 */
function classifier(seed, logitsOf) {
  const [sd, rng] = [new nd.SameDiff(), new nd.Generator(seed)];
  const images = sd.placeholder('images', { dtype: 'float32', shape: [null, 8, 8] });
  const labels = sd.placeholder('labels', { dtype: 'uint8', shape: [null] });
  const logits = nd.scope(() => logitsOf(images, layersOf(sd, rng), rng));
  nd.loss.sparseSoftmaxCrossEntropy(logits, labels, { name: 'loss' });
  nd.metrics.accuracy(logits, labels, { name: 'accuracy' });
  return sd;
}

/** @param {number} seed */
export const denseNetwork = (seed) =>
  classifier(seed, (images, { dense }) =>
    dense('output', nd.nn.relu(dense('hidden', images.reshape([-1, 64]), 64, 64)), 64, 10),
  );

/** @param {number} seed */
export const convolutionalNetwork = (seed) =>
  classifier(seed, (images, { dense, convolution }, rng) => {
    const first = nd.nn.relu(convolution('first', images.reshape([-1, 8, 8, 1]), 1, 16));
    const second = nd.nn.relu(convolution('second', nd.nn.maxPool2d(first, 2), 16, 32));
    return dense('output', nd.nn.dropout(second.reshape([-1, 512]), 0.25, { rng }), 512, 10);
  });
