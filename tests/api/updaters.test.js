import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertArray, assertClose, assertFails, numbersOf } from '../support/assertions.js';
import * as nd from '../support/nd.js';

const RATE = 0.1;

const adamStep = (s, g, t) => {
  s.m = 0.9 * s.m + 0.1 * g;
  s.v = 0.999 * s.v + 0.001 * g * g;
  return s.m / (1 - 0.9 ** t) / (Math.sqrt(s.v / (1 - 0.999 ** t)) + 1e-8);
};

/** As ND4J has them: epsilon joins the root before the bias is corrected. */
const corrected = (s, g, t) =>
  ((s.m = 0.9 * s.m + 0.1 * g) * Math.sqrt(1 - 0.5 ** t)) / (1 - 0.9 ** t);

function amsGradStep(s, g, t) {
  s.u = Math.max(s.u, (s.v = 0.5 * s.v + 0.5 * g * g));
  return corrected(s, g, t) / (Math.sqrt(s.u) + 0.01);
}

function adaBeliefStep(s, g, t) {
  const m = corrected(s, g, t);
  return m / (Math.sqrt((s.v = 0.5 * s.v + 0.5 * (g - s.m) ** 2 + 0.01)) + 0.01);
}

function adaMaxStep(s, g, t) {
  s.v = Math.max(0.999 * s.v, Math.abs(g));
  return (s.m = 0.9 * s.m + 0.1 * g) / (1 - 0.9 ** t) / s.v;
}

function nadamStep(s, g, t) {
  adamStep(s, g, t);
  return (0.9 * s.m + 0.1 * g) / (1 - 0.9 ** t) / (Math.sqrt(s.v) + 1e-8);
}

function adaDeltaStep(s, g) {
  const step = g * Math.sqrt((s.u + 1e-6) / ((s.v = 0.95 * s.v + 0.05 * g * g) + 1e-6));
  s.u = 0.95 * s.u + 0.05 * step * step;
  return step;
}

/** Each method's published step, before the rate, for one weight. */
const METHODS = [
  ['sgd', {}, (s, g) => g],
  ['sgd', { momentum: 0.5 }, (s, g) => (s.m = 0.5 * s.m + g)],
  ['nesterov', {}, (s, g) => g + 0.9 * (s.m = 0.9 * s.m + g)],
  ['adam', {}, adamStep],
  ['adamW', { weightDecay: 0.2 }, (s, g, t) => adamStep(s, g, t) + 0.2 * s.w],
  ['adaGrad', {}, (s, g) => g / (Math.sqrt((s.v += g * g)) + 1e-8)],
  ['rmsProp', {}, (s, g) => g / (Math.sqrt((s.v = 0.9 * s.v + 0.1 * g * g)) + 1e-8)],
  ['adaMax', {}, adaMaxStep],
  ['amsGrad', { beta2: 0.5, epsilon: 0.01 }, amsGradStep],
  ['adaBelief', { beta2: 0.5, epsilon: 0.01 }, adaBeliefStep],
  ['nadam', {}, nadamStep],
  ['adaDelta', {}, adaDeltaStep],
];

describe('updaters', () => {
  for (const [kind, options, step] of METHODS) {
    it(`${kind} ${JSON.stringify(options)} follows its formula, on views and across scopes`, () => {
      for (const [dtype, atol] of [
        ['float64', 1e-13],
        ['float32', 1e-5],
      ]) {
        const updater = nd.updaters[kind]({ learningRate: RATE, ...options });
        const w = nd.arange(14).astype(dtype).slice('::-2');
        const states = numbersOf(w).map((value) => ({ w: value, m: 0, v: 0, u: 0 }));
        for (let t = 1; t <= 6; t++) {
          const g = states.map((_, i) => Math.sin(t * (i + 1)));
          nd.scope(() => updater.update({ w }, { w: nd.array(g, { dtype }) }));
          states.forEach((s, i) => (s.w -= RATE * step(s, g[i], t)));
        }
        assertClose(
          w,
          states.map((s) => s.w),
          { atol },
        );
      }
    });
  }

  it('leave alone a weight whose gradient is always zero', () => {
    for (const [kind, options] of METHODS.filter(([kind]) => kind !== 'adamW')) {
      const w = nd.ones([5], 'float32');
      nd.updaters[kind](options).update(w, nd.zerosLike(w));
      assertArray(w, [1, 1, 1, 1, 1], 'float32');
    }
  });

  it('clip by the norm of all gradients, and by value', () => {
    const stepped = (options) => {
      const weights = [nd.zeros([1]), nd.zeros([])];
      nd.updaters.sgd({ learningRate: 1, ...options }).update(weights, [nd.array([-3]), 4]);
      return weights.flatMap(numbersOf);
    };
    assertClose(stepped({ clipNorm: 1 }), [0.6, -0.8], { rtol: 1e-15 });
    assert.deepEqual(stepped({ clipNorm: 10 }), [3, -4]);
    assert.deepEqual(stepped({ clipValue: 3.5 }), [3, -3.5]);
  });

  it('change nothing when they refuse a step', () => {
    const weights = { a: nd.ones([2]), b: nd.ones([2]) };
    const update = (b) => () => nd.updaters.sgd().update(weights, { a: [1, 1], b });
    assertFails(update([1, NaN]), 'diverged', /^sgd: parameters\.b: .*NaN/);
    assertFails(update([1]), 'shape', /parameters\.b/);
    assertFails(update(undefined), 'argument', /gradients\.b is missing/);
    assertFails(() => nd.updaters.sgd().update([1], [1]), 'argument', /an NDArray to overwrite/);
    assertArray(weights.a, [1, 1]);
  });

  it('refuse bad options', () => {
    assertFails(() => nd.updaters.adam({ learningrate: 1 }), 'argument', /'learningRate'/);
    assertFails(() => nd.updaters.adam({ beta1: 1 }), 'argument', /beta1/);
    assertFails(() => nd.updaters.sgd({ learningRate: '0.1' }), 'argument', /learningRate/);
  });
});

describe('schedules', () => {
  const decay = { learningRate: 8, factor: 0.25, steps: 2 };

  it('give the rate for each step', () => {
    assert.deepEqual([0, 1, 2, 4].map(nd.schedules.step(decay)), [8, 8, 2, 0.5]);
    assert.deepEqual([0, 1, 2].map(nd.schedules.exponential(decay)), [8, 4, 2]);
    const cosine = nd.schedules.cosine({ learningRate: 4, steps: 6, warmupSteps: 2, finalRate: 2 });
    assert.deepEqual([0, 1, 2, 4, 6, 99].map(cosine), [2, 4, 4, 3, 2, 2]);
  });

  it('drive an updater', () => {
    const [w, updater] = [
      nd.zeros([]),
      nd.updaters.sgd({ learningRate: nd.schedules.step(decay) }),
    ];
    for (let i = 0; i < 3; i++) updater.update(w, -1);
    assertArray(w, 18);
  });
});
