// Precision, recall, F1, ROC and R². loss.test.js has accuracy and the confusion matrix.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { describe, it } from 'node:test';
import { gunzipSync } from 'node:zlib';
import { assertArray, assertClose, assertFails, assertRejects } from '../support/assertions.js';
import * as nd from '../support/nd.js';

const { metrics } = nd;
const { precision, recall, f1, rocAuc, rocCurve, r2 } = metrics;

const revive = (_, value) =>
  /^(NaN|-?Infinity)$/.test(value) && !Array.isArray(value) ? Number(value) : value;
const CASES = String(gunzipSync(readFileSync('tests/fixtures/metrics.jsonl.gz')))
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line, revive));

describe('the recorded metrics', () => {
  // ND4J sums a regression's columns in float32.
  for (const [judge, rtol] of [
    ['sklearn', 1e-12],
    ['nd4j', 1e-5],
  ]) {
    CASES.forEach(({ kind, predictions, labels, [judge]: calls }, i) =>
      it(`agree with ${judge} on case ${i}, of ${kind}`, () => {
        assert.ok(calls.length > 0);
        for (const [name, options, expected] of calls) {
          const forms = [[predictions, labels, options]];
          if (kind === 'classes' || kind === 'tied') {
            const indices = nd.argmax(labels, 1);
            forms.push([predictions, indices, options]);
            const counted = { ...options, numClasses: labels[0].length };
            if (!name.startsWith('roc')) forms.push([nd.argmax(predictions, 1), indices, counted]);
          }
          for (const form of forms) {
            assertClose(nd.stack([metrics[name](...form)].flat()), expected, { rtol });
          }
        }
      }),
    );
  }
});

describe('precision, recall and f1', () => {
  it('score class 1 of two, or the class asked for', () => {
    const pair = [
      [true, true, true, false],
      [1, 0, 0, 0],
    ];
    assertArray(precision(...pair), 1 / 3, 'float64');
    assertArray(recall(...pair, { positiveClass: 0 }), 1 / 3);
    assertArray(f1(...pair, { average: 'macro' }), 0.5);
    assertArray(recall(...pair, { numClasses: 3 }), 2 / 3);
    assertArray(f1([0, 0], [0, 0]), 0);
    assertArray(f1([0, 0], [0, 0], { zeroDivision: 1 }), 1);
    assertArray(f1([1, 2], [0, 0]), 0);
  });

  it('refuse what they cannot score', () => {
    for (const score of [precision, recall, f1]) {
      assertFails(() => score([[NaN, 1]], [0]), 'argument', /got NaN/);
      assertFails(() => score([0], [NaN]), 'argument', /got NaN/);
      assertFails(() => score([0.9], [1]), 'argument', /class indices/);
      assertFails(() => score([], []), 'shape', /at least one example/);
      assertFails(() => score([-1], [0]), 'argument', /predictions in \[0, 2\)/);
      assertFails(() => score([0], [2], { numClasses: 2 }), 'argument', /labels in \[0, 2\)/);
      assertFails(() => score([0], [1], { positiveClass: 2 }), 'argument', /positiveClass in/);
      assertFails(
        () => score([0], [1], { positiveClass: 1, average: 'macro' }),
        'argument',
        /not both/,
      );
    }
  });
});

describe('rocAuc and rocCurve', () => {
  it('give tied scores half a pair, in any order', () => {
    assertArray(rocAuc([5, 5, 5, 5], [1, 1, 0, 0]), 0.5);
    assertArray(rocAuc([5, 5, 5, 5], [false, false, true, true]), 0.5);
    assertArray(rocAuc([-Infinity, 0, -0, Infinity], [0, 1, 0, 1]), 0.875);
  });

  it('have no area for one class', () => assertArray(rocAuc([0.2, 0.4], [1, 1]), NaN));

  it('take classes along the last of many axes', () => {
    const { predictions, labels } = CASES[2];
    const [x, y] = [predictions, labels].map((rows) => nd.reshape(rows, [5, 6, 3]));
    for (const given of [y, y.argmax(-1)])
      assertArray(rocAuc(x, given), rocAuc(predictions, labels).item());
  });

  it('refuse what they cannot rank', () => {
    for (const roc of [rocAuc, rocCurve]) {
      assertFails(() => roc([NaN, 1], [0, 1]), 'argument', /got NaN/);
      assertFails(() => roc([0, 1], [0.2, 0.9]), 'argument', /class indices for labels/);
      assertFails(() => roc([0.2, 0.9], [0, 2]), 'argument', /labels in \[0, 2\)/);
      assertFails(() => roc([[0.2], [0.9]], [0, 1]), 'shape', /labels' shape \[2\]/);
      assertFails(() => roc([], []), 'shape', /at least one example/);
      assertFails(() => roc([0.2], [1], { positiveClass: 0 }), 'argument', /there is one/);
      assertFails(() => roc(nd.ones([2, 2, 2]), nd.ones([2, 2, 2])), 'shape', /reshape/);
    }
    assertFails(() => rocCurve(nd.eye(3), [0, 1, 2]), 'argument', /3 curves: give positiveClass/);
  });
});

describe('r2', () => {
  it('keeps its digits far from 0, and sees constant labels', () => {
    assertArray(r2(nd.add([1, 2, 4], 1e9), nd.add([1, 2, 3], 1e9)), 0.5);
    assertArray(r2([0, 0, 0], [0.1, 0.1, 0.1]), -Infinity);
    assertArray(r2([0.1, 0.1, 0.1], [0.1, 0.1, 0.1]), NaN);
    assertArray(r2(Uint8Array.of(1, 2, 4), Uint8Array.of(1, 2, 3)), 0.5, 'float64');
  });

  it('refuses NaN, and shapes that would broadcast', () => {
    assertFails(() => r2([1, NaN], [1, 2]), 'argument', /got NaN/);
    assertFails(() => r2([[1], [2]], [1, 2]), 'shape', /predictions of shape \[2\]/);
    assertFails(() => r2(1, 1), 'shape', /\[n\] or \[n, columns\]/);
    assertFails(() => r2([], []), 'shape', /at least one example/);
  });
});

describe("fit's metrics", () => {
  const rng = new nd.Generator(3);
  const data = {
    x: nd.random.normal([24, 3], 0, 1, { rng, dtype: 'float64' }),
    y: nd.random.integers([24], 0, 3, { rng, dtype: 'int32' }),
  };
  const options = { loss: 'loss', updater: nd.updaters.sgd(), validation: data, batchSize: 4 };

  function classifier(rows) {
    const sd = new nd.SameDiff();
    const y = sd.placeholder('y', { dtype: 'int32', shape: [rows] });
    const logits = sd.placeholder('x', { shape: [rows, 3] }).matmul(sd.variable('w', nd.eye(3)));
    nd.loss.sparseSoftmaxCrossEntropy(logits, y, { name: 'loss' });
    return { sd, y, logits };
  }

  const scoresOf = (logits, y) => [
    f1(logits, y, { zeroDivision: 0, numClasses: 3n }),
    metrics.accuracy(logits, y),
    precision(logits.argmax(1), y, { positiveClass: nd.array(2n) }),
    recall(logits, y, { average: 'none' }).slice(1),
    nd.subtract(1, rocAuc(nd.nn.softmax(logits), y)),
    r2(logits.slice(':', 0), y),
  ];

  for (const rows of [null, 4]) {
    it(`score all the validation data at once, with ${rows} rows declared`, async () => {
      const { sd, y, logits } = classifier(rows);
      const values = scoresOf(logits, y);
      const { arrays } = nd.memory();
      const history = await sd.fit(data, { ...options, metrics: values });
      assert.ok(nd.memory().arrays <= arrays);
      const expected = scoresOf(data.x.matmul(sd.get('w').value()), data.y);
      values.forEach(({ name }, i) =>
        assertClose(history.metrics[name], expected[i], { rtol: 1e-12 }),
      );
    });
  }

  it('refuse a score that is mixed with a batch', async () => {
    const { sd, y, logits } = classifier(null);
    const mixed = f1(logits, y).add(sd.get('loss'));
    const branched = sd.ifCond(
      true,
      () => f1(logits, y),
      () => nd.array(0),
    );
    for (const metric of [mixed, branched]) {
      await assertRejects(
        sd.fit(data, { ...options, metrics: [metric] }),
        'argument',
        /needs f1 of all/,
      );
    }
  });
});
