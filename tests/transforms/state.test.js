// What a compiled function does when something that it relied on changes.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertArray, assertFails, assertRejects } from '../support/assertions.js';
import * as nd from '../support/nd.js';

describe('jit and changing state', () => {
  it('sees a change to a captured TypedArray', () => {
    const table = new Float64Array([1, 2]);
    const f = nd.jit((x) => x.multiply(table));
    assertArray(f(nd.ones([2])), [1, 2]);
    table[1] = 5;
    assertArray(f(nd.ones([2])), [1, 5]);
    f.dispose();
  });

  it('sees a change to a field of an instance or a Map', () => {
    const settings = new (class {
      rate = 2;
      more = new Map([['shift', 1]]);
      self = this;
    })();
    const f = nd.jit((x, { rate, more }) => x.multiply(rate).add(more.get('shift')));
    assertArray(f(nd.array(1), settings), 3);
    settings.rate = 3;
    assertArray(f(nd.array(1), settings), 4);
    settings.more.set('shift', 10);
    assertArray(f(nd.array(1), settings), 13);
    f.dispose();
  });

  it('traces again once an array whose size it read is disposed', () => {
    let data = nd.zeros([2]);
    const f = nd.jit((x) => x.divide(data.size));
    assertArray(f(nd.array(8)), 4);
    data.dispose();
    data = nd.zeros([4]);
    assertArray(f(nd.array(8)), 2);
    f.dispose();
  });

  it('traces again once a graph that it ran is disposed', () => {
    const graphFor = (factor) => {
      const sd = new nd.SameDiff();
      sd.placeholder('x', { shape: [] }).multiply(factor, { name: 'y' });
      return sd;
    };
    let sd = graphFor(2);
    const f = nd.jit((x) => sd.output({ x }, 'y').y);
    assertArray(f(nd.array(1)), 2);
    sd.dispose();
    sd = graphFor(3);
    assertArray(f(nd.array(1)), 3);
    for (const each of [f, sd]) each.dispose();
  });

  it('traces again once its updater is disposed', () => {
    let sgd = nd.updaters.sgd({ learningRate: 1 });
    const step = nd.jit((w) => sgd.update(w, nd.onesLike(w)));
    const w = nd.array(0);
    assertArray(step(w), -1);
    sgd.dispose();
    sgd = nd.updaters.sgd({ learningRate: 10 });
    assertArray(step(w), -11);
    step.dispose();
  });

  it('refuses what only the first call would do to an updater', () => {
    const adam = nd.updaters.adam();
    const attempts = {
      changed: () => void (adam.learningRate = 1),
      disposed: () => adam.dispose(),
      made: (w) => nd.updaters.adam().update(w, nd.onesLike(w)),
    };
    for (const [what, f] of Object.entries(attempts)) {
      assertFails(() => nd.jit(f)(nd.array(0)), 'trace', new RegExp(`cannot be ${what} inside`));
    }
  });

  it('names take for a traced index', () => {
    const f = nd.jit((x, i) => x.slice(i));
    assertFails(() => f(nd.ones([2]), nd.array(1, { dtype: 'int32' })), 'trace', /read with take/);
  });
});

describe('the memory of traces', () => {
  const used = () => nd.NDArray.allocatedBytes();

  it('is bounded when each has large constants', () => {
    const f = nd.jit((x, n) => x.add(nd.array(new Float64Array(2 ** 19).fill(n))).sum());
    const before = used();
    for (let n = 0; n < 16; n++) nd.scope(() => assertArray(f(nd.array(0), n), n * 2 ** 19));
    assert.ok(used() - before < 6 * 2 ** 22);
    f.dispose();
  });

  it('lets go of a disposed capture when any function is next traced', () => {
    const before = used();
    const large = nd.ones([2 ** 20]);
    const [f, g] = [nd.jit((x) => x.add(large).sum()), nd.jit((x) => x.add(1))];
    f(nd.array(0));
    large.dispose();
    g(nd.array(0));
    assert.ok(used() - before < 2 ** 20);
    for (const each of [f, g]) each.dispose();
  });
});

describe('a paused run', () => {
  it('fails if its argument is overwritten', async () => {
    const sum = (x) => nd.scan((n) => [n.add(x), null], 0, null, { length: 1e9 })[0];
    const [f, x] = [nd.jit(sum), nd.array(1)];
    const run = f.runAsync([x], { signal: AbortSignal.timeout(5000) });
    x.assign(2);
    await assertRejects(run, 'argument', /overwritten before it had ended/);
    f.dispose();
  });
});

describe('writes and rules under transforms', () => {
  it('refuses to overwrite a shared array under vmap', () => {
    const count = nd.array(0);
    const f = nd.vmap((x) => (count.assign(count.add(1)), x));
    assertFails(() => f(nd.ones([3])), 'trace', /all examples share/);
    assertArray(count, 0);
  });

  it('refuses null in outAxes', () => {
    assertFails(() => nd.vmap((x) => x, { outAxes: [0, null] }), 'argument', /cannot hold null/);
  });

  const clipped = nd.customGradient(
    (x) => x.multiply(1),
    (dy) => nd.clip(dy, -0.5, 0.5),
  );

  it('refuses forward mode through a rule that is not linear', () => {
    assertFails(() => nd.jvp(clipped, nd.array(1), nd.array(1)), 'gradient', /in proportion/);
  });

  it('takes a Jacobian backwards when a loop holds such a rule', () => {
    const f = (x) => nd.scan((c) => [clipped(c), c], x, null, { length: 3 })[1];
    assertArray(nd.jacobian(f)(nd.array(1)), [1, 0.5, 0.5]);
  });

  it('leaves the start of a loop alone, though its carry is updated in place', () => {
    const start = nd.zeros([4096]);
    const indices = nd.array([[1], [2], [1]], { dtype: 'int32' });
    const [counts] = nd.scan((c, i) => [c.add(nd.oneHot(i, 4096).sum(0)), null], start, indices);
    assertArray(counts.slice(':4'), [0, 2, 1, 0]);
    assert.equal(start.any(), false);
  });

  it('builds a loop on one SDVariable', () => {
    const sd = new nd.SameDiff();
    const x = sd.placeholder('x', { shape: [] });
    const y = nd.whileLoop(
      x,
      (v) => v.less(10),
      (v) => v.multiply(2),
    );
    assertArray(sd.output({ x: 3 }, y)[y.name], 12);
    sd.dispose();
  });
});
