import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { runFresh } from '../support/subprocess.js';

/** Runs `before`, then prints the results of work that crosses the boundary in every way. */
const resultsAfter = (before) =>
  JSON.parse(
    runFresh(`
      import { resultOf, SAMPLE_RUNS } from './tests/support/sample-runs.js';
      import { threadedWork } from './tests/support/threaded-work.js';
      await nd.init({ threads: 2 });
      ${before}
      // The frame moves when it grows, as it does for this slice.
      const results = [String(nd.arange(3).slice(' '.repeat(2000) + '1:')), threadedWork(nd)];
      const [rng] = new nd.Generator(1).spawn(1);
      results.push(String(nd.random.poisson([4], 9, { rng })), rng.state);
      assert.throws(() => new nd.SameDiff().get('名'.repeat(99)), /no value named '名{99}'/);
      assert.equal(typeof new nd.Generator().state, 'string');
      for (const sample of Object.values(SAMPLE_RUNS)) results.push(await resultOf(sample));
      console.log(JSON.stringify(results, (_, x) => (typeof x === 'bigint' ? String(x) : x)));`),
  );

describe('above the 2 GiB address line', () => {
  it('arrays, graphs, text, generators and threads work as they do below it', () => {
    const high = resultsAfter(`
      const length = 2 ** 31 + 8;
      const low = nd.zeros([length], 'uint8');
      low.slice('-3:').assign([1, 2, 3]);
      assert.deepEqual(low.withData((view) => [view.length, view.at(-1)]), [length, 3]);
      assert.deepEqual(low.slice('::-' + 2 ** 30).toArray(), [3, 0, 0]);
      assert.deepEqual(nd.take(low, [length - 2, -3]).toArray(), [2, 1]);
      assert.equal(low.max().item(), 3);
      globalThis.held = [low];
      // Whatever is still free below the line is filled too.
      do held.push(nd.zeros([1], 'uint8'));
      while (held.length < 1e5 && held.slice(-99).some((x) => nd.NDArray.handleOf(x) < 2 ** 31));
      assert.ok(nd.NDArray.withBytes(held.at(-1), (bytes) => bytes.byteOffset) > 2 ** 31);
      assert.throws(() => nd.zeros([length], 'uint8'), { code: 'out_of_memory' });`);
    assert.deepEqual(high, resultsAfter(''));
  });
});

describe('growth of the heap', () => {
  for (const threads of [1, 2]) {
    it(`spares what a user holds, and waits for withData, on ${threads} thread(s)`, () => {
      const output = runFresh(`
        await nd.init({ threads: ${threads} });
        const grow = () => nd.zeros([nd.memory().heapBytes], 'uint8').dispose();
        const x = nd.array([1, 2]);
        const copies = [x.data(), x.bytes(), await nd.saveNpy(x)];
        const texts = copies.map(String);
        x.withData((view) => (grow(), (view[0] = 5)));
        const large = nd.zeros([2 ** 20]);
        // Only a view of the heap itself holds it still, and with threads there are none.
        const tryToGrow = ${threads} > 1 ? grow : () => assert.throws(grow, /inside withData/);
        large.withData((view) => (x.withData(tryToGrow), tryToGrow(), (view[0] = 7)));
        assert.equal(large.sum().item(), 7);
        assert.throws(() => x.withData(() => assert.fail('stop')), /stop/);
        nd.flip(x).withData((view) => (grow(), (view[0] = 6)));
        grow();
        assert.deepEqual(copies.map(String), texts);
        console.log(String(x));`);
      assert.equal(output, '[5. 6.]');
    });
  }
});
