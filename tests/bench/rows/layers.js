import { assertClose } from '../../support/assertions.js';
import * as nd from '../../support/nd.js';
import { Chance, sizeOf } from '../../support/random-arrays.js';
import { inTfjs, jax, ours, tf } from '../peers.js';

const [BATCH, INPUTS, HIDDEN, CLASSES] = [64, 784, 256, 10];
const [RATE, BETA1, BETA2, EPSILON] = [1e-4, 0.9, 0.999, 1e-8];

function randomValues(chance, shape, scale) {
  const values = Float32Array.from({ length: sizeOf(shape) }, () => (chance.next() - 0.5) * scale);
  return { values, shape };
}

function stepInNd4wasm(images, labels, start) {
  const [x, ...weights] = [images, ...start].map(({ values, shape }) =>
    nd.array(values, { shape }),
  );
  const classes = nd.array(labels);
  const adam = nd.updaters.adam({ learningRate: RATE });
  const lossAndGradients = nd.valueAndGrad(([w1, b1, w2, b2]) => {
    const logits = nd.nn.linear(nd.nn.relu(nd.nn.linear(x, w1, b1)), w2, b2);
    return nd.loss.sparseSoftmaxCrossEntropy(logits, classes);
  });
  const step = nd.jit(() => {
    const { value, grad } = lossAndGradients(weights);
    adam.update(weights, grad);
    return value;
  });
  return () => nd.scope(() => step().item());
}

/** tfjs-core registers no gradients, so they are written out, which spares it a tape. */
function stepInTfjs(images, labels, start) {
  const [x, ...initial] = [images, ...start].map(({ values, shape }) => tf.tensor(values, shape));
  const weights = initial.map((tensor) => tf.variable(tensor));
  const [w1, b1, w2, b2] = weights;
  const hot = tf.cast(tf.oneHot(tf.tensor1d(labels, 'int32'), CLASSES), 'float32');
  const adam = tf.train.adam(RATE, BETA1, BETA2, EPSILON);
  return () =>
    tf.tidy(() => {
      const hidden = tf.fused.matMul({ a: x, b: w1, bias: b1, activation: 'relu' });
      const p = tf.softmax(tf.fused.matMul({ a: hidden, b: w2, bias: b2 }));
      const byLogits = tf.div(tf.sub(p, hot), BATCH);
      const byHidden = tf.mul(tf.matMul(byLogits, w2, false, true), tf.step(hidden));
      // Its fast product takes no transposed operand.
      const gradients = [
        tf.matMul(tf.transpose(x), byHidden),
        tf.sum(byHidden, 0),
        tf.matMul(tf.transpose(hidden), byLogits),
        tf.sum(byLogits, 0),
      ];
      adam.applyGradients(gradients.map((tensor, i) => ({ name: weights[i].name, tensor })));
      return -tf.sum(tf.mul(tf.log(p), hot)).dataSync()[0] / BATCH;
    });
}

function stepInJax(images, labels, start) {
  const { numpy: np, nn } = jax;
  const [x, ...initial] = [images, ...start].map(({ values, shape }) =>
    np.array(values, { shape }),
  );
  const hot = nn.oneHot(np.array(labels), CLASSES);
  const loss = ([w1, b1, w2, b2], input, targets) => {
    const logits = np.matmul(nn.relu(np.matmul(input, w1).add(b1)), w2).add(b2);
    return nn.logSoftmax(logits).mul(targets).sum().div(-BATCH);
  };
  const step = jax.jit((state, input, targets, rate, rootScale) => {
    const weights = state.map(([w]) => w.ref);
    const [value, gradients] = jax.valueAndGrad(loss)(weights, input, targets);
    const next = state.map(([w, oldM, oldV], i) => {
      const m = oldM.mul(BETA1).add(gradients[i].ref.mul(1 - BETA1));
      const v = oldV.mul(BETA2).add(np.square(gradients[i]).mul(1 - BETA2));
      const root = np.sqrt(v.ref).mul(rootScale.ref).add(EPSILON);
      return [w.sub(m.ref.mul(rate.ref).div(root)), m, v];
    });
    jax.tree.dispose([rate, rootScale]);
    return [value, next];
  });
  let state = initial.map((w) => [w, np.zeros(w.shape), np.zeros(w.shape)]);
  let count = 0;
  return () => {
    count++;
    const factors = [RATE / (1 - BETA1 ** count), (1 - BETA2 ** count) ** -0.5];
    const [value, next] = step(state, x.ref, hot.ref, ...factors.map((f) => np.array(f)));
    state = next;
    return value.dataSync()[0];
  };
}

function adamStep() {
  const chance = new Chance(5);
  const images = randomValues(chance, [BATCH, INPUTS], 2);
  const labels = Int32Array.from({ length: BATCH }, () => chance.integer(0, CLASSES - 1));
  const shapes = [[INPUTS, HIDDEN], [HIDDEN], [HIDDEN, CLASSES], [CLASSES]];
  const start = shapes.map((shape) => randomValues(chance, shape, 0.2));
  // The later losses show that the gradients and updates agree too.
  const contestant = (prepare) => {
    const run = prepare(images, labels, start);
    return { run, read: (first) => [first, run(), run(), run()] };
  };
  let agreed;
  return {
    check: (losses) => assertClose(losses, (agreed ??= losses), { rtol: 1e-4 }),
    contestants: {
      nd4wasm: contestant(stepInNd4wasm),
      'tfjs wasm': contestant(stepInTfjs),
      'jax-js': contestant(stepInJax),
    },
  };
}

const softmaxOf = (shape) => () => {
  const { values } = randomValues(new Chance(6), shape, 10);
  const [x, tensor] = [nd.array(values, { shape }), tf.tensor(values, shape)];
  const expected = nd.nn.softmax(x.astype('float64'));
  return {
    check: (got) => assertClose(Array.from(got), expected, { rtol: 1e-5 }),
    contestants: {
      nd4wasm: ours(() => nd.nn.softmax(x)),
      'tfjs wasm': inTfjs(() => tf.softmax(tensor)),
    },
  };
};

export const rows = [
  { name: 'Adam step, 784-256-10 at batch 64', floor: 2.7, goal: 3.5, prepare: adamStep },
  { name: 'softmax, 256 × 1000 float32', floor: 0.8, goal: 1.2, prepare: softmaxOf([256, 1000]) },
];
