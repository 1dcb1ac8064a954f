import { describe, it } from 'node:test';
import {
  assertArray,
  assertClose,
  assertFails,
  FLOAT_DTYPES,
  numbersOf,
} from '../support/assertions.js';
import { assertMatches, checkTwoOrders, TOLERANCES, wavy } from '../support/layers.js';
import * as nd from '../support/nd.js';
import { forSeeds } from '../support/random-arrays.js';

const { loss, metrics } = nd;
const NONE = { reduction: 'none' };
const EXACT = TOLERANCES.float64;

/** Each loss, its own options, and its reference, for predictions above 0 and targets in [0, 1]. */
const ELEMENTWISE = [
  ['meanSquaredError', {}, (x, t) => (x - t) ** 2],
  ['meanAbsoluteError', {}, (x, t) => Math.abs(x - t)],
  ['huber', { delta: 2 }, (x, t) => (x - t > 2 ? 2 * (x - t - 1) : (x - t) ** 2 / 2)],
  ['sigmoidCrossEntropy', {}, (x, t) => Math.log1p(Math.exp(x)) - x * t],
  ['poisson', {}, (x, t) => Math.exp(x) - x * t],
  ['poisson', { logInput: false }, (x, t) => x - t * Math.log(x)],
];

describe('elementwise losses', () => {
  for (const [name, options, reference] of ELEMENTWISE) {
    it(`${name} ${JSON.stringify(options)} matches its formula and finite differences`, () => {
      const f = (x, t, more) => loss[name](x, t, { ...options, ...more });
      forSeeds(20, (chance) => {
        const [dtype, shape] = [chance.pick(FLOAT_DTYPES), chance.shape({ axes: [0, 2] })];
        const x = chance.view(nd.abs(chance.array(shape, dtype)).add(0.25));
        const t = chance.view(nd.abs(chance.array(shape)).divide(16));
        const targets = numbersOf(t);
        const expected = nd.array(
          numbersOf(x).map((value, i) => reference(value, targets[i])),
          { shape },
        );
        assertMatches(f(x, t, NONE), dtype, expected);
        assertMatches(f(x, t), dtype, expected.mean());
      });
      checkTwoOrders(
        (x, t, weights) => f(x, t, { weights }),
        [
          [0.2, 1.5, 4],
          [0.9, 0.1, 0.5],
          [1, 2, 0.5],
        ],
      );
      assertFails(() => f([[1], [2]], [1, 2]), 'shape', /targets of shape \[2, 1\], got \[2\]/);
    });
  }

  it('reduce with weights that broadcast', () => {
    const f = (options) =>
      loss.meanAbsoluteError(
        [
          [1, 2],
          [3, 4],
        ],
        nd.zeros([2, 2]),
        options,
      );
    assertArray(f({ reduction: 'sum' }), 10);
    assertArray(f({ weights: [1, 3], ...NONE }), [
      [1, 6],
      [3, 12],
    ]);
    assertArray(f({ weights: [1, 3], reduction: 'sum' }), 22);
    assertArray(f({ weights: [[true], [false]] }), 1.5);
    assertArray(f({ weights: 0 }), 0);
    assertFails(() => loss.huber([1, 2], [1, 2], { weights: [[1], [2]] }), 'shape', /broadcast/);
    assertFails(() => loss.huber([1], [1], { delta: 0 }), 'argument', /positive delta/);
  });

  it('sigmoidCrossEntropy is right at 0 and in both tails', () => {
    const f = (x) => loss.sigmoidCrossEntropy(x, 1);
    assertClose(
      [f(0), nd.grad(f)(0), nd.grad(nd.grad(f))(0)].map(Number),
      [Math.LN2, -0.5, 0.25],
      EXACT,
    );
    const logits = [50, -50, 1e4, -1e4, Infinity, -Infinity, Infinity, NaN];
    const expected = [Math.exp(-50), Math.exp(-50), 1e4, 1e4, 0, 0, Infinity, NaN];
    assertClose(loss.sigmoidCrossEntropy(logits, [1, 0, 0, 1, 1, 0, 0, 0], NONE), expected, {
      rtol: 1e-14,
    });
  });

  it('poisson in full is the negative log-likelihood, even at a rate of 0', () => {
    const expected = [-Math.log((Math.exp(-2) * 8) / 6), 0, Infinity];
    const [rates, counts, options] = [[2, 0, 0], Int32Array.of(3, 0, 1), { full: true, ...NONE }];
    assertClose(loss.poisson(nd.log(rates), counts, options), expected, EXACT);
    assertClose(loss.poisson(rates, counts, { logInput: false, ...options }), expected, EXACT);
    assertArray(nd.grad((x) => loss.poisson(x, 0, { logInput: false }))(0), 1);
  });
});

describe('softmax cross-entropies', () => {
  it('match the composite along any axis', () => {
    forSeeds(100, (chance) => {
      const [dtype, shape] = [chance.pick(FLOAT_DTYPES), chance.shape({ axes: [0, 2] })];
      const [classes, axis] = [chance.pick([1, 2, 5, 10, 33]), chance.integer(0, shape.length)];
      const logits = chance.view(chance.array(shape.toSpliced(axis, 0, classes), dtype));
      const labels = chance.view(nd.remainder(chance.array(shape, 'uint8'), classes));
      const hot = nd.oneHot(labels, classes, { axis, dtype: 'float64' });
      const wide = logits.astype('float64');
      const surprise = nd.logsumexp(wide, axis, { keepdims: true }).subtract(wide);
      const expected = (targets) => surprise.multiply(targets).sum(axis);
      const options = { axis, ...NONE };
      assertMatches(loss.sparseSoftmaxCrossEntropy(logits, labels, options), dtype, expected(hot));
      assertMatches(
        loss.softmaxCrossEntropy(logits, hot, { labelSmoothing: 0.25, ...options }),
        dtype,
        expected(hot.multiply(0.75).add(0.25 / classes)),
      );
    });
  });

  it('agree over many blocks of rows', () => {
    const [logits, labels] = [wavy([500, 7]), nd.remainder(nd.arange(500), 7).astype('int32')];
    const expected = nd.nn.logSoftmax(logits).multiply(nd.oneHot(labels, 7)).sum(1).multiply(-1);
    assertClose(loss.sparseSoftmaxCrossEntropy(logits, labels, NONE), expected, EXACT);
    assertClose(loss.softmaxCrossEntropy(logits, nd.oneHot(labels, 7), NONE), expected, EXACT);
  });

  it('take huge logits, and -Infinity for a class that is not wanted', () => {
    const logits = [-Infinity, 1e4, -1e4];
    for (const f of [
      (x) => loss.softmaxCrossEntropy(x, [0, 0, 1]),
      (x) => loss.sparseSoftmaxCrossEntropy(x, 2),
    ]) {
      assertArray(f(logits), 2e4);
      assertArray(nd.grad(f)(logits), [0, 1, -1]);
    }
    assertArray(loss.sparseSoftmaxCrossEntropy(logits, 0), Infinity);
  });

  it('have gradients of two orders, for targets that do not sum to 1 too', () => {
    checkTwoOrders(loss.softmaxCrossEntropy, [wavy([2, 5]), wavy([2, 5], 2)]);
    checkTwoOrders(
      (x) => loss.sparseSoftmaxCrossEntropy(x, [1, 0, 1], { axis: 0, ...NONE }),
      [wavy([2, 3])],
    );
  });

  it('refuse labels that are not classes', () => {
    const sparse = (labels) => () => loss.sparseSoftmaxCrossEntropy([[1, 2, 3]], labels);
    assertFails(sparse([3]), 'argument', /labels in \[0, 3\), got 3/);
    assertFails(sparse([-1]), 'argument', /got -1/);
    assertFails(sparse([2n ** 32n]), 'argument', /got 4294967296/);
    assertFails(sparse([[1]]), 'shape', /labels of shape \[1\], got \[1, 1\]/);
    assertFails(sparse(Float32Array.of(1.5)), 'dtype', /labels.*1\.5/);
    assertFails(() => loss.softmaxCrossEntropy([[1, 2]], [1]), 'shape', /targets of shape/);
    assertFails(
      () => loss.softmaxCrossEntropy([1], [1], { labelSmoothing: 2 }),
      'argument',
      /\[0, 1\]/,
    );
  });
});

describe('metrics', () => {
  const labels = [0, 1, 2, 2];
  const predicted = [0, 2, 2, 0];

  it('take class indices or scores', () => {
    for (const predictions of [predicted, Uint8Array.from(predicted), nd.oneHot(predicted, 3)]) {
      assertArray(metrics.accuracy(predictions, labels), 0.5, 'float64');
      assertArray(
        metrics.confusionMatrix(predictions, labels),
        [
          [1, 0, 0],
          [0, 0, 1],
          [1, 0, 1],
        ],
        'int32',
      );
    }
    assertArray(metrics.accuracy([true, false], [1, 1]), 0.5);
    assertArray(metrics.confusionMatrix([0], [0], { numClasses: 2 }), [
      [1, 0],
      [0, 0],
    ]);
    assertArray(metrics.confusionMatrix([], []), []);
  });

  it('run in a graph', () => {
    const x = new nd.SameDiff().placeholder('x', { dtype: 'int32', shape: [null] });
    assertArray(metrics.confusionMatrix(x, x).value({ x: [1, 1] }), [
      [0, 0],
      [0, 2],
    ]);
    assertArray(metrics.accuracy(x, labels).value({ x: predicted }), 0.5);
  });

  it('take one-hot labels', () => {
    const hot = nd.oneHot(labels, 3);
    const scores = nd.oneHot(predicted, 3, { on: 0.8, off: 0.1 });
    const counts = metrics.confusionMatrix(predicted, labels).toArray();
    for (const predictions of [predicted, nd.oneHot(predicted, 3), scores]) {
      assertArray(metrics.accuracy(predictions, hot), 0.5);
      assertArray(metrics.confusionMatrix(predictions, hot), counts);
    }
    const y = new nd.SameDiff().placeholder('y', { dtype: 'float32', shape: [null, 3] });
    assertArray(metrics.confusionMatrix(y.multiply(0.5), y).value({ y: hot }).sum(), 4n);

    const whole = nd.oneHot(predicted, 3, { dtype: 'int32' });
    assertFails(() => metrics.accuracy(whole, hot), 'argument', /give oneHot/);
    assertArray(metrics.accuracy(whole, hot, { oneHot: true }), 0.5);
    assertArray(metrics.accuracy(whole, hot, { oneHot: false }), 8 / 12);
    assertFails(
      () =>
        metrics.accuracy(
          [
            [1, 1],
            [0, 0],
          ],
          [
            [1, 0],
            [0, 1],
          ],
        ),
      'argument',
      /give oneHot/,
    );
    assertFails(() => metrics.accuracy([0], [[1, 1]]), 'argument', /one 1 in each row/);
  });

  it('refuse NaN', () => {
    for (const metric of [metrics.accuracy, metrics.confusionMatrix]) {
      assertFails(() => metric([[NaN, 1]], [0]), 'argument', /scores .* got NaN/);
      assertFails(() => metric([NaN], [0]), 'argument', /got NaN/);
      assertFails(() => metric([0], [NaN]), 'argument', /got NaN/);
    }
  });

  it('refuse what would give a meaningless number', () => {
    assertFails(() => metrics.accuracy([0.9, 0.2], [1, 0]), 'argument', /class indices .* 0\.9/);
    assertFails(() => metrics.accuracy([[1], [0]], [1, 0]), 'shape', /2 or more scores/);
    assertFails(() => metrics.accuracy([1, 0], [[1], [0]]), 'shape', /labels' shape \[2, 1\]/);
    assertFails(() => metrics.accuracy([[1, 0]], [2]), 'argument', /labels in \[0, 2\)/);
    assertFails(() => metrics.confusionMatrix([-1], [0]), 'argument', /predictions in \[0, 1\)/);
    assertFails(() => metrics.confusionMatrix([1e9], [0]), 'limit', /./);
  });
});
