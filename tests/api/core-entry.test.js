import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { describe, it } from 'node:test';
import * as full from 'nd4wasm';

const skip = !existsSync('dist/core.js') && 'a development build has it only with --core';
const nd = skip ? undefined : await import('nd4wasm/core');
await Promise.all([nd?.init(), full.init()]);

const NAMES_FULL_ENTRY = { name: 'NdError', code: 'unsupported', message: /from 'nd4wasm'/ };

describe('nd4wasm/core', { skip }, () => {
  it('has the names and the ops of the full entry', () => {
    assert.deepEqual(Object.keys(nd), Object.keys(full));
    assert.deepEqual(nd.ops(), full.ops());
  });

  it('computes, differentiates and compiles as the full entry does', () => {
    const results = [nd, full].map(({ array, grad, jit, linalg, nn }) => {
      const loss = (a) => nn.softmax(linalg.inv(a).matmul(a.T)).square().sum();
      return jit(grad(loss))(
        array([
          [4, 1],
          [2, 3],
        ]),
      ).toArray();
    });
    assert.deepEqual(...results);
  });

  it('opens a saved graph of its own ops', async () => {
    const sd = new full.SameDiff();
    full.square(sd.placeholder('x', { dtype: 'float64', shape: [2] }), { name: 'y' });
    const opened = await nd.SameDiff.load(await sd.save());
    assert.deepEqual(opened.output({ x: nd.array([2, 3]) }, ['y']).y.toArray(), [4, 9]);
  });

  it("refuses a saved graph that holds an importer's op, and names the full entry", async () => {
    const sd = new full.SameDiff();
    const x = sd.placeholder('x', { dtype: 'float64', shape: [2] });
    full.nd4j.exec('add', { inputs: [x, x] });
    await assert.rejects(nd.SameDiff.load(await sd.save()), NAMES_FULL_ENTRY);
  });

  it('refuses each importer and exporter, and names the full entry', async () => {
    const names = Object.keys(nd).filter((name) => /^(import|export)[A-Z]/.test(name));
    assert.ok(names.length >= 5);
    for (const name of names) await assert.rejects(nd[name](new Uint8Array(8)), NAMES_FULL_ENTRY);
  });

  it("refuses the importers' ops likewise", () => {
    assert.throws(() => nd.nd4j.exec('add', { inputs: [1, 2] }), NAMES_FULL_ENTRY);
    assert.throws(() => nd.nd4j.ops(), NAMES_FULL_ENTRY);
    assert.throws(() => new nd.DynamicCustomOp('add'), NAMES_FULL_ENTRY);
    assert.throws(() => nd.exec('tf.AddN', { inputs: [nd.ones([2])] }), NAMES_FULL_ENTRY);
  });
});
