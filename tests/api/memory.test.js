import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertArray, assertFails } from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { runFresh } from '../support/subprocess.js';

function growthDuring(body) {
  const before = nd.memory();
  body();
  return { arrays: nd.memory().arrays - before.arrays, bytes: nd.memory().bytes - before.bytes };
}

describe('dispose', () => {
  it('frees the elements with their last view', () => {
    const x = nd.zeros([100]);
    const view = x.slice(':2');
    assert.deepEqual(
      growthDuring(() => x.dispose()),
      { arrays: -1, bytes: 0 },
    );
    assert.deepEqual(
      growthDuring(() => view[Symbol.dispose]()),
      { arrays: -1, bytes: -800 },
    );
    assert.deepEqual(
      growthDuring(() => view.dispose()),
      { arrays: 0, bytes: 0 },
    );
  });

  it('makes every later use an error', () => {
    const x = nd.zeros([1]);
    assert.equal(x.size, 1);
    x.dispose();
    for (const use of [() => x.shape, () => x.data(), () => nd.add([1], x), () => x.assign(1)]) {
      assertFails(use, 'disposed', /disposed/);
    }
  });

  it('is noticed when a later argument causes it', () => {
    const x = nd.zeros([1]);
    const list = Object.defineProperty([0], 0, { get: () => (x.dispose(), 1) });
    assertFails(() => nd.add(x, list), 'disposed', /^add: /);
  });

  it('is not needed for lists given as arguments', () => {
    const growth = growthDuring(() => nd.add([1, 2], Float32Array.of(1, 2)).dispose());
    assert.deepEqual(growth, { arrays: 0, bytes: 0 });
  });
});

describe('scope', () => {
  it('frees all but what is returned or kept', () => {
    let [kept, result] = [];
    const growth = growthDuring(() => {
      result = nd.scope(() => {
        nd.scope(() => (kept = nd.keep(nd.array(1))));
        const inner = nd.scope(() => nd.array(2));
        return { list: [inner.add(1)], map: new Map([['key', inner.add(2)]]) };
      });
    });
    assert.equal(growth.arrays, 3);
    assert.deepEqual([kept, result.list[0], result.map.get('key')].map(Number), [1, 3, 4]);
  });

  it('frees everything when its function throws', () => {
    const body = () => nd.zeros([5]).reshape([2]);
    const growth = growthDuring(() => assert.throws(() => nd.scope(body), nd.NdError));
    assert.deepEqual(growth, { arrays: 0, bytes: 0 });
  });

  it('frees every array of a long loop', () => {
    const loop = () => {
      for (let i = 0, last = nd.array(0); i < 5000; i++) {
        const next = last.add(1);
        if (i % 3 > 0) last.dispose();
        last = next;
      }
    };
    assert.deepEqual(
      growthDuring(() => nd.scope(loop)),
      { arrays: 0, bytes: 0 },
    );
  });

  it('leaves out, graphs and generators to their owners', () => {
    const out = nd.zeros([]);
    let [variable, rng] = [];
    nd.scope(() => {
      nd.scope(() => nd.add(1, 2, { out }));
      variable = new nd.SameDiff().variable('w', nd.array([7]));
      rng = new nd.Generator(1);
    });
    assertArray(out, 3);
    assertArray(variable.value(), [7]);
    assertArray(nd.random.bernoulli([], 1, { rng }), 1);
  });

  it('refuses an async function', () => {
    assertFails(() => nd.scope(async () => nd.zeros([1])), 'argument', /synchronous/);
  });
});

describe('the garbage collector', () => {
  it('frees the arrays and graphs that were dropped, and no others', () => {
    const source = `
      await nd.init();
      const held = nd.ones([2]);
      (() => {
        const disposedLate = Array.from({ length: 3000 }, () => nd.zeros([10]));
        disposedLate.slice(0, 1500).forEach((x) => x.dispose());
        nd.scope(() => nd.keep(nd.zeros([10])));
        new nd.SameDiff().constant('c', [1, 2, 3]);
      })();
      for (let i = 0; i < 200 && nd.memory().bytes > 16; i++) {
        await new Promise((resolve) => setTimeout(resolve, 5));
        gc();
      }
      console.log(nd.memory().arrays, nd.memory().bytes, String(held));`;
    assert.equal(runFresh(source, ['--expose-gc']), '1 16 [1. 1.]');
  });
});
