// What graphs gain from programs: gradients as nodes, profiles, and runs that can be stopped.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertArray, assertClose, assertFails, assertRejects } from '../support/assertions.js';
import * as nd from '../support/nd.js';

function nestedLoops() {
  const sd = new nd.SameDiff();
  const limit = sd.placeholder('limit', { shape: [] });
  const count = (start, step) =>
    sd.whileLoop(
      [start, 0],
      (_, i) => i.less(limit),
      (total, i) => [step(total), i.add(1)],
    )[0];
  const total = count(0, (outer) => count(outer, (inner) => nd.add(inner, 1, { name: 'step' })));
  nd.identity(total, { name: 'total' });
  return sd;
}

describe('grad of a function of SDVariables', () => {
  it('adds nodes that run, differentiate again, and are saved', async () => {
    const sd = new nd.SameDiff();
    const [x, w] = [sd.placeholder('x', { shape: [2] }), sd.variable('w', 3)];
    const slope = nd.grad((v) => v.pow(3).multiply(w).sum())(x);
    const { value, grad, aux } = nd.valueAndGrad(({ a, b }) => [a.multiply(b).sum(), a.add(1)], {
      hasAux: true,
    })({ a: x, b: slope });
    const curvature = nd.grad((u) =>
      nd
        .grad((v) => v.pow(3).sum())(u)
        .sum(),
    )(x);
    const feeds = { x: [1, 2] };
    for (const graph of [sd, await nd.SameDiff.load(await sd.save())]) {
      const results = graph.output(
        feeds,
        [slope, value, grad.a, grad.b, aux, curvature].map(({ name }) => name),
      );
      assert.deepEqual(
        Object.values(results).map((y) => y.toArray()),
        [[9, 36], 81, [9, 36], [1, 2], [2, 3], [6, 12]],
      );
      assertArray(graph.gradients(feeds, slope.name, ['w']).w, 15);
    }
  });

  it('takes its nodes back if the function does not give one float', () => {
    const sd = new nd.SameDiff();
    const x = sd.placeholder('x', { shape: [2] });
    assertFails(() => nd.grad((v) => v.square())(x), 'shape', /one value/);
    assertFails(() => nd.grad((v) => v.argmax())(x), 'dtype', /floats/);
    assert.equal(sd.nodes.length, 1);
  });
});

describe('profile', () => {
  it('sees inside loops', () => {
    const { outputs, times } = nestedLoops().profile({ limit: 3 }, ['total']);
    assertArray(outputs.total, 9);
    assert.equal(times.find(({ node }) => node === 'step').calls, 9);
  });

  it('can time the optimised run, and says what fused', () => {
    const sd = new nd.SameDiff();
    const product = nd.matmul(sd.placeholder('x'), nd.ones([32, 32]), { name: 'product' });
    const active = nd.nn.relu(nd.add(product, 1, { name: 'biased' }), { name: 'active' });
    nd.sum(nd.sqrt(active, { name: 'root' }), 1, { name: 'y' });
    for (let run = 0; run < 2; run++) {
      const { outputs, times } = sd.profile({ x: nd.ones([64, 32]) }, ['y'], { optimize: true });
      assertClose(outputs.y.max(), 32 * Math.sqrt(33), { rtol: 1e-12 });
      assert.deepEqual(
        times.map(({ node, fused }) => [node, ...fused]),
        [
          ['product', 'biased', 'active'],
          ['root', 'y'],
        ],
      );
    }
  });
});

describe('outputAsync', () => {
  for (const optimize of [true, false]) {
    it(`gives what output gives, beside other runs, with optimize ${optimize}`, async () => {
      const sd = nestedLoops();
      const runs = [120, 2].map((limit) => sd.outputAsync({ limit }, ['total'], { optimize }));
      assertArray(sd.output({ limit: 3 }, ['total']).total, 9);
      assert.deepEqual(
        (await Promise.all(runs)).map(({ total }) => total.item()),
        [14400, 4],
      );
    });
  }

  it('obeys its signal inside nested loops, and leaks nothing', async () => {
    const sd = nestedLoops();
    const { arrays, bytes } = nd.memory();
    await assertRejects(
      sd.outputAsync({ limit: 1e6 }, ['total'], { signal: AbortSignal.timeout(30) }),
      'aborted',
      /outputAsync/,
    );
    assert.ok(nd.memory().arrays <= arrays && nd.memory().bytes <= bytes);
  });

  it('ends if the graph is disposed, and rejects bad input', async () => {
    const sd = nestedLoops();
    await assertRejects(sd.outputAsync({}), 'argument', /limit/);
    await assertRejects(
      sd.outputAsync({ limit: 1 }, ['total'], { signal: 1 }),
      'argument',
      /AbortSignal/,
    );
    const run = sd.outputAsync({ limit: 1e6 });
    sd.dispose();
    await assertRejects(run, 'disposed', /graph/);
  });
});
