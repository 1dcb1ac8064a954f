import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertArray, assertFails, assertType } from '../support/assertions.js';
import * as nd from '../support/nd.js';

function graphWithScalar() {
  const sd = new nd.SameDiff();
  return { sd, x: sd.placeholder('x', { shape: [] }) };
}

describe('ifCond', () => {
  it('runs and differentiates only the branch that is taken', () => {
    const { sd, x } = graphWithScalar();
    const y = sd.ifCond(
      x.greater(0),
      () =>
        nd.linalg
          .lu(x.reshape([1, 1]))[0]
          .sum()
          .multiply(3),
      () => x.multiply(x),
    );
    assertType(y, 'float64', []);
    assert.deepEqual(
      [2, 0, -3].map((value) => y.value({ x: value }).item()),
      [6, 0, 9],
    );
    assertArray(sd.gradients({ x: -3 }, y, ['x']).x, -6);
    assert.deepEqual(
      sd.outputs.map(({ name }) => name),
      ['if'],
    );
  });

  it('gives several results, of whatever both branches agree on', () => {
    const { sd, x } = graphWithScalar();
    const [vector, count] = sd.ifCond(
      x.less(0),
      () => [x.broadcastTo([2]), x.astype('int32')],
      () => [x.broadcastTo([3]), 7],
    );
    assertType(vector, 'float64', [null]);
    assertArray(vector.value({ x: 1 }), [1, 1, 1]);
    assertArray(count.value({ x: 1 }), 7, 'int32');
  });

  it('names what is wrong, and leaves the graph usable', () => {
    const { sd, x } = graphWithScalar();
    const same = () => x;
    let inner;
    assertFails(() => sd.ifCond(x, same, same), 'dtype', /one bool for the condition/);
    const flag = x.greater(0);
    assertFails(() => sd.ifCond(flag, same, () => flag), 'dtype', /float64 and bool/);
    assertFails(() => sd.ifCond(flag, same, () => [x, x]), 'argument', /1 results from each/);
    assertFails(
      () => sd.ifCond(flag, () => void (inner = x.add(x)), same),
      'argument',
      /one value/,
    );
    assertFails(() => inner.add(x), 'argument', /taken back/);
    sd.ifCond(flag, () => (inner = x.add(x)), same);
    assertFails(() => inner.add(x), 'argument', /only inside its branch/);
    assertFails(() => inner.value({ x: 1 }), 'argument', /only inside its branch/);
    assertArray(x.add(x).value({ x: 1 }), 2);
  });
});

describe('whileLoop', () => {
  it('differentiates through however many iterations ran', () => {
    const { sd, x } = graphWithScalar();
    const n = sd.placeholder('n', { dtype: 'int32', shape: [] });
    const [, power] = sd.whileLoop(
      [0, 1],
      (i) => i.less(n),
      (i, p) => [i.add(1), p.multiply(x)],
    );
    for (const count of [0, 1, 5]) {
      assertArray(power.value({ x: 2, n: count }), 2 ** count);
      assertArray(sd.gradients({ x: 2, n: count }, power, ['x']).x, count * 2 ** (count - 1));
    }
  });

  it('nests with branches and loops, and survives saving', async () => {
    const { sd, x } = graphWithScalar();
    const w = sd.variable('w', 3);
    const sumUpTo = (limit) =>
      sd.whileLoop(
        [0, 0],
        (j) => j.less(limit),
        (j, sum) => [j.add(1), sum.add(w.multiply(x))],
      )[1];
    const body = (i, total) => [
      i.add(1),
      sd.ifCond(
        nd.remainder(i, 2).equal(0),
        () => total.add(sumUpTo(i)),
        () => total,
      ),
    ];
    sd.whileLoop([0, 0], (i) => i.less(5), body, { name: 'loop' });
    for (const graph of [sd, await nd.SameDiff.load(await sd.save())]) {
      assertArray(graph.get('loop:1').value({ x: 2 }), 36);
      assertArray(graph.gradients({ x: 2 }, 'loop:1').w, 12);
    }
  });

  it('lets a shape vary only if told to', () => {
    const { sd, x } = graphWithScalar();
    const start = x.reshape([1]);
    const grow = (options) =>
      sd.whileLoop(
        [start],
        (v) => nd.size(v).less(4),
        (v) => nd.concat([v, v]),
        options,
      )[0];
    assert.throws(grow, { code: 'shape', message: /stay float64 \[1\], got float64 \[2\]/ });
    assertArray(grow({ shapes: [[null]] }).value({ x: 5 }), [5, 5, 5, 5]);
  });

  it('draws new random values in each iteration', () => {
    const { sd } = graphWithScalar();
    const draw = () => nd.random.bernoulli([], 0.5, { graph: sd, dtype: 'float64', seeds: [1] });
    const [, heads] = sd.whileLoop(
      [0, 0],
      (i) => i.less(100),
      (i, n) => [i.add(1), n.add(draw())],
    );
    assert.ok(Math.abs(heads.value().item() - 50) < 25);
  });

  it('stops a loop that does not end', () => {
    const { sd, x } = graphWithScalar();
    const [y] = sd.whileLoop(
      [x],
      (v) => v.less(10),
      (v) => v.add(1),
      { maxIterations: 10 },
    );
    assertArray(y.value({ x: 0 }), 10);
    assertFails(() => y.value({ x: -1 }), 'limit', /node 'while'.*maxIterations, 10/);
  });

  it('refuses nesting that would overflow the stack', () => {
    const { sd, x } = graphWithScalar();
    const flag = x.greater(0);
    const nest = (depth) =>
      depth === 0
        ? x
        : sd.ifCond(
            flag,
            () => nest(depth - 1),
            () => x,
          );
    assertArray(nest(64).value({ x: 1 }), 1);
    assertFails(() => nest(65), 'limit', /64 deep/);
  });
});

describe('summary', () => {
  it('is a table of the nodes', () => {
    const sd = new nd.SameDiff();
    const x = sd.placeholder('x', { dtype: 'float32', shape: [null, 2] });
    nd.matmul(x, sd.variable('w', nd.ones([2, 3], 'float32')), { name: 'y' });
    assert.deepEqual(sd.summary().split('\n'), [
      'Name  Op           Result          Parameters  Inputs',
      '----  -----------  --------------  ----------  ------',
      'x     placeholder  float32 [?, 2]',
      'w     variable     float32 [2, 3]  6',
      'y     matmul       float32 [?, 3]              x, w',
      '3 nodes, 6 parameters',
    ]);
  });
});
