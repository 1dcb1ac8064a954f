// How nd.nd4j.exec is called, and the ops that ND4J itself cannot judge.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertArray, assertFails, assertType } from '../support/assertions.js';
import { reloaded } from '../support/graph-case.js';
import * as nd from '../support/nd.js';

const all = (op, inputs, iArgs, more) => nd.nd4j.exec(op, { inputs, iArgs, ...more });
const run = (...call) => all(...call)[0];
const ints = (...values) => Int32Array.from(values);
const grid = () => nd.arange(6).reshape([3, 2]);

describe('nd.nd4j.exec', () => {
  it('refuses an unknown op by name, case included', () => {
    assertFails(() => run('skipgram', [nd.eye(2)]), 'unsupported', /'skipgram' is not supported/);
    assertFails(() => run('where', [[true]]), 'unsupported', /did you mean 'Where'/);
  });

  it('refuses a list that is too long or too short', () => {
    assertFails(() => run('add', [1, 2], [0]), 'argument', /at most 0 iArgs, got 1/);
    assertFails(() => run('abs', [1, 2]), 'argument', /at most 1 inputs, got 2/);
    assertFails(() => run('add', [1]), 'argument', /more inputs, got 1/);
    assertFails(() => run('add_scalar', [1]), 'argument', /more tArgs, got 0/);
    assertFails(() => run('abs', [1], [], { bArgs: [true] }), 'argument', /at most 0 bArgs/);
    assertFails(() => run('abs', [1], [], { dArgs: ['int8'] }), 'argument', /at most 0 dArgs/);
  });

  it('refuses items of the wrong kind', () => {
    assertFails(() => run('stack', [1], [0.5]), 'argument', /whole numbers for iArgs/);
    assertFails(() => run('reduce_sum', [1], [], { bArgs: [1] }), 'argument', /true or false/);
    assertFails(() => run('cast', [1], [50]), 'unsupported', /dtype number 50/);
    assertFails(() => run('abs', [1], [], { attrs: {} }), 'argument', /attrs/);
    assertFails(() => run('abs', [1], [], { rng: new nd.Generator(1) }), 'argument', /no rng/);
  });

  it('refuses what it cannot honour', () => {
    const square = nd.eye(2);
    assertFails(
      () => run('matmul', [square, square], [], { tArgs: [1, 1] }),
      'unsupported',
      /beta/,
    );
    assertFails(() => run('divide', [ints(1), ints(0)]), 'argument', /zero|by 0/);
    assertFails(() => run('scatter_add', [[1, 2], ints(-1), [1]]), 'argument', /indices/);
  });

  it('writes into outputs, which set the dtype of an op that may give any', () => {
    const outputs = [nd.zeros([2], { dtype: 'int8' })];
    assert.equal(run('fill', [[2]], [], { tArgs: [3], outputs }), outputs[0]);
    assertArray(outputs[0], [3, 3]);
    assertFails(() => run('abs', [[1, 2]], [], { outputs }), 'dtype', /expected out to be/);
  });

  it('keeps all 64 bits of an iArg', () => {
    assertArray(run('fill', [[1]], [2n ** 62n + 1n], { dArgs: ['int64'] }), [2n ** 62n + 1n]);
  });

  it('gives arrays of their own, and leaves none behind', () => {
    const x = grid();
    const before = nd.memory().arrays;
    nd.scope(() => {
      run('identity', [x]).assign(9);
      assertFails(() => run('concat', [x, ints(1)], [0]), 'dtype', /one dtype/);
    });
    assert.equal(nd.memory().arrays, before);
    assertArray(x.ravel(), [0, 1, 2, 3, 4, 5]);
  });

  it('follows a computed shape through a batch of any size', () => {
    const sd = new nd.SameDiff();
    const x = sd.placeholder('x', { shape: [null, 2, 3] });
    const sizes = run('shape_of', [x]);
    const parts = [run('gather', [sizes], [0, 0]), run('size_at', [x], [2]), BigInt64Array.of(2n)];
    const y = run('reshape', [x, run('concat', parts, [0])], [-99]);
    assert.deepEqual(y.shape, [null, 3, 2]);
    assertType(y.value({ x: nd.zeros([4, 2, 3]) }), 'float64', [4, 3, 2]);
    sd.dispose();
  });
});

describe("ND4J's samplers", () => {
  const moments = (x) => [x.mean().item(), x.std().item()];

  it('read their parameters as ND4J does', () => {
    for (const [op, tArgs, mean, deviation] of [
      ['distribution_uniform', [1, 4], 2.5, Math.sqrt(0.75)],
      ['distribution_gaussian', [1, 2], 1, 2],
      ['distribution_truncated', [1, 2], 1, 2 * 0.8796],
      ['distribution_lognormal', [0, 0.5], Math.exp(0.125), 0.6039],
      ['distribution_binomial', [10, 0.4], 4, Math.sqrt(2.4)],
      ['distribution_bernoulli', [0.2], 0.2, 0.4],
      ['random_exponential', [4], 0.25, 0.25],
    ]) {
      const [m, d] = moments(run(op, [], [40000], { tArgs, rng: new nd.Generator(1) }));
      assert.ok(Math.abs(m - mean) < 0.03 * deviation && Math.abs(d / deviation - 1) < 0.03, op);
    }
  });

  it('draw afresh in each run of a seeded node, after save and load too', async () => {
    const sd = new nd.SameDiff();
    const call = (more) => run('random_poisson', [[30], 9], [1, 2], more);
    const first = call({ graph: sd, name: 'y' }).value().toArray();
    assert.deepEqual(first, call().toArray());
    const graphs = await reloaded(sd);
    const [second, loaded] = graphs.map((graph) => graph.get('y').value().toArray());
    assert.notDeepEqual(second, first);
    assert.deepEqual(loaded, second);
    for (const graph of graphs) graph.dispose();
  });
});

describe("ND4J's ops where ND4J fails or is wrong", () => {
  it('make views from points, intervals and new axes', () => {
    const view = (...index) => run('create_view', [grid(), ...index]);
    assertArray(view([0, 1, 1, -1, 1]), [4, 5]);
    assertArray(view([1, 2, 1, 0, 2, 2, 1], [0, 1, 1, 1, 1]), [1, 5]);
    assertArray(view([1, 2, 1, 0, 1, 1, 0], [3, 1, 10, 1], [2, 0, 1, 1]), [[[0, 1]]]);
    assertFails(() => view([4]), 'argument', /a point, an interval/);
  });

  it('take their operands as SameDiff passes them', () => {
    assertArray(run('scatter_update', [[1, 2, 3], ints(2), [9]]), [1, 2, 9]);
    assertArray(run('repeat', [[1, 2], ints(2, 1)], [0]), [1, 1, 2]);
    assertType(run('set_shape', [grid(), ints(1, 6)]), 'float64', [1, 6]);
    assertArray(run('embedding_lookup', [[1, 2], [3, 4], ints(1)], [0]), [[3, 4]]);
    assertType(run('reduce_sum', [grid(), ints()]), 'float64', [3, 2]);
  });

  it('multiply matrices that are in C order', () => {
    const inputs = [[2], [0], grid(), grid()];
    const product = run('batched_gemm', inputs, [1, 0, 2, 2, 3, 3, 3, 2, 1]);
    assertArray(product.ravel(), [40, 52, 52, 70]);
  });

  it('rotate a sign bit, and reduce a first segment of one element', () => {
    assertArray(run('cyclic_shift_bits', [ints(-8), ints(1)]), [-15]);
    assertArray(run('segment_prod', [[-1, 2, 3], ints(0, 2, 2)]), [-1, 1, 6]);
    assertArray(run('strided_slice', [[1, 2, 3, 4]], [0, 0, 0, 0, 0, 3, 0, -1]), [4, 3, 2]);
  });

  it('route a value through switch and merge', () => {
    for (const taken of [false, true]) {
      const [ifFalse, ifTrue] = all('switch', [[1, 2], nd.array(taken)]);
      const merged = run('merge', [run('neg', [ifFalse]), run('square', [ifTrue])]);
      assertArray(merged, taken ? [1, 4] : [-1, -2]);
    }
  });
});
