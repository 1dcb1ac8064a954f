import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { runFresh } from '../support/subprocess.js';

const workOn = (threads) =>
  JSON.parse(
    runFresh(`
      import { threadedWork } from './tests/support/threaded-work.js';
      await nd.init({ threads: ${threads} });
      console.log(JSON.stringify({ threads: nd.runtime().threads, sums: threadedWork(nd) }));`),
  );

describe('threads', () => {
  it('give the same bits however many they are, and let the process end', () => {
    const { sums } = workOn(1);
    for (const threads of [2, 3, 7]) assert.deepEqual(workOn(threads), { threads, sums });
  });

  it('reach memory that has grown since they started, and outlast an error', () => {
    const output = runFresh(`
      await nd.init({ threads: 2 });
      assert.throws(() => nd.linalg.lu(nd.zeros([5000, 4, 4])), { code: 'singular' });
      for (const n of [1e5, 1e6, 1e7]) console.log(nd.ones([n]).add(1).sum().item() / n);`);
    assert.equal(output, '2\n2\n2');
  });

  it('give way to one, with the reason, if memory has no room for them', () => {
    const output = runFresh(`
      await nd.init({ threads: 8, maxMemory: 2 ** 22 });
      console.log(nd.runtime().threads, nd.runtime().threadsReason, nd.rank([1]).item());`);
    assert.equal(output, '1 maxMemory has no room for 8 threads 1');
  });
});
