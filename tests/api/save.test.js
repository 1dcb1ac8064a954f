import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { describe, it } from 'node:test';
import {
  ALL_DTYPES,
  assertArray,
  assertClose,
  assertRejects,
  assertSameArray,
} from '../support/assertions.js';
import { graphDef, placeholderNode } from '../support/graph-def.js';
import * as nd from '../support/nd.js';
import { Chance } from '../support/random-arrays.js';
import { regressionData, regressionGraph, weightsOf } from '../support/regression.js';

const reloaded = async (sd) => nd.SameDiff.load(await sd.save());

function headerOf(file) {
  const end = 8 + Number(Buffer.from(file).readBigUInt64LE());
  return { header: JSON.parse(Buffer.from(file).toString('utf8', 8, end)), data: file.slice(end) };
}

describe('a saved graph', () => {
  it('keeps values of every dtype under any names, and saves to the same bytes again', async () => {
    const [sd, chance] = [new nd.SameDiff(), new Chance(1)];
    const names = ['__metadata__', '__proto__', '\ufeff重み:0', '7', ...ALL_DTYPES.slice(4)];
    names.forEach((name, i) => sd.variable(name, chance.array(chance.shape(), ALL_DTYPES[i])));
    const again = await reloaded(sd);
    for (const name of names) assertSameArray(again.get(name).value(), sd.get(name).value());
    assert.deepEqual(await again.save(), await sd.save());
  });

  it('keeps every kind of argument', async () => {
    const sd = new nd.SameDiff();
    const x = sd.placeholder('x', { shape: [null] });
    nd.oneHot(x, 2, { on: NaN, off: -0, axis: 0 });
    nd.add(x.astype('int64'), 2n ** 60n + 1n);
    nd.concat([x, [Infinity]])
      .slice('::-1')
      .reshape([1, -1])
      .sum(0, { keepdims: true });
    const [before, after] = [sd, await reloaded(sd)].map((graph) => graph.output({ x: [1] }));
    assert.deepEqual(Object.keys(after), Object.keys(before));
    for (const name in before) assertSameArray(after[name], before[name]);
  });

  it('keeps the place of each random stream', async () => {
    const graph = new nd.SameDiff();
    for (const stream of [{}, { seeds: [1, 2] }]) nd.random.poisson([9], 50, { graph, ...stream });
    const first = graph.output();
    const [next, again] = [await reloaded(graph), graph].map((sd) => Object.values(sd.output()));
    next.forEach((x, i) => assertSameArray(x, again[i]));
    assert.notDeepEqual(next[1].data(), Object.values(first)[1].data());
  });

  it('keeps unsupported imported nodes', async () => {
    const nodes = [placeholderNode('x', 'int8', null), { name: 'y', op: 'Odd', input: ['x'] }];
    const again = await reloaded(await nd.importTensorFlow(graphDef(nodes)));
    assert.deepEqual(again.unsupported, [{ node: 'y', op: 'Odd' }]);
  });

  it('resumes from the middle of an epoch, bit for bit', async () => {
    const data = regressionData();
    const learningRate = nd.schedules.cosine({ learningRate: 0.1, steps: 30 });
    const options = { loss: 'loss', batchSize: 8, epochs: 4 };
    const updater = () => nd.updaters.adamW({ learningRate, clipNorm: 1 });
    let saving;
    const sd = regressionGraph({ noise: 0.5 });
    const onProgress = ({ step }) => void (step === 10 && (saving = sd.save()));
    const { loss } = await sd.fit(data, { ...options, updater: updater(), seed: 5, onProgress });

    for (const given of [{}, { updater: updater(), seed: 5 }]) {
      const again = await nd.SameDiff.load(await saving);
      const history = await again.fit(data, { ...options, ...given, epochs: 3 });
      assert.deepEqual([weightsOf(again), history.loss], [weightsOf(sd), loss.slice(1)]);
    }
  });

  it('resumes with the options of the last fit', async () => {
    const [data, sd] = [regressionData(), regressionGraph()];
    let saving;
    const onProgress = ({ step }) => void (step === 3 && (saving = sd.save()));
    const options = { loss: 'loss', batchSize: 8, shuffle: false, variables: ['w'] };
    await sd.fit(data, { ...options, updater: nd.updaters.adam(), onProgress });
    const again = await nd.SameDiff.load(await saving);
    await again.fit(data);
    assert.deepEqual(weightsOf(again), weightsOf(sd));
    await again.fit(data, { loss: 'loss' });
    assert.notEqual(again.get('b').value().item(), 0);
  });

  it('is a safetensors file, with its weights under their own names', async () => {
    const sd = new nd.SameDiff();
    sd.variable('flags', [true]);
    sd.variable('w', Float32Array.of(1, 2));
    const { header, data } = headerOf(await sd.save());
    assert.deepEqual(header.w, { dtype: 'F32', shape: [2], data_offsets: [0, 8] });
    assert.deepEqual(header.flags, { dtype: 'BOOL', shape: [1], data_offsets: [8, 9] });
    assert.deepEqual([...new Float32Array(data.buffer, 0, 2)], [1, 2]);
  });
});

describe('SameDiff.load', async () => {
  const sd = new nd.SameDiff();
  sd.variable('w', [1, 2]).add(3, { name: 'y' });
  const file = await sd.save();
  const edited = (from, to) =>
    Buffer.from(Buffer.from(file).toString('latin1').replace(from, to), 'latin1');

  for (const version of [1, 2]) {
    it(`opens the sample of version ${version}, and carries on from it`, async () => {
      const sample = (ending) =>
        new URL(`../fixtures/saved-graph-v${version}.${ending}`, import.meta.url);
      const { data, options, loss, w, counts } = JSON.parse(readFileSync(sample('json'), 'utf8'));
      const old = await nd.SameDiff.load(sample('safetensors'));
      assertClose((await old.fit(data, options)).loss, loss, { rtol: 1e-5 });
      assertClose(old.get('w').value(), w, { rtol: 1e-5 });
      assertArray(old.get('counts').value(), counts);
      assertArray(old.get('odd').value(), 2n ** 53n + 1n);
    });
  }

  for (const kind of ['integers', 'images', 'matrices']) {
    it(`keeps version 1's results for ${kind}, also once they are saved again`, async () => {
      const sample = (ending) => new URL(`../fixtures/saved-${kind}-v1.${ending}`, import.meta.url);
      const { feeds, outputs, relaxed } = JSON.parse(readFileSync(sample('json'), 'utf8'));
      if (nd.runtime().variant === 'relaxed') Object.assign(outputs, relaxed);
      const old = await nd.SameDiff.load(sample('safetensors'));
      for (const graph of [old, await nd.SameDiff.load(await old.save())]) {
        const results = Object.entries(graph.output(feeds, Object.keys(outputs)));
        const described = results.map(([name, y]) => [name, [y.dtype, y.toJSON()]]);
        assert.deepEqual(Object.fromEntries(described), outputs);
      }
    });
  }

  it('refuses a file by its cause', async () => {
    for (const [bytes, code, message] of [
      [file.subarray(0, -1), 'format', /^SameDiff\.load: the file is truncated by 1 bytes/],
      [file.subarray(0, 50), 'format', /truncated/],
      [new Uint8Array(0), 'format', /truncated/],
      [file.with(-1, 0), 'format', /corrupted: tensor 'w' fails its checksum/],
      [edited('\\"3\\"', '\\"4\\"'), 'format', /corrupted: the graph's description/],
      [edited('version":"3"', 'version":"4"'), 'unsupported', /newer release.*version 4/],
      [edited(/nd4wasm/g, 'another'), 'format', /no nd4wasm graph/],
      [new Uint8Array(20), 'format', /not a safetensors file/],
    ]) {
      await assertRejects(nd.SameDiff.load(bytes), code, message);
    }
  });

  it('never gives other numbers after damage to any byte', async () => {
    for (let i = 0; i < file.length; i++) {
      await nd.SameDiff.load(file.with(i, file[i] ^ (1 << (i % 8)))).then(
        (loaded) => assertArray(loaded.output().y, [4, 5]),
        (error) => assert.ok(error instanceof nd.NdError, error),
      );
    }
  });
});

it('saves the graph as it was at the call, whatever happens before the promise settles', async () => {
  const sd = new nd.SameDiff();
  const large = nd.arange(3e6);
  sd.constant('frozen', large).add(sd.variable('w', large), { name: 'y' });
  const saving = sd.save();
  sd.makeTrainable('frozen');
  for (const name of ['frozen', 'w']) sd.get(name).assign(nd.zerosLike(large));
  const later = sd.save();
  sd.dispose();
  assert.ok(nd.arrayEqual((await nd.SameDiff.load(await saving)).output().y, large.multiply(2)));
  assert.ok(!(await nd.SameDiff.load(await later)).output().y.any());
});
