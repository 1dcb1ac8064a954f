import assert from 'node:assert/strict';
import stdlibBernoulli from '@stdlib/random-base-bernoulli';
import stdlibPoisson from '@stdlib/random-base-poisson';
import { randomBernoulli, randomPoisson } from 'd3-random';
import * as nd from '../../support/nd.js';
import { Chance } from '../../support/random-arrays.js';
import { ours } from '../peers.js';

const COUNT = 1e6;

/** Compiles a loop for each peer, since a shared one could inline none of their samplers. */
function filling(draw) {
  const source = `/* ${Math.random()} */ return () => {
    const samples = new Float32Array(${COUNT});
    for (let i = 0; i < ${COUNT}; i++) samples[i] = draw(i);
    return samples;
  }`;
  return { run: new Function('draw', source)(draw) };
}

/** The standardised samples must have mean 0 and variance 1. */
const hasMoments = (meanAt, varianceAt) => (samples) => {
  assert.equal(samples.length, COUNT);
  let [deviation, square, variance] = [0, 0, 0];
  samples.forEach((sample, i) => {
    deviation += sample - meanAt(i);
    square += (sample - meanAt(i)) ** 2;
    variance += varianceAt(i);
  });
  assert.ok(Math.abs(deviation) < 6 * Math.sqrt(variance), 'the mean is off');
  assert.ok(Math.abs(square / variance - 1) < 0.02, 'the variance is off');
};

const oneRate = (rate, stream) => () => ({
  check: hasMoments(
    () => rate,
    () => rate,
  ),
  contestants: {
    nd4wasm: ours(() => nd.random.poisson([COUNT], rate, stream)),
    'd3-random': filling(randomPoisson(rate)),
    stdlib: filling(stdlibPoisson.factory(rate)),
  },
});

function ownRates() {
  const chance = new Chance(1);
  const rates = Float32Array.from({ length: COUNT }, () => 50 * chance.next());
  const array = nd.array(rates);
  const rateAt = (i) => rates[i];
  return {
    check: hasMoments(rateAt, rateAt),
    contestants: {
      nd4wasm: ours(() => nd.random.poisson([], array)),
      'd3-random': filling((i) => randomPoisson(rates[i])()),
      stdlib: filling((i) => stdlibPoisson(rates[i])),
    },
  };
}

const bernoulli = (p) => () => ({
  check: hasMoments(
    () => p,
    () => p * (1 - p),
  ),
  contestants: {
    nd4wasm: ours(() => nd.random.bernoulli([COUNT], p)),
    'd3-random': filling(randomBernoulli(p)),
    stdlib: filling(stdlibBernoulli.factory(p)),
  },
});

export const rows = [
  ...[4, 100].map((rate) => ({
    name: `1e6 Poisson, rate ${rate}`,
    floor: 20,
    goal: 60,
    prepare: oneRate(rate, {}),
  })),
  { name: '1e6 Poisson, each its own rate in [0, 50)', floor: 5, goal: 15, prepare: ownRates },
  ...[4, 100].map((rate) => ({
    name: `1e6 Poisson, TensorFlow stream, rate ${rate}`,
    floor: 1.5,
    goal: 4,
    prepare: oneRate(rate, { seeds: [1, 2] }),
  })),
  { name: '1e6 Bernoulli', floor: 6, goal: 15, prepare: bernoulli(0.3) },
];
