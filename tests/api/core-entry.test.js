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

  it('refuses each importer and exporter, and names the full entry', async () => {
    const names = Object.keys(nd).filter((name) => /^(import|export)[A-Z]/.test(name));
    assert.ok(names.length >= 5);
    for (const name of names) await assert.rejects(nd[name](new Uint8Array(8)), NAMES_FULL_ENTRY);
  });

  it("refuses the importers' ops likewise", () => {
    assert.throws(() => nd.nd4j.exec('add', { inputs: [1, 2] }), NAMES_FULL_ENTRY);
    assert.throws(() => nd.exec('tf.AddN', { inputs: [nd.ones([2])] }), NAMES_FULL_ENTRY);
  });
});
