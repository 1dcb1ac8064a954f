import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import * as nd from '../support/nd.js';
import { resultOf, SAMPLE_RUNS } from '../support/sample-runs.js';

const heap = () => ({ ...nd.memory(), allocated: nd.NDArray.allocatedBytes() });

describe('the heap stays flat', () => {
  it('over a million mixed ops', () => {
    const rng = new nd.Generator(1);
    const tenOps = (round) =>
      nd.scope(() => {
        const n = 1 + ((round * 7) % 23);
        const x = nd.random.normal([n, 3], 0, 1, { rng });
        const y = nd.concat([x.matmul(x.T), nd.eye(n)]).slice('::2');
        nd.sort(nd.exp(y.astype('float32'))).sum();
      });
    for (let round = 0; round < 100; round++) tenOps(round);
    const before = heap();
    for (let round = 0; round < 100_000; round++) tenOps(round);
    assert.deepEqual(heap(), before);
  });

  for (const name of ['importTensorFlow', 'importSavedModel', 'importOnnx']) {
    it(`over a thousand rounds of ${name} and dispose`, async () => {
      await resultOf(SAMPLE_RUNS[name]);
      const before = heap();
      for (let round = 0; round < 1000; round++) await resultOf(SAMPLE_RUNS[name]);
      const after = heap();
      assert.ok(after.allocated <= before.allocated);
      assert.equal(after.heapBytes, before.heapBytes);
    });
  }
});
