import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import {
  ALL_DTYPES,
  assertArray,
  assertClose,
  assertFails,
  assertType,
  FLOAT_DTYPES,
  numbersOf,
} from '../support/assertions.js';
import { assertMatches, checkTwoOrders, TOLERANCES, wavy } from '../support/layers.js';
import * as nd from '../support/nd.js';
import { forSeeds } from '../support/random-arrays.js';

const { nn } = nd;
const clamp = (x, low, high) => Math.min(Math.max(x, low), high);
const sigmoid = (x) => 1 / (1 + Math.exp(-x));
const softplus = (x) => Math.log1p(Math.exp(x));
const tanhGelu = (x) => (x / 2) * (1 + Math.tanh((2 / Math.PI) ** 0.5 * (x + 0.044715 * x ** 3)));
const [SELU_SCALE, SELU_FLOOR] = [1.0507009873554805, -1.7580993408473766];

/** Each function, its reference, and its values at -Infinity and Infinity. */
const ACTIVATIONS = {
  relu: [nn.relu, (x) => Math.max(x, 0), 0, Infinity],
  relu6: [nn.relu6, (x) => clamp(x, 0, 6), 0, 6],
  leakyRelu: [(x) => nn.leakyRelu(x, 0.2), (x) => (x > 0 ? x : x / 5), -Infinity, Infinity],
  elu: [(x) => nn.elu(x, 2), (x) => (x > 0 ? x : 2 * Math.expm1(x)), -2, Infinity],
  selu: [
    nn.selu,
    (x) => (x > 0 ? SELU_SCALE * x : -SELU_FLOOR * Math.expm1(x)),
    SELU_FLOOR,
    Infinity,
  ],
  celu: [(x) => nn.celu(x, 2), (x) => (x > 0 ? x : 2 * Math.expm1(x / 2)), -2, Infinity],
  gelu: [nn.gelu, (x) => (x / 2) * (1 + nd.erf(x / Math.SQRT2).item()), 0, Infinity],
  'approximate gelu': [(x) => nn.gelu(x, { approximate: true }), tanhGelu, 0, Infinity],
  silu: [nn.silu, (x) => x * sigmoid(x), 0, Infinity],
  mish: [nn.mish, (x) => x * Math.tanh(softplus(x)), 0, Infinity],
  sigmoid: [nn.sigmoid, sigmoid, 0, 1],
  logSigmoid: [nn.logSigmoid, (x) => -softplus(-x), -Infinity, 0],
  tanh: [nn.tanh, Math.tanh, -1, 1],
  softplus: [nn.softplus, softplus, 0, Infinity],
  softsign: [nn.softsign, (x) => x / (1 + Math.abs(x)), -1, 1],
  hardSigmoid: [nn.hardSigmoid, (x) => clamp(x + 3, 0, 6) / 6, 0, 1],
  'steep hardSigmoid': [
    (x) => nn.hardSigmoid(x, { alpha: 0.25, beta: 0.75 }),
    (x) => clamp(x / 4 + 0.75, 0, 1),
    0,
    1,
  ],
  hardSwish: [nn.hardSwish, (x) => (x * clamp(x + 3, 0, 6)) / 6, 0, Infinity],
  hardTanh: [(x) => nn.hardTanh(x, -2, 3), (x) => clamp(x, -2, 3), -2, 3],
};

describe('activations', () => {
  for (const [name, [f, reference, lowest, highest]] of Object.entries(ACTIVATIONS)) {
    it(`${name} matches its formula, its limits and finite differences`, () => {
      forSeeds(16, (chance) => {
        const dtype = chance.pick(FLOAT_DTYPES);
        const x = chance.view(chance.array(chance.shape({ axes: [0, 2] }), dtype));
        assertMatches(f(x), dtype, nd.array(numbersOf(x).map(reference), { shape: x.shape }));
      });
      assertClose(f([-Infinity, Infinity, NaN]), [lowest, highest, NaN], TOLERANCES.float64);
      const slopes = nd.grad((x) => f(x).sum())(Float32Array.of(-1e30, -200, 200, 1e30));
      assert.ok(numbersOf(slopes).every(Number.isFinite), `${slopes}`);
      checkTwoOrders(f, [[-7, -3.5, -1.2, -0.3, 0.4, 2.5, 4, 7]]);
    });
  }

  it('work in chunks, and in place', () => {
    const x = wavy([2501]);
    const expected = numbersOf(x).map(tanhGelu);
    assertClose(nn.gelu(x, { approximate: true, out: x }), expected, TOLERANCES.float64);
  });

  it('keep integers where they can, and otherwise give float64', () => {
    for (const dtype of ALL_DTYPES) assertType(nn.relu(nd.ones([3], dtype)), dtype, [3]);
    assertArray(nn.relu([-(2n ** 62n), 2n ** 62n + 1n]), [0n, 2n ** 62n + 1n]);
    assertArray(nn.relu6(Int8Array.of(-5, 3, 9)), [0, 3, 6], 'int8');
    assertArray(nn.leakyRelu(Int8Array.of(-4, 3), 0.5), [-2, 3], 'float64');
    assertArray(nn.swish(Int8Array.of(0)), [0], 'float64');
  });

  it('take the flat side at a kink', () => {
    assertArray(nd.grad((x) => nn.relu(x).sum())([-1, 0, 1]), [0, 0, 1]);
    assertArray(nd.grad((x) => nn.relu6(x).sum())([0, 3, 6]), [0, 1, 0]);
    assertArray(nd.grad((x) => nn.hardTanh(x).sum())([-1, 0, 1]), [0, 1, 0]);
  });

  it('prelu learns its slopes', () => {
    assertArray(nn.prelu([[-2, -2, 2]], [0.5, 2, 3]), [[-1, -4, 2]]);
    checkTwoOrders(nn.prelu, [wavy([2, 3]), [0.1, 0.2, 0.3]]);
  });

  it('refuse bad parameters', () => {
    assertFails(() => nn.prelu([[1], [2]], [1, 2]), 'shape', /alpha to broadcast to \[2, 1\]/);
    assertFails(() => nn.celu([1], 0), 'argument', /alpha other than 0/);
    assertFails(() => nn.hardTanh([1], 2, 1), 'argument', /min <= max/);
  });
});

describe('softmax and logSoftmax', () => {
  it('match the composite along any axis of any view', () => {
    forSeeds(150, (chance) => {
      const dtype = chance.pick(FLOAT_DTYPES);
      const x = chance.view(chance.array(chance.shape({ axes: [1, 3] }), dtype));
      const axis = chance.integer(-x.ndim, x.ndim - 1);
      const wide = x.astype('float64');
      const expected = wide.subtract(nd.logsumexp(wide, axis, { keepdims: true }));
      assertMatches(nn.logSoftmax(x, axis), dtype, expected);
      assertMatches(nn.softmax(x, axis), dtype, expected.exp());
    });
  });

  it('find the peak wherever it is', () => {
    for (let n = 1; n <= 20; n++) {
      for (const dtype of ['float32', 'float64']) {
        const identity = nd.eye(n).astype(dtype);
        assertArray(nn.softmax(identity.multiply(1e4)), identity.toArray());
      }
    }
  });

  it('stay accurate over many rows and over long ones', () => {
    for (const shape of [
      [700, 5],
      [2, 100003],
    ]) {
      const x = wavy(shape).astype('float32');
      assertClose(nn.softmax(x), nn.softmax(x.astype('float64')), { rtol: 1e-6 });
      assertClose(nn.softmax(x).astype('float64').sum(-1), nd.ones([shape[0]]), { rtol: 1e-6 });
    }
  });

  it('handle infinite, huge and NaN logits', () => {
    const x = [-Infinity, 1e4, 1e4, -1e4];
    assertArray(nn.softmax(x), [0, 0.5, 0.5, 0]);
    const logs = [-Infinity, -Math.LN2, -Math.LN2, -2e4 - Math.LN2];
    assertClose(nn.logSoftmax(x), logs, TOLERANCES.float64);
    assertArray(
      nd
        .grad((z) => nn.logSoftmax(z).slice(1))(x)
        .add(0),
      [0, 0.5, -0.5, 0],
    );
    for (const f of [nn.softmax, nn.logSoftmax]) {
      assertArray(f([-Infinity, -Infinity]), [NaN, NaN]);
      assertArray(f([1, 2, NaN, 4, 5]), Array(5).fill(NaN));
    }
  });

  it('have gradients of two orders', () => {
    for (const f of [nn.softmax, nn.logSoftmax]) {
      for (const axis of [0, -1]) checkTwoOrders((x) => f(x, axis), [wavy([3, 5])]);
    }
  });

  it('refuse an axis that is not there', () => {
    assertFails(() => nn.softmax([1, 2], 1), 'argument', /axis/);
  });
});
