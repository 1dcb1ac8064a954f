// Compiled derivatives, against ones derived by hand and jax-js's.
import * as nd from '../../support/nd.js';
import { agreeing, inJavaScript, inJax, inNd4wasm, noise } from '../compiled-rows.js';
import { jax } from '../peers.js';

const np = jax.numpy;

/** Counts whose log rate is an effect of their group plus a slope, with a normal prior on effects. */
const poisson = (rows) => () => {
  const GROUPS = 20;
  const x = noise(rows, 1, 2, Float64Array);
  const counts = noise(rows, 2, 8, Float64Array).map((value) => Math.floor(value + 4));
  const groups = Int32Array.from(noise(rows, 3), (value) => (value + 0.5) * GROUPS);
  const [effects, rest] = [noise(GROUPS, 4, 1, Float64Array), [0.3, 0.1, -0.2]];

  const [xs, ys, indices, ...point] = [x, counts, groups, effects, ...rest].map((values) =>
    nd.array(values),
  );
  const gradient = nd.jit(
    nd.grad(([effect, slope, mean, logScale]) => {
      const logRate = effect.take(indices).add(slope.multiply(xs));
      const prior = effect.subtract(mean).multiply(nd.exp(logScale.negative())).square().sum();
      return ys
        .multiply(logRate)
        .subtract(nd.exp(logRate))
        .sum()
        .subtract(prior.multiply(0.5))
        .subtract(logScale.multiply(GROUPS));
    }),
  );

  const byHand = (effect, slope, mean, logScale) => {
    const byEffect = new Float64Array(GROUPS);
    let [bySlope, byMean, byLogScale] = [0, 0, -GROUPS];
    for (let i = 0; i < rows; i++) {
      const residual = counts[i] - Math.exp(effect[groups[i]] + slope * x[i]);
      byEffect[groups[i]] += residual;
      bySlope += residual * x[i];
    }
    const precision = Math.exp(-2 * logScale);
    for (let g = 0; g < GROUPS; g++) {
      const pull = (effect[g] - mean) * precision;
      byEffect[g] -= pull;
      byMean += pull;
      byLogScale += pull * (effect[g] - mean);
    }
    return [byEffect, bySlope, byMean, byLogScale];
  };

  // Its gather has no gradient, so a product with one-hot rows stands for it.
  const doubles = (values) => np.array(values, { dtype: np.float64 });
  const data = [
    doubles(x),
    doubles(counts),
    jax.nn.oneHot(np.array(groups), GROUPS).astype(np.float64),
  ];
  const jaxPoint = [effects, ...rest].map(doubles);
  const jaxGradient = jax.jit(
    jax.grad(([effect, slope, mean, logScale], [inputs, seen, hot]) => {
      const logRate = np.dot(hot, effect.ref).add(slope.mul(inputs));
      const prior = np.square(effect.sub(mean).mul(np.exp(logScale.ref.neg()))).sum();
      return seen
        .mul(logRate.ref)
        .sub(np.exp(logRate))
        .sum()
        .sub(prior.mul(0.5))
        .sub(logScale.mul(GROUPS));
    }),
  );
  return {
    check: agreeing({ rtol: 1e-4 }),
    contestants: {
      nd4wasm: inNd4wasm(() => gradient(point)),
      JavaScript: inJavaScript(() => byHand(effects, ...rest)),
      'jax-js': inJax(() => jaxGradient(jax.tree.ref(jaxPoint), jax.tree.ref(data))),
    },
  };
};

/** Of a squared error, by the weights of a 64-32-1 network with tanh. */
function perExample() {
  const [COUNT, INPUTS, HIDDEN] = [256, 64, 32];
  const shapes = [[INPUTS, HIDDEN], [HIDDEN], [COUNT, INPUTS], [COUNT]];
  const values = shapes.map((shape, i) =>
    noise(
      shape.reduce((a, b) => a * b),
      i + 1,
      0.5,
    ),
  );

  const loss = ([w1, w2], x, y) => nd.tanh(x.matmul(w1)).matmul(w2).subtract(y).square();
  const gradients = nd.jit(nd.vmap(nd.grad(loss), { inAxes: [null, 0, 0] }));
  const arrays = values.map((each, i) => nd.array(each, { shape: shapes[i] }));

  const [byW1, byW2] = [INPUTS * HIDDEN, HIDDEN].map((size) => new Float32Array(COUNT * size));
  const byHand = (w1, w2, x, y) => {
    const hidden = new Float64Array(HIDDEN);
    for (let n = 0; n < COUNT; n++) {
      hidden.fill(0);
      for (let i = 0; i < INPUTS; i++) {
        const input = x[n * INPUTS + i];
        for (let j = 0; j < HIDDEN; j++) hidden[j] += input * w1[i * HIDDEN + j];
      }
      let error = -y[n];
      for (let j = 0; j < HIDDEN; j++) error += (hidden[j] = Math.tanh(hidden[j])) * w2[j];
      for (let j = 0; j < HIDDEN; j++) {
        byW2[n * HIDDEN + j] = 2 * error * hidden[j];
        hidden[j] = 2 * error * w2[j] * (1 - hidden[j] * hidden[j]);
      }
      for (let i = 0; i < INPUTS; i++) {
        const [input, row] = [x[n * INPUTS + i], (n * INPUTS + i) * HIDDEN];
        for (let j = 0; j < HIDDEN; j++) byW1[row + j] = input * hidden[j];
      }
    }
    return [byW1, byW2];
  };

  const jaxLoss = ([w1, w2], x, y) => np.square(np.dot(np.tanh(np.matmul(x, w1)), w2).sub(y));
  const jaxGradients = jax.jit((weights, x, y) =>
    jax.vmap((...example) => jax.grad(jaxLoss)(weights, ...example))(x, y),
  );
  const inTheirs = values.map((each, i) => np.array(each, { shape: shapes[i] }));
  const call = (f, [w1, w2, x, y]) => f([w1, w2], x, y);
  return {
    check: agreeing({ rtol: 1e-3, atol: 1e-5 }),
    contestants: {
      nd4wasm: inNd4wasm(() => call(gradients, arrays)),
      JavaScript: inJavaScript(() => byHand(...values)),
      'jax-js': inJax(() => call(jaxGradients, jax.tree.ref(inTheirs))),
    },
  };
}

/** Of the residuals of a damped wave, a · exp(-b·t) · sin(c·t), by its three parameters. */
function jacobian() {
  const ROWS = 16_000;
  const [times, start] = [
    Float32Array.from({ length: ROWS }, (_, i) => (5 * i) / ROWS),
    Float32Array.of(2, 0.5, 3),
  ];

  const [t, point] = [times, start].map((values) => nd.array(values));
  const ours = nd.jit(
    nd.jacobian((p) => {
      const [a, b, c] = nd.unstack(p);
      return a.multiply(nd.exp(b.negative().multiply(t))).multiply(nd.sin(c.multiply(t)));
    }),
  );

  const rows = new Float32Array(3 * ROWS);
  const byHand = ([a, b, c]) => {
    for (let i = 0; i < ROWS; i++) {
      const decay = Math.exp(-b * times[i]);
      const wave = decay * Math.sin(c * times[i]);
      rows[3 * i] = wave;
      rows[3 * i + 1] = -a * times[i] * wave;
      rows[3 * i + 2] = a * times[i] * decay * Math.cos(c * times[i]);
    }
    return rows;
  };

  const wave = (p, at) =>
    p.ref
      .slice(0)
      .mul(np.exp(p.ref.slice(1).neg().mul(at.ref)))
      .mul(np.sin(p.slice(2).mul(at)));
  const theirs = jax.jit((p, at) =>
    jax
      .jacfwd((q) => wave(q, at))(p)
      .transpose(),
  );
  const [jaxT, jaxPoint] = [times, start].map((values) => np.array(values));
  return {
    check: agreeing({ atol: 1e-4 }),
    contestants: {
      nd4wasm: inNd4wasm(() => ours(point)),
      JavaScript: inJavaScript(() => byHand(start)),
      'jax-js': inJax(() => theirs(jaxPoint.ref, jaxT.ref)),
    },
  };
}

export const rows = [
  { name: 'Gradient of a Poisson model, 200 rows', floor: 0.3, goal: 1, prepare: poisson(200) },
  { name: 'Gradient of a Poisson model, 20,000 rows', floor: 2, goal: 4, prepare: poisson(20_000) },
  { name: '256 per-example gradients', floor: 2, goal: 5, prepare: perExample },
  { name: 'Jacobian [16000, 3]', floor: 3, goal: 10, prepare: jacobian },
];
