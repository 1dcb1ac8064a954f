import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertClose, assertRejects } from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { regressionData, regressionGraph, weightsOf } from '../support/regression.js';

const data = regressionData();
const sgd = (options) => ({
  loss: 'loss',
  updater: nd.updaters.sgd({ learningRate: 0.3 }),
  ...options,
});
const batchAt = (start) => ({
  x: data.x.slice(start, start + 20),
  y: data.y.slice(start, start + 20),
});

describe('fit', () => {
  it('learns, and returns a history with validation', async () => {
    const sd = regressionGraph();
    const validation = regressionData(45);
    const options = { epochs: 80, batchSize: 8, validation, metrics: ['distance'] };
    const { loss, validationLoss, metrics } = await sd.fit(data, sgd(options));
    assertClose(weightsOf(sd), [3, -2, 1], { atol: 1e-6 });
    assert.ok(loss.length === 80 && loss[79] < loss[0] * 1e-9);
    const last = sd.output(validation, ['loss', 'distance']);
    assertClose(
      [validationLoss[79], metrics.distance[79]],
      [last.loss, last.distance].map((x) => x.mean().item()),
      { rtol: 1e-6 },
    );
  });

  it('shows every row once in each epoch, in a new order that the seed decides', async () => {
    const orders = async (options) => {
      const sd = new nd.SameDiff();
      const seen = [];
      const spy = nd.customGradient(
        nd.multiply,
        (dy, [, x]) => (seen.push(...x.data()), [dy.sum(), null]),
      );
      const loss = spy(sd.variable('w', 0), sd.placeholder('x'));
      await sd.fit({ x: nd.arange(10) }, sgd({ loss, epochs: 2, batchSize: 4, ...options }));
      return [seen.slice(0, 10), seen.slice(10)];
    };
    const [first, second] = await orders({ seed: 1 });
    const rows = [...Array(10).keys()];
    assert.deepEqual([first.toSorted(), second.toSorted()], [rows, rows]);
    assert.notDeepEqual(first, second);
    assert.deepEqual(await orders({ seed: 1 }), [first, second]);
    assert.notDeepEqual(await orders({ seed: 2 }), [first, second]);
    assert.deepEqual(await orders({ shuffle: false }), [rows, rows]);
  });

  it('takes batches from a list, or from a function that gives an async iterable', async () => {
    const batches = [0, 20, 40].map(batchAt);
    async function* stream() {
      yield* batches;
    }
    const results = [];
    for (const source of [data, batches, stream]) {
      const sd = regressionGraph();
      const history = await sd.fit(source, sgd({ epochs: 2, batchSize: 20, shuffle: false }));
      results.push([weightsOf(sd), history]);
    }
    assert.deepEqual(results.slice(1), [results[0], results[0]]);
    await assertRejects(regressionGraph().fit(stream(), sgd({ epochs: 2 })), 'argument', /once/);
  });

  it('trains only the variables named, and none that the loss ignores', async () => {
    const sd = regressionGraph();
    sd.variable('spare', 5);
    await sd.fit(data, { loss: 'loss', updater: nd.updaters.adamW(), variables: ['b', 'spare'] });
    const [w0, w1, b, spare] = weightsOf(sd);
    assert.deepEqual([w0, w1, b > 0, spare], [0, 0, true, 5]);
  });

  it('leaves the mean and variance of a frozen batch norm alone', async () => {
    for (const variables of [undefined, ['scale', 'mean', 'variance']]) {
      const sd = new nd.SameDiff();
      const [scale, mean] = ['scale', 'mean'].map((name) => sd.variable(name, [1, 1]));
      const variance = sd.variable('variance', Float32Array.of(1, 1)).astype('float64');
      const y = nd.nn.batchNorm(sd.placeholder('x'), { scale, mean, variance, training: false });
      await sd.fit({ x: data.x }, sgd({ loss: nd.square(y), variables }));
      assert.deepEqual(
        weightsOf(sd).map((value) => value === 1),
        [false, false, true, true, true, true],
      );
    }
  });

  it('skips what an interrupted epoch has done only if the same batches come again', async () => {
    const [a, b, c] = [0, 20, 40].map(batchAt);
    const stepsAfter = async (first, second, options) => {
      const [sd, controller] = [regressionGraph(), new AbortController()];
      const onProgress = ({ step }) => step === 2 && controller.abort();
      const stopped = sd.fit(first, sgd({ batchSize: 10, onProgress, signal: controller.signal }));
      await assert.rejects(stopped, { code: 'aborted' });
      let steps;
      await sd.fit(second, { ...options, onProgress: ({ step }) => (steps = step - 2) });
      return steps;
    };
    for (const [second, steps] of [
      [[a, b, c], 1],
      [() => [a, b, c], 1],
      [[b, a, c], 3],
      [[a, { ...b, y: b.y.toReversed() }, c], 3],
      [() => [c, b, a], 3],
      [[a], 1],
      [[b, c].values(), 2],
    ]) {
      assert.equal(await stepsAfter([a, b, c], second), steps);
    }
    assert.equal(await stepsAfter(data, data), 3);
    assert.equal(await stepsAfter(data, data, { seed: 9 }), 5);
    assert.equal(await stepsAfter(data, { ...data, y: data.y.map((y) => -y) }), 5);
  });

  it('reports progress, with an estimate of the time left', async () => {
    const reports = [];
    await regressionGraph().fit(data, sgd({ epochs: 2, onProgress: (p) => reports.push(p) }));
    const places = reports.map(
      (p) => `${p.epoch} ${p.batch}/${p.batches} ${p.step} ${p.epochEnded}`,
    );
    assert.deepEqual(places.slice(0, 4), [
      '1 1/2 1 false',
      '1 2/2 2 false',
      '1 2/2 2 true',
      '2 1/2 3 false',
    ]);
    assert.ok(reports[0].secondsLeft > 0 && reports.at(-1).secondsLeft === 0);
  });

  it('lets timers run, and obeys their signal', async () => {
    const controller = new AbortController();
    setTimeout(() => controller.abort(), 1);
    const sd = regressionGraph();
    const running = sd.fit(data, sgd({ epochs: 1e9, signal: controller.signal }));
    await assertRejects(sd.fit(data, sgd()), 'argument', /already/);
    await assert.rejects(running, { name: 'AbortError', code: 'aborted' });
  });

  it('stops at a NaN loss, with the weights of the last good step', async () => {
    const [sd, clean] = [regressionGraph(), regressionGraph()];
    const options = sgd({ batchSize: 20, shuffle: false });
    const spoilt = { ...data, y: data.y.with(25, NaN) };
    await assertRejects(
      sd.fit(spoilt, options),
      'diverged',
      /^fit: epoch 1, batch 2: the loss is NaN/,
    );
    await clean.fit(batchAt(0), options);
    assert.deepEqual(weightsOf(sd), weightsOf(clean));
  });

  it('names what is wrong with its arguments', async () => {
    const refused = (given, options, code, message) =>
      assertRejects(regressionGraph().fit(given, sgd(options)), code, message);
    await refused({ ...data, y: [1] }, {}, 'shape', /'y' has 1 rows.*50/);
    await refused({ x: data.x }, {}, 'argument', /no value was fed for placeholder 'y'/);
    await refused(data, { loss: 'los' }, 'argument', /did you mean 'loss'/);
    await refused(data, { loss: 'y' }, 'gradient', /no variable/);
    await refused(data, { updater: 'adam' }, 'argument', /nd\.updaters\.adam\(\)/);
    await refused(data, { batchsize: 1 }, 'argument', /did you mean 'batchSize'/);
    await refused(data, { variables: ['x'] }, 'argument', /'x' is not a float variable/);
    await refused([], {}, 'argument', /no batches/);
  });

  it('holds memory flat over 10,000 steps, and frees it all with the graph', async () => {
    const { bytes } = nd.memory();
    const sd = regressionGraph();
    const readings = [];
    const onProgress = ({ step, epochEnded }) =>
      epochEnded && step % 1000 === 0 && readings.push(nd.memory());
    await sd.fit(data, {
      loss: 'loss',
      updater: nd.updaters.adam(),
      epochs: 200,
      batchSize: 1,
      onProgress,
    });
    assert.equal(readings.length, 10);
    for (const key of ['arrays', 'bytes', 'heapBytes']) {
      assert.ok(
        readings.every((reading) => reading[key] <= readings[0][key]),
        key,
      );
    }
    sd.dispose();
    assert.ok(nd.memory().bytes <= bytes);
  });
});
