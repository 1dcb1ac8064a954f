// Two classifiers of 8×8 handwritten digits, and their data (credited in NOTICE).
import * as nd from 'nd4wasm';

const { batchNorm, conv2d, dense, flatten } = nd.layers;
const TEST_ROWS = 360;

export async function loadDigits() {
  const { images, labels } = await nd.loadNpz(new URL('digits.npz', import.meta.url));
  if (!images || !labels) throw new Error('digits.npz lacks its images or labels');
  const pixels = images.astype('float32').divide(16);
  /** @param {string} rows */
  const part = (rows) => ({ images: pixels.slice(rows), labels: labels.slice(rows) });
  return { training: part(`:-${TEST_ROWS}`), test: part(`-${TEST_ROWS}:`) };
}

/**
 * @param {number} seed
 * @param {(images: nd.SDVariable, rng: nd.Generator) => nd.SDVariable} logitsOf
 */
function classifier(seed, logitsOf) {
  const [sd, rng] = [new nd.SameDiff(), new nd.Generator(seed)];
  const images = sd.placeholder('images', { dtype: 'float32', shape: [null, 8, 8] });
  const labels = sd.placeholder('labels', { dtype: 'uint8', shape: [null] });
  const logits = logitsOf(images, rng);
  nd.loss.sparseSoftmaxCrossEntropy(logits, labels, { name: 'loss' });
  nd.metrics.accuracy(logits, labels, { name: 'accuracy' });
  return sd;
}

/** @param {number} seed */
export const denseNetwork = (seed) =>
  classifier(seed, (images, rng) => {
    const hidden = dense(flatten(images), 64, { name: 'hidden', activation: 'relu', rng });
    return dense(hidden, 10, { name: 'output', rng });
  });

/** @param {number} seed */
export const convolutionalNetwork = (seed) =>
  classifier(seed, (images, rng) => {
    /** @type {(name: string, x: nd.SDVariable, filters: number) => nd.SDVariable} */
    const block = (name, x, filters) => {
      const filtered = conv2d(x, filters, 3, { padding: 'same', bias: false, rng });
      return batchNorm(filtered, { name, activation: 'relu' });
    };
    const first = block('first', images.reshape([-1, 8, 8, 1]), 16);
    const second = block('second', nd.nn.maxPool2d(first, 2), 32);
    return dense(nd.nn.dropout(flatten(second), 0.25, { rng }), 10, { name: 'output', rng });
  });
