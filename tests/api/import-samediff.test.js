import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertArray, assertFails, assertRejects } from '../support/assertions.js';
import { arraysOf, assertTensors, fixturesOf, importCase } from '../support/graph-case.js';
import * as nd from '../support/nd.js';
import { openSavedGraph, sealSavedGraph } from '../support/saved-graph.js';
import { readFixture } from '../support/shared-cases.js';

const recordings = fixturesOf('samediff').flatMap(([, cases]) => cases);
const recording = (name) => recordings.find((item) => item.name === name);
const bytesOf = (name) => Buffer.from(recording(name).model, 'base64');
const special = (file) =>
  Buffer.from(readFixture('nd4j-kinds.jsonl.gz').find(({ name }) => name === file).bytes, 'base64');
const names = (values) => values.map(({ name }) => name).sort();

/** The file with some text replaced by text of the same length. */
function edited(name, from, to) {
  const text = bytesOf(name).toString('latin1');
  assert.ok(text.includes(from) && from.length === to.length);
  return Buffer.from(text.replaceAll(from, to), 'latin1');
}

describe('importSameDiff', () => {
  it('keeps the names of inputs, weights and outputs', async () => {
    const sd = await nd.importSameDiff(bytesOf('two losses'));
    assert.deepEqual(names(sd.inputs), ['label', 'x']);
    assert.deepEqual(sd.inputs[0].shape, [null, 3]);
    assert.deepEqual(names(sd.variables), ['b', 'unused', 'w']);
    assert.deepEqual(names(sd.outputs), ['first', 'second']);
  });

  it('offers constants to makeTrainable only in a frozen graph', async () => {
    const frozen = await nd.importSameDiff(bytesOf('a Fortran constant'));
    assert.deepEqual(frozen.makeTrainable(), ['sd_var']);
    const other = await nd.importSameDiff(bytesOf('a loop that reads outer values'));
    assert.deepEqual(other.makeTrainable(), []);
  });

  it('names each result of a node', async () => {
    const sd = await nd.importSameDiff(bytesOf('results with names of their own'));
    const { green, blue } = sd.output({ x: [[1, 2, 3]] }, ['green', 'blue']);
    assertArray(green, [2]);
    assertArray(blue, [3]);
    assert.deepEqual(names(sd.outputs), ['red', 'y']);
  });

  it("drops a loop's counter, and limits its iterations", async () => {
    const sd = await nd.importSameDiff(bytesOf('loops in a row'), { maxIterations: 2 });
    assert.ok(!sd.nodes.some(({ name }) => name.includes('counter')));
    assertFails(() => sd.output({ x: [[1, 2, 3]] }, 'y'), 'limit', /maxIterations, 2/);
  });

  it('lets placeholders take any shape when asked', async () => {
    const file = bytesOf('a mean of all');
    const strict = await nd.importSameDiff(file);
    assertFails(() => strict.output({ x: [1, 3] }), 'shape', /'x'/);
    assertArray((await nd.importSameDiff(file, { anyShape: true })).output({ x: [1, 3] }).y, 2);
    await assertRejects(nd.importSameDiff(file, { anyShape: 1 }), 'argument', /anyShape/);
  });

  it('keeps unknown ops and strings as unsupported nodes', async () => {
    const sd = await nd.importSameDiff(special('unsupported.fb'));
    assert.deepEqual(sd.unsupported.map(({ op }) => op).sort(), [
      'cube_bp',
      'identity with strings',
      'variable with strings',
    ]);
    const feeds = { x: [[1, 2, 3]] };
    assertArray(sd.output(feeds, 'y').y, [[-1, -2, -3]]);
    assertFails(() => sd.output(feeds, 'after'), 'unsupported', /cube_bp/);
  });

  it('refuses a branch whose condition the file has lost', async () => {
    const sd = await nd.importSameDiff(special('lost-condition.fb'));
    assertFails(() => sd.output({ x: [[1, 2, 3]] }, 'y'), 'unsupported', /branches of constants/);
  });

  it('gives a format error for a file that is cut short, and leaks nothing', async () => {
    const file = bytesOf('Adam with its state');
    const before = nd.memory().arrays;
    for (let length = 1; length < file.length - 16; length += 37) {
      await assertRejects(nd.importSameDiff(file.subarray(0, length)), 'format', /^importSameDiff/);
    }
    assert.equal(nd.memory().arrays, before);
    const damaged = edited('Adam with its state', '"updater" :', '"updater" ;');
    await assertRejects(nd.importSameDiff(damaged), 'format', /training configuration/);
    assert.equal(nd.memory().arrays, before);
  });

  it('refuses a small file whose shared tables expand without bound', async () => {
    // Each of many updater states is the same table, whose keys are one long string many times.
    const [count, length] = [20_000, 20_000];
    const words = [28, 22 | (16 << 16), 4 << 16, 8, 0, 0, 12, 24, 12, 8, 8, 0, count];
    const table = words.length + count + 2;
    while (words.length < table - 2) words.push(4 * (table - words.length));
    words.push(8 | (8 << 16), 4 << 16, 8, 4, count);
    const string = words.length + count;
    while (words.length < string) words.push(4 * (string - words.length));
    words.push(length);
    const file = Buffer.concat([
      Buffer.from(Int32Array.from(words).buffer),
      Buffer.alloc(length + 4),
    ]);
    await assertRejects(nd.importSameDiff(file), 'limit', /expand to more than/);
  });
});

describe("a SameDiff file's training", () => {
  const ADAM = 'Adam with its state';
  const feedsOf = (name) => arraysOf(recording(name).inputs);

  it('is described by sd.training, after saving too', async () => {
    const sd = await nd.SameDiff.load(await (await importCase(recording(ADAM))).save());
    const { updater, ...rest } = sd.training;
    assert.equal(updater.kind, 'nd4jAdam');
    assert.deepEqual(rest, {
      loss: 'loss',
      steps: 4,
      epochs: 4,
      lossVariables: ['loss'],
      features: ['x'],
      labels: ['label'],
    });
  });

  it('takes all rows at once, until it is given a batch size or an updater', async () => {
    for (const [options, steps] of [
      [{}, 1],
      [{ batchSize: 10 }, 4],
      [{ updater: nd.updaters.adam() }, 2],
    ]) {
      const sd = await importCase(recording(ADAM));
      await sd.fit(feedsOf(ADAM), options);
      await sd.fit(feedsOf(ADAM));
      assert.equal(sd.training.steps, 4 + 2 * steps);
    }
  });

  it('resumes bit for bit after saving in the middle', async () => {
    for (const name of [
      'AMSGrad whose second moment falls',
      'a schedule of momentum',
      'RampSchedule',
    ]) {
      const sd = await importCase(recording(name));
      await sd.fit(feedsOf(name));
      const copy = await nd.SameDiff.load(await sd.save());
      for (const graph of [sd, copy]) await graph.fit(feedsOf(name), { epochs: 2 });
      assert.deepEqual(copy.get('w').value().data(), sd.get('w').value().data());
    }
  });

  for (const [theirs, ours] of Object.entries({
    AdaMax: 'adaMax',
    AMSGrad: 'amsGrad',
    Nadam: 'nadam',
    AdaDelta: 'adaDelta',
    AdaBelief: 'adaBelief',
  })) {
    it(`shows that nd.updaters.${ours} has ND4J's formula and defaults`, async () => {
      const name = `${theirs} from the start`;
      const { nextStep, steps, check } = recording(name);
      const sd = await importCase(recording(name));
      await sd.fit([feedsOf(name)], { updater: nd.updaters[ours](), epochs: steps });
      assertTensors(sd.output({}, Object.keys(nextStep)), nextStep, check);
    });
  }

  it('keeps its regularisation and direction from another loss', async () => {
    const sd = await importCase(recording('maximising'));
    const before = sd.get('b').value();
    const updater = nd.updaters.sgd({ learningRate: 1 });
    await sd.fit(feedsOf('maximising'), { loss: sd.get('b').sum(), updater, batchSize: 99 });
    assert.deepEqual(sd.get('b').value().data(), before.subtract(1).data());
  });

  for (const [name, from, to, remedy] of [
    [ADAM, 'config.Adam', 'config.Lion', { updater: nd.updaters.sgd() }],
    ['RampSchedule', 'RampSchedule', 'HomeSchedule', { updater: nd.updaters.sgd() }],
    [ADAM, 'L1Regularization', 'L3Regularization', { loss: 'y' }],
  ]) {
    it(`refuses ${to} by name when fit needs it, and changes nothing`, async () => {
      const imported = await nd.importSameDiff(edited(name, from, to));
      const sd = await nd.SameDiff.load(await imported.save());
      const before = sd.get('w').value().data();
      await assertRejects(sd.fit(feedsOf(name)), 'unsupported', new RegExp(to));
      assert.deepEqual(sd.get('w').value().data(), before);
      await sd.fit(feedsOf(name), remedy);
      assert.notDeepEqual(sd.get('w').value().data(), before);
    });
  }

  it("leaves a batch norm's mean and variance alone", async () => {
    const sd = await importCase(recording('a batch norm'));
    const before = sd.output({}, names(sd.variables));
    await sd.fit(feedsOf('a batch norm'), { loss: 'y', updater: nd.updaters.sgd() });
    const isTrained = (name) => !nd.arrayEqual(sd.get(name).value(), before[name]);
    assert.deepEqual(names(sd.variables).filter(isTrained), ['beta', 'gamma']);
  });

  it('refuses a saved file that gives a variable two sets of moments, and leaks nothing', async () => {
    const parts = openSavedGraph(Buffer.from(await (await importCase(recording(ADAM))).save()));
    parts.graph.training.moments.push(parts.graph.training.moments[0]);
    const before = nd.memory().arrays;
    await assertRejects(nd.SameDiff.load(sealSavedGraph(parts)), 'format', /two sets of moments/);
    assert.equal(nd.memory().arrays, before);
  });

  it("refuses another updater's state", async () => {
    const name = 'AdaGrad with its state';
    const sd = await nd.importSameDiff(edited(name, 'config.AdaGrad', 'config.RmsProp'));
    await assertRejects(sd.fit(feedsOf(name)), 'unsupported', /state 'grad' does not suit/);
  });
});
