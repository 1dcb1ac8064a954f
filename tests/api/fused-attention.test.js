import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertClose, numbersOf } from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { Chance } from '../support/random-arrays.js';

const { scaledDotProductAttention: attend, softmax } = nd.nn;

const noise = (seed, ...shape) =>
  nd.random.normal(shape, 0, 1, { seeds: [seed], dtype: 'float32' });
const flags = (seed, ...shape) => noise(seed, ...shape).greater(-0.5);
const wide = (x) => (x?.dtype === 'float32' ? x.astype('float64') : x);
const flipped = (x) => nd.swapaxes(x, -1, -2);

/** float64 is computed by plain steps. */
function assertAsPlain(f, inputs) {
  assertClose(f(...inputs), numbersOf(f(...inputs.map(wide))), { atol: 2e-5 });
}

function fusedSteps(f, ...inputs) {
  const compiled = nd.jit(f);
  const text = compiled.explain(...inputs);
  compiled.dispose();
  return text.split('\n').map((line) => line.match(/^\d+\. (\S+)/)?.[1]);
}

describe('scaledDotProductAttention in float32', () => {
  const SIZES = [
    [1, 300, 8, 12],
    [3, 77, 32, 4],
    [2, 301, 7, 5],
    [5, 64, 33, 1],
    [70, 130, 16, 18],
    [130, 67, 12, 3],
  ];
  for (const [m, n, d, e] of SIZES) {
    it(`is right for ${m} queries and ${n} keys`, () => {
      const inputs = [noise(1, 2, 3, m, d), noise(2, 2, 3, n, d), noise(3, 2, 1, n, e)];
      assert.ok(fusedSteps(attend, ...inputs).includes('attention'));
      const masks = [undefined, flags(4, m, n), flags(5, 2, 1, 1, n), noise(6, 3, m, n)];
      for (const mask of [...masks, noise(7, m, 1), flipped(flags(8, n, m))]) {
        for (const causal of [false, true]) {
          const f = (q, k, v, own) => attend(q, k, v, { mask: own, causal, scale: 0.7 });
          assertAsPlain(f, [...inputs, mask]);
        }
      }
      const chance = new Chance(m);
      for (let i = 0; i < 4; i++)
        assertAsPlain(
          attend,
          inputs.map((x) => chance.view(x)),
        );
    });
  }

  for (const m of [2, 20]) {
    const [q, k, v] = [noise(1, m, 16), noise(2, 200, 16), noise(3, 200, 8)];

    it(`gives zeros to a blind query and hides a masked NaN, for ${m} queries`, () => {
      const spoilt = nd.where(nd.arange(200).equal(150).reshape([200, 1]), NaN, k);
      const mask = nd.logicalAnd(
        nd.arange(200).notEqual(150),
        nd.arange(m).reshape([m, 1]).greater(0),
      );
      assertAsPlain((a, b, c) => attend(a, b, c, { mask }), [q, spoilt, v]);
      assert.ok(attend(q, spoilt, v, { mask }).slice(0).equal(0).all());
      assert.ok(nd.isnan(attend(q, spoilt, v)).all());
    });

    it(`keeps its precision when later scores are far greater, for ${m} queries`, () => {
      const mask = nd.arange(200).astype('float32').multiply(3).subtract(500);
      const f = (a, b, c, own) => attend(a, b, c, { mask: own });
      assertClose(f(q, k, v, mask), numbersOf(f(...[q, k, v, mask].map(wide))), { atol: 1e-4 });
    });
  }

  it('has gradients, and serves vmap', () => {
    const inputs = [noise(1, 2, 9, 32), noise(2, 2, 70, 32), noise(3, 2, 70, 4)];
    assertAsPlain(nd.vmap(attend), inputs);
    const loss = (q, k, v) => nd.sin(attend(q, k, v)).sum();
    assertAsPlain((q, k, v) => nd.grad((x) => loss(q, x, v))(k), inputs);
    assertAsPlain((q, k, v) => nd.grad(nd.jit((x) => loss(x, k, v)))(q), inputs);
  });
});

describe('attention that is written as plain steps', () => {
  const scoresOf = (q, k) => q.matmul(flipped(k));
  const repeated = (x) => {
    const [batch, heads, n, d] = x.shape;
    return nd.broadcastTo(nd.expandDims(x, 2), [batch, heads, 2, n, d]).reshape([batch, -1, n, d]);
  };
  const merged = (x) => x.reshape([-1, ...x.shape.slice(2)]);
  const FORMS = {
    'a division and a mask': (q, k, v, bias) =>
      softmax(scoresOf(q, k).divide(4).add(bias)).matmul(v),
    'a cap and a choice': (q, k, v, bias) =>
      softmax(nd.where(bias.greater(-1), nd.tanh(scoresOf(q, k)).multiply(5), -1e4)).matmul(v),
    'shared heads and scaled keys': (q, k, v, bias) => {
      const [keys, values] = [k, v].map((x) => repeated(x.slice(':, :2')));
      return softmax(bias.add(q.matmul(flipped(keys).multiply(0.3)))).matmul(values);
    },
    'heads that join the batch': (q, k, v, bias) => {
      const scores = scoresOf(merged(q), merged(k)).reshape([2, 4, q.shape[2], -1]);
      return softmax(merged(scores.add(bias))).matmul(merged(v));
    },
    'zeros for NaN': (q, k, v, bias) => {
      const blind = nd.where(bias.slice('..., :1').greater(0), bias, -Infinity);
      const weights = softmax(scoresOf(q, k).add(blind));
      return nd.where(nd.isnan(weights), 0, weights).matmul(v);
    },
    'NaN for a blind query': (q, k, v, bias) =>
      softmax(nd.where(bias.slice('..., :1').greater(0), scoresOf(q, k), -Infinity)).matmul(v),
  };
  const inputsFor = (m) => [
    noise(1, 2, 4, m, 16),
    noise(2, 2, 4, 70, 16),
    noise(3, 2, 4, 70, 12),
    noise(4, 2, 1, m, 70),
  ];

  for (const [name, f] of Object.entries(FORMS)) {
    it(`fuses with ${name}`, () => {
      for (const inputs of [1, 3, 67].map(inputsFor)) {
        const steps = fusedSteps(f, ...inputs);
        assert.ok(steps.includes('attention'));
        for (const step of ['softmax', 'matmul', 'copy', 'multiply'])
          assert.ok(!steps.includes(step), step);
        assertClose(nd.jit(f)(...inputs), numbersOf(f(...inputs)), { atol: 2e-5 });
      }
    });
  }

  const OTHERS = {
    'weights that are a result': (q, k, v) => {
      const weights = softmax(scoresOf(q, k));
      return nd.concat([weights.matmul(v), weights], -1);
    },
    'a softmax across queries': (q, k, v) => softmax(scoresOf(q, k), { axis: -2 }).matmul(v),
    'a softmax over all scores': (q, k, v) =>
      softmax(scoresOf(q, k).reshape([2, 4, -1]))
        .reshape([2, 4, -1, 70])
        .matmul(v),
    'scores that are used twice': (q, k, v) => {
      const scores = scoresOf(q, k);
      return softmax(scores.multiply(scores)).matmul(v);
    },
    'keys that are written between': (q, k, v) => {
      const own = k.multiply(1);
      const scores = scoresOf(q, own);
      own.assign(0);
      return softmax(scores).matmul(v).add(own.sum());
    },
  };
  for (const [name, f] of Object.entries(OTHERS)) {
    it(`stays right with ${name}`, () => {
      const inputs = inputsFor(5).slice(0, 3);
      assertClose(nd.jit(f)(...inputs), numbersOf(f(...inputs)), { atol: 2e-5 });
    });
  }
});
