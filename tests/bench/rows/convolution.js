import assert from 'node:assert/strict';
import { assertClose } from '../../support/assertions.js';
import * as nd from '../../support/nd.js';
import { Chance, sizeOf } from '../../support/random-arrays.js';
import { inTfjs, jax, ours, tf } from '../peers.js';

const [BATCH, SIDE, CLASSES] = [64, 28, 10];
const ADAM = { learningRate: 1e-3, beta1: 0.9, beta2: 0.999, epsilon: 1e-8 };
const SHAPES = {
  w1: [3, 3, 1, 8],
  b1: [8],
  w2: [3, 3, 8, 16],
  b2: [16],
  w3: [7 * 7 * 16, CLASSES],
  b3: [CLASSES],
};

const mapValues = (object, f) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, f(value, key)]));

function noise(chance, shape, scale = 1) {
  const data = Float32Array.from({ length: sizeOf(shape) }, () => (chance.next() * 2 - 1) * scale);
  return nd.array(data, { shape });
}

function ourTrainer(initial, images, hot) {
  const params = mapValues(initial, (x) => x.copy());
  const layer = (x, w, b) =>
    nd.nn.maxPool2d(nd.nn.relu(nd.nn.conv2d(x, w, b, { padding: 'same' })), 2);
  const lossAndGrad = nd.valueAndGrad(({ w1, b1, w2, b2, w3, b3 }) => {
    const features = layer(layer(images, w1, b1), w2, b2).reshape([BATCH, -1]);
    return nd.loss.softmaxCrossEntropy(features.matmul(w3).add(b3), hot);
  });
  const adam = nd.updaters.adam(ADAM);
  return () =>
    nd.scope(() => {
      const { value, grad } = lossAndGrad(params);
      adam.update(params, grad);
      return value.item();
    });
}

/** jax-js convolves with channels first, so it is given everything in that order. */
function jaxTrainer(initial, images, hot) {
  const { numpy: np, lax, nn } = jax;
  const toJax = (x) => np.array(x.data(), { shape: x.shape });
  const reordered = {
    w1: initial.w1.transpose([3, 2, 0, 1]),
    b1: initial.b1.reshape([-1, 1, 1]),
    w2: initial.w2.transpose([3, 2, 0, 1]),
    b2: initial.b2.reshape([-1, 1, 1]),
    w3: initial.w3.reshape([49, 16, CLASSES]).transpose([1, 0, 2]).reshape([-1, CLASSES]),
    b3: initial.b3,
  };
  const [x, y] = [toJax(images.reshape([BATCH, 1, SIDE, SIDE])), toJax(hot)];
  const layer = (input, w, b) =>
    lax.reduceWindow(nn.relu(lax.conv(input, w, [1, 1], 'SAME').add(b)), np.max, [2, 2], [2, 2]);
  const loss = ({ w1, b1, w2, b2, w3, b3 }, input, labels) => {
    const features = layer(layer(input, w1, b1), w2, b2).reshape([BATCH, -1]);
    return nn.logSoftmax(np.matmul(features, w3).add(b3)).mul(labels).sum().div(-BATCH);
  };
  const { learningRate, beta1, beta2, epsilon } = ADAM;
  const step = jax.jit((state, input, labels, scale1, scale2) => {
    const params = mapValues(state, ([w]) => w.ref);
    const [value, grad] = jax.valueAndGrad(loss)(params, input, labels);
    const next = mapValues(state, ([w, m, v], key) => {
      const mean = m.mul(beta1).add(grad[key].ref.mul(1 - beta1));
      const square = v.mul(beta2).add(np.square(grad[key]).mul(1 - beta2));
      const change = mean.ref.mul(scale1.ref).div(np.sqrt(square.ref.mul(scale2.ref)).add(epsilon));
      return [w.sub(change), mean, square];
    });
    return [value, next];
  });
  let state = mapValues(reordered, (w) => [toJax(w), np.zeros(w.shape), np.zeros(w.shape)]);
  let steps = 0;
  return () => {
    steps++;
    const scales = [learningRate / (1 - beta1 ** steps), 1 / (1 - beta2 ** steps)];
    const [value, next] = step(state, x.ref, y.ref, ...scales.map((scale) => np.array(scale)));
    state = next;
    return value.item();
  };
}

/** tfjs wasm has no kernel for a filter's gradient. */
function prepareTraining() {
  const chance = new Chance(1);
  const initial = mapValues(SHAPES, (shape) => noise(chance, shape, 0.1));
  const images = noise(chance, [BATCH, SIDE, SIDE, 1]);
  const labels = Int32Array.from({ length: BATCH }, () => chance.integer(0, CLASSES - 1));
  const problem = [initial, images, nd.oneHot(labels, CLASSES)];
  const [reference, ...steps] = [ourTrainer, ourTrainer, jaxTrainer].map((make) =>
    make(...problem),
  );
  // The third loss depends on two rounds of gradients and updates.
  const [first, , third] = [reference(), reference(), reference()];
  assert.ok(third < first);
  for (const step of [...steps, ...steps]) step();
  return {
    check: (loss) => assertClose(loss, third, { rtol: 1e-4 }),
    contestants: { nd4wasm: { run: steps[0] }, 'jax-js': { run: steps[1] } },
  };
}

function forward(name, shapes, inOurs, inTheirs) {
  function prepare() {
    const chance = new Chance(1);
    const arrays = shapes.map((shape) => noise(chance, shape));
    const tensors = arrays.map((x) => tf.tensor(x.data(), x.shape));
    const expected = inOurs(...arrays.map((x) => x.astype('float64')));
    return {
      check: (values) => assertClose(Array.from(values), expected, { atol: 1e-3 }),
      contestants: {
        nd4wasm: ours(() => inOurs(...arrays)),
        'tfjs wasm': inTfjs(() => inTheirs(...tensors)),
      },
    };
  }
  return { name, floor: 0.7, goal: 1, prepare };
}

function convolution(side, size, inputs, outputs, stride = 1) {
  return forward(
    `conv2d ${size}×${size}, ${side}×${side}×${inputs} to ${outputs}, stride ${stride}`,
    [
      [1, side, side, inputs],
      [size, size, inputs, outputs],
    ],
    (x, w) => nd.nn.conv2d(x, w, { stride, padding: 'same' }),
    (x, w) => tf.conv2d(x, w, stride, 'same'),
  );
}

/** Fewer channels than a vector holds should take no longer than a whole vector of them. */
function fewChannels(name, channels, pool) {
  function prepare() {
    const four = noise(new Chance(1), [1, 256, 256, 4]);
    const few = four.slice('...', `:${channels}`).copy();
    const expected = { nd4wasm: few, 'four channels': four };
    return {
      check: (values, who) =>
        assertClose(Array.from(values), pool(expected[who].astype('float64')), { atol: 1e-3 }),
      contestants: { nd4wasm: ours(() => pool(few)), 'four channels': ours(() => pool(four)) },
    };
  }
  return { name: `${name}, 256×256×${channels}`, floor: 0.8, goal: 1, isShare: true, prepare };
}

const SLIDING = { stride: 1, padding: 'same' };
const maxOf31 = (x) => nd.nn.maxPool2d(x, 31, SLIDING);
const meanOf31 = (x) => nd.nn.avgPool2d(x, 31, SLIDING);
const gradientOf = (pool) => nd.grad((x) => pool(x).sum());

export const rows = [
  {
    name: 'Adam step, convolutional network, batch 64',
    floor: 1.3,
    goal: 3,
    prepare: prepareTraining,
  },
  convolution(56, 3, 64, 64),
  convolution(14, 3, 256, 256),
  convolution(224, 3, 3, 32, 2),
  convolution(28, 1, 192, 32),
  convolution(128, 3, 32, 1),
  convolution(256, 5, 1, 1),
  forward(
    'depthwiseConv2d 3×3, 56×56×144',
    [
      [1, 56, 56, 144],
      [3, 3, 144, 1],
    ],
    (x, w) => nd.nn.depthwiseConv2d(x, w, { padding: 'same' }),
    (x, w) => tf.depthwiseConv2d(x, w, 1, 'same'),
  ),
  forward(
    'convTranspose2d 4×4, 32×32×64 to 32, stride 2',
    [
      [1, 32, 32, 64],
      [4, 4, 32, 64],
    ],
    (x, w) => nd.nn.convTranspose2d(x, w, { stride: 2, padding: 'same' }),
    (x, w) => tf.conv2dTranspose(x, w, [1, 64, 64, 32], 2, 'same'),
  ),
  ...Object.entries({ maxPool: { floor: 1.1, goal: 1.4 }, avgPool: {} }).map(([pool, targets]) => ({
    ...forward(
      `${pool}2d 3×3, 112×112×64, stride 2`,
      [[1, 112, 112, 64]],
      (x) => nd.nn[`${pool}2d`](x, 3, { stride: 2, padding: 'same' }),
      (x) => tf[pool](x, 3, 2, 'same'),
    ),
    ...targets,
  })),
  fewChannels('maxPool2d 31×31, stride 1', 1, maxOf31),
  fewChannels('maxPool2d 31×31, stride 1', 3, maxOf31),
  fewChannels('maxPool2d 31×31, stride 31', 1, (x) => nd.nn.maxPool2d(x, 31)),
  fewChannels('maxPool2d 3×3, stride 2', 1, (x) => nd.nn.maxPool2d(x, 3, { stride: 2 })),
  fewChannels('avgPool2d 31×31, stride 1', 1, meanOf31),
  fewChannels('Gradient of maxPool2d 31×31', 1, gradientOf(maxOf31)),
  fewChannels('Gradient of avgPool2d 31×31', 1, gradientOf(meanOf31)),
];
