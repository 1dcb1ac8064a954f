import assert from 'node:assert/strict';
import { it } from 'node:test';
import * as nd from '../support/nd.js';

it("gives an op's description once nd4wasm/op-docs is imported", async () => {
  assert.match(nd.opInfo('lu').doc, /import 'nd4wasm\/op-docs'/);
  await import('nd4wasm/op-docs');
  assert.match(nd.opInfo('lu').doc, /^LU factorisation/);
  assert.deepEqual(
    nd.ops().filter((name) => !nd.opInfo(name).doc.endsWith('.')),
    [],
  );
});
