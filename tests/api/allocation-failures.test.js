import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import * as nd from '../support/nd.js';
import { resultOf, SAMPLE_RUNS } from '../support/sample-runs.js';
import { runFresh } from '../support/subprocess.js';

const { failAllocations, allocatedBytes } = nd.NDArray;
/** A block that is allocated anew may have 8 bytes more of padding, but a leak is at least this. */
const MIN_BLOCK = 16;

/** Whether any allocation failed, and the result if the run gave one all the same. */
async function attempt(run, after, count) {
  failAllocations(after, count);
  try {
    const result = await run();
    return { result, hasFailed: failAllocations(0, 0) < count };
  } catch (error) {
    failAllocations(0, 0);
    assert.equal(error.code, 'out_of_memory', `allocation ${after}: ${error.stack}`);
    return { hasFailed: true };
  }
}

describe('a failure of any allocation', () => {
  it('leaves the tables that are built on first use to be built again', async () => {
    let after = 0;
    while ((await attempt(() => nd.add(1, 2).dispose(), after, 1)).hasFailed) after++;
    assert.ok(after > 100);
    assert.equal(
      nd.scope(() => nd.add(1, 2).item()),
      3,
    );
  });

  for (const [name, sample] of Object.entries(SAMPLE_RUNS)) {
    it(`in ${name} leaks nothing, and the same call then succeeds`, async () => {
      const expected = await resultOf(sample);
      const before = allocatedBytes();
      // One alone, and all from there on, which leaves no memory for the error either.
      for (const count of [1, 2 ** 30]) {
        for (let after = 0, hasFailed = true; hasFailed; after++) {
          const subject = await sample.open?.();
          const outcome = await attempt(() => sample.run(subject), after, count);
          ({ hasFailed } = outcome);
          assert.ok(hasFailed || after > 5);
          assert.deepEqual(outcome.result ?? (await sample.run(subject)), expected, `${after}`);
          subject?.dispose();
          assert.ok(allocatedBytes() - before < MIN_BLOCK, `allocation ${after} leaked`);
        }
      }
    });
  }
});

describe('a loop that forgets to dispose', () => {
  const forget = (size, options) =>
    runFresh(`
      await nd.init(${JSON.stringify(options)});
      const x = nd.ones([${size}]);
      const loop = () => { for (;;) x.add(1); };
      try { nd.scope(loop); } catch (error) { console.log(error.code, error.message); }
      console.log(x.add(1).mean().item());`);

  it('is told of scope, whatever the size of its arrays', () => {
    for (const size of [4, 1e5]) {
      const output = forget(size, { maxMemory: 2 ** 23 });
      assert.match(output, /^out_of_memory add: .*\d+ arrays are alive.*nd\.scope\(\)\n2$/);
    }
  });

  it("ends before the engine's own heap is full", () => {
    assert.match(forget(1, {}), /^out_of_memory add: too many arrays; 2097152 .*scope\(\)\n2$/);
  });
});
