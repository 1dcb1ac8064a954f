import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertArray, assertClose, assertFails, assertRejects } from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { regressionData, regressionGraph, weightsOf } from '../support/regression.js';

const { adam, sgd } = nd.updaters;
const reloaded = async (sd) => nd.SameDiff.load(await sd.save());
const cosine = (steps, learningRate = 1) => nd.schedules.cosine({ learningRate, steps });
const decay = (first) => (step) => first / 2 ** step;

describe("a graph's schedule", () => {
  /** Each step lowers w by its rate. */
  function slope() {
    const sd = new nd.SameDiff();
    nd.add(sd.variable('w', 0), sd.placeholder('x'), { name: 'loss' });
    return sd;
  }

  /** The rates of two further steps. */
  async function ratesOf(sd, learningRate) {
    const path = weightsOf(sd);
    const onProgress = () => path.push(...weightsOf(sd));
    const updater = learningRate === undefined ? undefined : sgd({ learningRate });
    await sd.fit({ x: [0, 0] }, { loss: 'loss', updater, batchSize: 1, onProgress });
    return [path[0] - path[1], path[1] - path[2]];
  }

  const halving = nd.schedules.step({ learningRate: 1, factor: 0.5, steps: 1 });
  for (const [name, first, second, step] of [
    ['another cosine', cosine(2), cosine(4), 0],
    ['a cosine at another rate', cosine(4), cosine(4, 2), 0],
    ['a schedule after a number', 1, halving, 0],
    ['a function after a number', 1, decay(1), 0],
    ['a function after a schedule', cosine(4), decay(1), 0],
    ['another function of the same text', decay(1), decay(2), 0],
    ['a function that only starts the same', decay(1), (step) => 1 / 4 ** step, 0],
    ['an equal cosine', cosine(6), cosine(6), 2],
    ['an equal function', decay(1), decay(1), 2],
  ]) {
    it(`is at step ${step} for ${name}, also after saving`, async () => {
      const sd = slope();
      await ratesOf(sd, first);
      for (const each of [await reloaded(sd), sd]) {
        assertClose(await ratesOf(each, second), [step, step + 1].map(second), { atol: 1e-14 });
        const later = await ratesOf(await reloaded(each), second);
        assertClose(later, [step + 2, step + 3].map(second), { atol: 1e-14 });
      }
    });
  }

  it('refuses a fit that starts after its cosine has fallen to 0', async () => {
    const sd = slope();
    const rates = await ratesOf(sd, cosine(2));
    for (const each of [await reloaded(sd), sd]) {
      await assertRejects(ratesOf(each, cosine(2)), 'argument', /2 steps.*resetUpdater/);
      await assertRejects(ratesOf(each), 'argument', /resetUpdater/);
      each.resetUpdater();
      assertClose(await ratesOf(each), rates, { atol: 1e-14 });
    }
  });

  it("follows a rate that is set on the graph's updater", async () => {
    const [sd, updater] = [slope(), sgd({ learningRate: 8 })];
    await sd.fit({ x: [0] }, { loss: 'loss', updater });
    updater.learningRate = halving;
    for (const each of [await reloaded(sd), sd]) assert.deepEqual(await ratesOf(each), [1, 0.5]);
  });

  it('starts afresh with the moments after resetUpdater', async () => {
    const [data, used, fresh] = [regressionData(), regressionGraph(), regressionGraph()];
    const options = { loss: 'loss', shuffle: false, updater: adam({ learningRate: cosine(3) }) };
    await used.fit(data, options);
    for (const name of ['w', 'b']) fresh.get(name).assign(used.get(name).value());
    used.resetUpdater();
    await used.fit(data);
    await fresh.fit(data, options);
    assert.deepEqual(weightsOf(used), weightsOf(fresh));
  });
});

describe('an eager updater', () => {
  const make = () => adam({ learningRate: cosine(9, 0.1) });
  const step = (updater, w, t) => nd.scope(() => updater.update({ w }, { w: w.add(t) }));

  it('updates two models as two updaters would', () => {
    const run = (updaters) => {
      const models = [nd.array([1, 2]), nd.array([-30, 5])];
      for (let t = 0; t < 5; t++) models.forEach((w, i) => step(updaters.at(i), w, t));
      return models.map((w) => w.toArray());
    };
    assert.deepEqual(run(Array(2).fill(make())), run([make(), make()]));
  });

  it('knows weights under a new view, and frees the moments of those that are gone', () => {
    const run = (updater) =>
      nd.scope(() => {
        const flat = nd.array([1, 2, 3]);
        for (let t = 0; t < 4; t++) nd.scope(() => void step(updater, flat.slice('1:'), t));
        return flat.slice('1:').toArray();
      });
    const [updater, alone, w] = [make(), make(), nd.array([2, 3])];
    for (let t = 0; t < 4; t++) step(alone, w, t);
    assert.deepEqual(run(updater), w.toArray());
    const { arrays } = nd.memory();
    for (let i = 0; i < 3; i++) assert.deepEqual(run(updater), w.toArray());
    assert.ok(nd.memory().arrays <= arrays);
  });

  it('refuses weights that are made anew at each step, unless it has nothing to remember', () => {
    const run = (updater, disposes) => {
      let w = nd.array([1]);
      try {
        for (let t = 0; t < 300; t++) {
          const old = step(updater, w, 0).w;
          w = old.clip(-1, 1);
          if (disposes) old.dispose();
        }
      } finally {
        updater.dispose();
      }
      return w;
    };
    for (const disposes of [true, false]) {
      assertFails(() => run(adam(), disposes), 'argument', /parameters\.w is a new array.*assign/);
      assertClose(run(sgd(), disposes), [0.99 ** 300], { rtol: 1e-12 });
    }
  });
});

describe("an updater's options", () => {
  const sloppy = (statement, updater) => new Function('updater', statement)(updater);

  it('can be read and set, which keeps the moments', () => {
    const options = { learningRate: 1, momentum: 0.5 };
    const [w, updater] = [nd.zeros([]), sgd(options)];
    options.learningRate = 100;
    updater.update(w, -1);
    sloppy('updater.learningRate *= 2; updater.momentum = 0.25; updater.clipValue = 1', updater);
    assertArray(updater.update(w, -9), 3.5);
    assert.deepEqual({ ...updater.options }, { learningRate: 2, momentum: 0.25, clipValue: 1 });
    assert.deepEqual([updater.learningRate, updater.clipNorm], [2, undefined]);
  });

  it('start a new schedule at its step 0', () => {
    const [w, updater] = [nd.zeros([]), sgd({ learningRate: decay(1) })];
    updater.update(w, -1);
    updater.learningRate = decay(8);
    assertArray(updater.update(w, -1), 9);
  });

  it('refuse what would change nothing, outside strict mode too', () => {
    const updater = adam({ learningRate: cosine(9) });
    for (const [statement, message] of [
      ['updater.beta1 = 1', /^adam: .*beta1/],
      ['updater.learningRate = undefined', /a value for learningRate/],
      ['updater.learningrate = 1', /did you mean 'learningRate'/],
      ['updater.momentum = 0.5', /unknown option 'momentum'/],
      ['updater.kind = "sgd"', /another updater/],
      ['updater.options = {}', /set each/],
      ['updater.options.learningRate = 1', /set updater\.learningRate/],
      ['updater.options.clipNorm = 1', /set updater\.clipNorm/],
      ['updater.learningRate.settings.steps = 1', /another schedule/],
    ]) {
      assertFails(() => sloppy(statement, updater), 'argument', message);
    }
  });

  it('tell updaters apart, which cannot be cloned', () => {
    assert.throws(() => structuredClone(adam()), /kind and options/);
    assert.notDeepEqual(adam(), adam({ beta1: 0.5 }));
    assert.deepEqual(structuredClone(sgd().options), { learningRate: 0.01, momentum: 0 });
  });
});

describe("a batch norm's running statistics", () => {
  /** One step on a batch of mean 2 and variance 1. Gives the variables that `statistics` made. */
  async function fitted(statistics, { uses = 1, ...options } = {}) {
    const sd = new nd.SameDiff();
    const x = sd.placeholder('x', { shape: [null, 1] });
    let loss = sd.variable('w', 0);
    const given = { ...statistics(sd), momentum: 0.5, name: 'norm', ...options };
    for (let i = 0; i < uses; i++) {
      loss = loss.add(nd.nn.batchNorm(x, { ...given, name: `norm${i}` }));
    }
    try {
      await sd.fit({ x: [[1], [3]] }, { loss, updater: sgd() });
    } catch (error) {
      assertArray(sd.get('w').value(), 0);
      throw error;
    }
    return weightsOf(sd).slice(1);
  }
  const pair = (sd, dtype) => sd.variable('both', [[10], [21]], { dtype });
  const rows = (both) => ({ mean: both.slice(0), variance: both.slice(1) });

  for (const [name, statistics] of Object.entries({
    slices: (sd) => rows(pair(sd)),
    'slices of a cast': (sd) => rows(pair(sd, 'float16').astype('float64')),
    'casts of slices': (sd) => {
      const { mean, variance } = rows(pair(sd, 'float32'));
      return { mean: mean.astype('float64'), variance: variance.astype('float32').copy() };
    },
    'a reversed copy': (sd) => rows(nd.flip(nd.flip(pair(sd)).astype('float32'))),
    'the results of a branch': (sd) => {
      const both = pair(sd, 'float32');
      const cast = () => both.astype('float64');
      return rows(sd.ifCond(true, cast, cast));
    },
  })) {
    it(`are updated through ${name}`, async () =>
      assert.deepEqual(await fitted(statistics), [6, 11]));
  }

  it('take in each use of a layer', async () => {
    assert.deepEqual(await fitted((sd) => rows(pair(sd)), { uses: 2 }), [4, 6]);
  });

  it('are refused before the step if they cannot be updated, unless the layer is frozen', async () => {
    for (const statistics of [
      () => ({ mean: [0], variance: nd.ones([1]) }),
      (sd) => rows(sd.constant('both', [[0], [1]])),
      (sd) => rows(nd.exp(pair(sd))),
      (sd) => rows(pair(sd, 'int32').astype('float64')),
    ]) {
      await assertRejects(fitted(statistics), 'argument', /'norm0'.*sd\.variable.*training: false/);
      await fitted(statistics, { training: false });
    }
  });

  it('cannot share a variable with a scale, which would never be trained', async () => {
    const packed = (sd) => {
      const all = sd.variable('all', [[0], [1], [1]]);
      return { ...rows(all), scale: all.slice(2) };
    };
    await assertRejects(fitted(packed), 'argument', /'all'.*separate variables/);
  });
});
