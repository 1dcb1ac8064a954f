// What jit gains and costs, against our own eager calls.
import * as nd from '../../support/nd.js';
import { agreeing, inNd4wasm, noise } from '../compiled-rows.js';

const floats = (shape, seed, scale) =>
  nd.array(
    noise(
      shape.reduce((a, b) => a * b),
      seed,
      scale,
    ),
    { shape },
  );

function eightSteps() {
  const [x, y] = [1, 2].map((seed) => floats([1e6], seed));
  const f = (a, b) =>
    nd.maximum(a.multiply(2).add(b).square().subtract(a).abs().multiply(b), 0).add(1);
  const compiled = nd.jit(f);
  return {
    check: agreeing({}),
    contestants: { nd4wasm: inNd4wasm(() => compiled(x, y)), eager: inNd4wasm(() => f(x, y)) },
  };
}

const chain = (steps) => (x) => {
  let y = x;
  for (let i = 0; i < steps; i += 4) y = nd.tanh(y.multiply(1 + i / steps).add(x)).subtract(y);
  return y;
};

/** The yardstick is the time allowed. */
function compiling() {
  const [x, f] = [floats([1000], 1), chain(200)];
  const firstCall = () => {
    const compiled = nd.jit(f);
    const y = compiled(x);
    compiled.dispose();
    return y;
  };
  return {
    check: agreeing({}),
    contestants: {
      nd4wasm: inNd4wasm(firstCall),
      allowed: { ...inNd4wasm(() => f(x)), turn: () => 20 },
    },
  };
}

function retracing() {
  const [x, f] = [floats([16], 1), (a, rate) => chain(20)(a).multiply(rate)];
  const contestant = (g) => {
    let rate = 1;
    return inNd4wasm(() => g(x, rate++));
  };
  return {
    check: agreeing({}),
    contestants: { nd4wasm: contestant(nd.jit(f)), eager: contestant(f) },
  };
}

/** The layers as one writes them with NumPy. */
const WRITTEN_OUT = {
  linear: (x, w, bias) => x.matmul(w).add(bias),
  gelu(x) {
    const inner = x.add(x.pow(3).multiply(0.044715)).multiply(Math.sqrt(2 / Math.PI));
    return x.multiply(0.5).multiply(nd.tanh(inner).add(1));
  },
  layerNorm(x, { scale, offset }) {
    const centred = x.subtract(x.mean(-1, { keepdims: true }));
    const variance = centred.square().mean(-1, { keepdims: true });
    return centred
      .divide(nd.sqrt(variance.add(1e-5)))
      .multiply(scale)
      .add(offset);
  },
  softmax(x) {
    const powers = nd.exp(x.subtract(x.max(-1, { keepdims: true })));
    return powers.divide(powers.sum(-1, { keepdims: true }));
  },
};

/** Two layers of width 64 with 4 heads, on 16 sequences of 32 tokens. */
function transformer({ gelu, layerNorm, linear, softmax }) {
  const [BATCH, TOKENS, WIDTH, HEADS, WORDS] = [16, 32, 64, 4, 100];
  const words = (seed) =>
    nd.array(Int32Array.from(noise(BATCH * TOKENS, seed), (value) => (value + 0.5) * WORDS));
  const [tokens, targets] = [words(1).reshape([BATCH, TOKENS]), words(2)];
  const heads = (x) => x.reshape([BATCH, TOKENS, HEADS, -1]).transpose([0, 2, 1, 3]);
  const block = (x, w) => {
    const normed = layerNorm(x, { scale: w.scale1, offset: w.offset1 });
    const [q, k, v] = [w.q, w.k, w.v].map((each) => heads(normed.matmul(each)));
    const attention = softmax(
      q.matmul(k.transpose([0, 1, 3, 2])).multiply(Math.sqrt(HEADS / WIDTH)),
    );
    const y = x.add(attention.matmul(v).transpose([0, 2, 1, 3]).reshape(x.shape).matmul(w.out));
    const hidden = gelu(
      linear(layerNorm(y, { scale: w.scale2, offset: w.offset2 }), w.up, w.upBias),
    );
    return y.add(linear(hidden, w.down, w.downBias));
  };
  const lossAndGradients = nd.valueAndGrad(({ embedding, positions, layers, head }) => {
    const logits = layers.reduce(block, embedding.take(tokens, 0).add(positions)).matmul(head);
    return nd.loss.sparseSoftmaxCrossEntropy(logits.reshape([-1, WORDS]), targets);
  });
  const contestant = (transform) => {
    let seed = 0;
    const weight = (...shape) => floats(shape, ++seed, 0.2);
    const layer = () => ({
      ...Object.fromEntries(['q', 'k', 'v', 'out'].map((name) => [name, weight(WIDTH, WIDTH)])),
      ...Object.fromEntries(['scale1', 'scale2'].map((name) => [name, weight(WIDTH).add(1)])),
      ...Object.fromEntries(
        ['offset1', 'offset2', 'downBias'].map((name) => [name, weight(WIDTH)]),
      ),
      up: weight(WIDTH, 4 * WIDTH),
      upBias: weight(4 * WIDTH),
      down: weight(4 * WIDTH, WIDTH),
    });
    const weights = {
      embedding: weight(WORDS, WIDTH),
      positions: weight(TOKENS, WIDTH),
      layers: [layer(), layer()],
      head: weight(WIDTH, WORDS),
    };
    const adam = nd.updaters.adam({ learningRate: 1e-4 });
    const step = transform(() => {
      const { value, grad } = lossAndGradients(weights);
      adam.update(weights, grad);
      return value;
    });
    const run = () => nd.scope(() => step().item());
    return { run, read: (first) => [first, run(), run(), run()] };
  };
  return {
    check: agreeing({ rtol: 1e-4 }),
    contestants: { nd4wasm: contestant(nd.jit), eager: contestant((f) => f) },
  };
}

export const rows = [
  { name: 'Eight cheap steps on 1e6 float32, compiled', floor: 3, goal: 4, prepare: eightSteps },
  ...Object.entries({ 'nd.nn': nd.nn, 'plain ops': WRITTEN_OUT }).map(([kind, layers]) => ({
    name: `Adam step of a 2-layer transformer in ${kind}, compiled`,
    floor: 1.4,
    goal: 2,
    prepare: () => transformer(layers),
  })),
  { name: 'Tracing, compiling and first run of 200 ops', floor: 1, goal: 4, prepare: compiling },
  {
    name: 'A compiled function whose calls all differ',
    floor: 1 / 3,
    goal: 0.5,
    prepare: retracing,
  },
];
