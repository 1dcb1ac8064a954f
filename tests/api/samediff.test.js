import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertArray, assertFails, assertSameArray, assertType } from '../support/assertions.js';
import * as nd from '../support/nd.js';

function linearModel() {
  const sd = new nd.SameDiff();
  const x = sd.placeholder('x', { dtype: 'float32', shape: [null, 2] });
  const w = sd.variable('w', [[1], [10]], { dtype: 'float32' });
  return { sd, x, w, y: nd.matmul(x, w).add(0.5, { name: 'y' }) };
}

describe('SameDiff', () => {
  it('infers each value, and computes those asked for', () => {
    const { sd, y } = linearModel();
    assertType(y, 'float32', [null, 1]);
    assert.deepEqual(sd.inputs, [{ name: 'x', dtype: 'float32', shape: [null, 2] }]);
    assert.deepEqual(sd.outputs, [{ name: 'y', dtype: 'float32', shape: [null, 1] }]);
    const results = sd.output({ x: [[1, 2]] }, ['y:0', y]);
    assert.deepEqual(Object.keys(results), ['y:0', 'y']);
    assertArray(results.y, [[21.5]], 'float32');
    assertArray(sd.output({ matmul: [[1]] }).y, [[1.5]]);
  });

  it('copies values on the way in and out', () => {
    const { sd, w } = linearModel();
    const [next, offset] = [nd.ones([2, 1], 'float32'), nd.ones([], 'float32')];
    const z = w.assign(next).add(offset);
    for (const array of [next, offset, w.value(), z.value()]) array.assign(0);
    assertArray(sd.get(z.name).value(), [[2], [2]]);
    assertFails(() => w.assign([1, 2]), 'shape', /node 'w'/);
    assertFails(() => z.assign([[1], [2]]), 'argument', /only a variable/);
  });

  it('takes a depth or a shape from another value', () => {
    const sd = new nd.SameDiff();
    const n = sd.placeholder('n', { dtype: 'int32', shape: [] });
    const hot = nd.oneHot([1], n);
    const counts = nd.random.poisson([n], [0, 0]);
    assertType(hot, 'float32', [1, null]);
    assertType(counts, 'float32', [null, 2]);
    assertArray(hot.value({ n: 3 }), [[0, 1, 0]]);
    assertArray(counts.value({ n: 1 }), [[0, 0]]);
  });

  it('names the feed or node at fault, and keeps working', () => {
    const { sd, x, y } = linearModel();
    const [factors] = nd.linalg.lu(x, { name: 'factors' });
    assertFails(() => y.value(), 'argument', /no value was fed for placeholder 'x'/);
    assertFails(() => y.value({ x: [1, 2] }), 'shape', /feed 'x'/);
    assertFails(() => y.value({ x: nd.ones([1, 2]) }), 'dtype', /feed 'x'.*float32.*float64/);
    assertFails(() => sd.output({}, ['factor']), 'argument', /did you mean 'factors'/);
    assertFails(
      () => factors.value({ x: nd.ones([2, 2], 'float32') }),
      'singular',
      /'factors'.*lu/,
    );
    assertArray(y.value({ x: [[0, 0]] }), [[0.5]]);
  });

  it('adds nothing for a call that fails', () => {
    const { sd, x } = linearModel();
    assertFails(() => x.matmul([1, 2, 3]), 'shape', /^matmul: node 'matmul_\d': expected/);
    assertFails(() => x.add([1], { name: 'y' }), 'argument', /already has a node named 'y'/);
    assertFails(() => x.add(x, { out: nd.zeros([]) }), 'argument', /out/);
    assertFails(() => nd.add(1, 2, { name: 'sum' }), 'argument', /only a graph node/);
    assert.equal(sd.outputs.length, 1);
  });

  it('refuses values of another graph', () => {
    const [one, other] = [linearModel(), linearModel()];
    assertFails(() => one.x.add(other.x), 'argument', /another graph/);
    assertFails(() => one.sd.output({}, [other.w]), 'argument', /another graph/);
  });

  it('never truncates a fed list', () => {
    const n = new nd.SameDiff().placeholder('n', { dtype: 'int32' });
    assertFails(() => n.value({ n: [1.5] }), 'dtype', /feed 'n'.*1\.5/);
  });

  it('runs a chain far deeper than the call stack', () => {
    let x = new nd.SameDiff().placeholder('x');
    for (let i = 0; i < 30_000; i++) x = x.add(1);
    assertArray(x.value({ x: 0 }), 30_000);
    assertArray(x.graph.gradients({ x: 0 }, x, ['x']).x, 1);
  });

  it('frees its values on dispose, but not its results', () => {
    const { bytes } = nd.memory();
    const { sd, w, y } = linearModel();
    const value = w.value();
    sd.dispose();
    sd.dispose();
    assertArray(value, [[1], [10]]);
    value.dispose();
    assert.equal(nd.memory().bytes, bytes);
    assertFails(() => y.add(1), 'disposed', /graph/);
  });
});

describe('sd.gradients', () => {
  it('gives the gradient of a sum, for any value', () => {
    const { sd } = linearModel();
    const { w, x, matmul } = sd.gradients({ x: [[1, 2]] }, 'y', ['w', 'x', 'matmul']);
    assertArray(w, [[1], [2]], 'float32');
    assertArray(x, [[1, 10]]);
    assertArray(matmul, [[1]]);
  });

  it("gives zeros of the input's shape and dtype for indices, shapes, rates and p", () => {
    const sd = new nd.SameDiff();
    const feeds = { whole: nd.array([1n, 2n]), real: nd.array([0.25, 1], { dtype: 'float32' }) };
    const [whole, real] = Object.entries(feeds).map(([name, { dtype }]) =>
      sd.placeholder(name, { dtype, shape: [2] }),
    );
    const { bernoulli, poisson } = nd.random;
    const results = [nd.oneHot(whole, 3), nd.oneHot(real, 3), nd.rank(real)];
    for (const y of [...results, bernoulli(whole, real), poisson(whole, real)]) {
      const gradients = sd.gradients(feeds, y, ['whole', 'real']);
      assertSameArray(gradients.whole, nd.zeros([2], 'int64'));
      assertSameArray(gradients.real, nd.zeros([2], 'float32'));
    }
  });
});
