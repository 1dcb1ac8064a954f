// The user's code, running in the middle of one of the package's calls.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { runInNewContext } from 'node:vm';
import { assertArray, assertFails, assertRejects } from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { regressionData, regressionGraph } from '../support/regression.js';

/** Overwrites the frame, and moves it. */
let frameWords = 300;
const useTheModule = () => nd.scope(() => void nd.ones([2]).slice(' '.repeat(frameWords++) + ':'));

/** The same value, but each read of it runs `act` first. */
const watched = (value, act = useTheModule) =>
  new Proxy(value, { get: (target, key) => (act(), target[key]) });

const withRule = (act) =>
  nd.customGradient(
    (x) => x.multiply(2),
    (dy) => (act(), dy.multiply(2)),
  );

describe('getters and proxies', () => {
  it('may call the module while arguments are read', () => {
    const x = nd.array(watched([watched([1, 2]), [3, 4]]), watched({ shape: watched([4]) }));
    assertArray(nd.sum(x.reshape(watched([2, 2])), watched({ axis: watched([0]) })), [4, 6]);
    assertArray(nd.concat(watched([x.slice(':1'), watched([9])])), [1, 9]);
    assertArray(nd.exec('add', watched({ inputs: watched([1, watched([2])]) }))[0], [3]);
    const sd = new nd.SameDiff();
    sd.placeholder('x', watched({ shape: watched([2]) })).add(watched([1, 2]), { name: 'y' });
    assertArray(sd.output(watched({ x: watched([3, 4]) }), watched(['y'])).y, [4, 6]);
  });

  it('are noticed when they dispose what the call uses', () => {
    for (const use of [
      (x, list) => x.assign(list),
      (x, list) => nd.add(1, list, { out: x }),
      (x, list) => nd.concat([x, list]),
      (x, list) => x.reshape(list),
    ]) {
      const x = nd.zeros([1]);
      assertFails(
        () =>
          use(
            x,
            watched([1], () => x.dispose()),
          ),
        'disposed',
        /array/,
      );
    }
    for (const use of [
      (sd, list) => sd.output({ x: list }),
      (sd, list) => sd.gradients({ x: list }, 'x'),
      (sd, list) => sd.get('w').assign(list),
      (sd, list) => sd.get('w').add(list),
      (sd, list) => sd.constant('c', list),
      (sd, list) =>
        sd.ifCond(
          true,
          () => list[0],
          () => 2,
        ),
      (sd) => sd.makeTrainable(watched(['w'], () => sd.dispose())),
    ]) {
      const sd = new nd.SameDiff();
      sd.placeholder('x').add(sd.variable('w', [1]));
      assertFails(
        () =>
          use(
            sd,
            watched([1], () => sd.dispose()),
          ),
        'disposed',
        /graph/,
      );
    }
  });
});

describe('callbacks', () => {
  it('of withData may dispose the array', () => {
    const x = nd.array([1, 2]);
    assert.equal(
      x.withData((view) => (x.dispose(), nd.zeros([2]), view[1])),
      2,
    );
  });

  it('must be synchronous, in any realm', () => {
    const later = runInNewContext('async () => { throw new Error("unseen"); }');
    for (const call of [nd.scope, (f) => nd.ones([1]).withData(f), (f) => nd.grad(f)(1)]) {
      assertFails(() => call(later), 'argument', /^(scope|withData|grad): .*synchronous/);
    }
  });

  it('of a gradient may run their graph, but not dispose it', () => {
    const sd = new nd.SameDiff();
    let act = () => assertArray(sd.output({ x: 5 }, 'y').y, 10);
    nd.identity(withRule(() => act())(sd.placeholder('x')), { name: 'y' });
    assertArray(sd.gradients({ x: 1 }, 'y', 'x').x, 2);
    act = () => sd.dispose();
    assertFails(() => sd.gradients({ x: 1 }, 'y', 'x'), 'argument', /disposed while it runs/);
    assertArray(sd.output({ x: 1 }, 'y').y, 2);
  });

  it('of a gradient cannot recurse without end', () => {
    const f = withRule(() => nd.grad(f)(1));
    assertFails(() => nd.grad(f)(1), 'limit', /at most 32 deep/);
  });

  it('of fit may dispose its graph between steps', async () => {
    const sd = regressionGraph();
    const fit = (options) => sd.fit(regressionData(), { loss: 'loss', ...options });
    const updater = nd.updaters.adam({ learningRate: () => (sd.dispose(), 1) });
    await assertRejects(fit({ updater }), 'argument', /disposed while it runs/);
    const options = { updater: nd.updaters.adam(), onProgress: () => sd.dispose() };
    await assertRejects(fit(options), 'disposed', /graph/);
  });

  it('of a branch leave nothing in the graph if they throw', () => {
    const sd = new nd.SameDiff();
    let inner;
    const branch = () => ((inner = sd.variable('w', 1)), assertArray(inner.value(), 1), inner);
    assertFails(() => sd.ifCond(true, branch, () => inner.reshape([2])), 'shape', /reshape/);
    assert.deepEqual(sd.nodes, []);
    for (const name of ['v', 'other', 'w']) sd.variable(name, 7);
    assertArray(sd.get('w').value(), 7);
    for (const use of [() => inner.value(), () => inner.assign(2), () => inner.add(1)]) {
      assertFails(use, 'argument', /'w' was taken back/);
    }
  });
});

describe("an overflow of JavaScript's stack", () => {
  /** Calls `work` with less and less missing of the stack that it needs, until it has enough. */
  function overflowEverywhere(work) {
    let [overflows, isDone] = [0, false];
    const descend = () => {
      try {
        descend();
      } catch {
        // The bottom.
      }
      if (isDone) return;
      overflows++;
      work();
      isDone = true;
    };
    descend();
    return overflows;
  }

  it('leaves the module working, wherever in a call it falls', () => {
    const [a, out, wide] = [nd.array([1, 2]), nd.zeros([2]), nd.ones([96, 96])];
    const sd = new nd.SameDiff();
    const x = sd.placeholder('x');
    nd.sum(withRule(() => nd.add(a, a, { out }))(x.matmul(x)).add(1), { name: 'y' });
    const works = [
      () => a.add(a),
      () => wide.matmul(wide).sum(),
      () => nd.multiply(a, 3, { out }),
      () => sd.output({ x: wide }).y,
      () => sd.gradients({ x: a }, 'y', 'x').x,
      () => nd.grad((v) => v.matmul(v))(a),
    ];
    const results = () => nd.scope(() => works.map((work) => work().toArray()));
    const expected = results();
    for (const work of works) {
      assert.ok(overflowEverywhere(work) > 1);
      assert.deepEqual(results(), expected);
    }
  });
});
