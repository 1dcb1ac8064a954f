import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import {
  assertArray,
  assertClose,
  assertFails,
  assertSameArray,
  assertType,
} from '../support/assertions.js';
import * as nd from '../support/nd.js';

const normal = (shape, seed = 1) =>
  nd.random.normal(shape, 0, 1, { rng: new nd.Generator(seed), dtype: 'float64' });

describe('vmap', () => {
  it('takes any axis in and out, shared arguments, trees and plain values', () => {
    const [a, b] = [normal([3, 4]), normal([3], 2)];
    const f = ({ x, y }, k, z) => ({ sum: x.add(y).multiply(k), dot: [x.dot(z)], one: 1 });
    const { sum, dot, one } = nd.vmap(f, {
      inAxes: [{ x: -1, y: null }, 0, null],
      outAxes: { sum: 1, dot: 0, one: 0 },
    })({ x: a, y: b }, 2, b);
    assertSameArray(sum, a.add(b.reshape([3, 1])).multiply(2));
    assertClose(dot[0], b.matmul(a), { rtol: 1e-12 });
    assertArray(one, [1, 1, 1, 1]);
    assertArray(
      nd.vmap((x) => x.sum())([
        [1, 2],
        [3, 4],
      ]),
      [3, 7],
    );
    assertType(nd.vmap((x) => nd.linalg.inv(x).sum(0))(nd.zeros([0, 2, 2])), 'float64', [0, 2]);
  });

  it('nests, and gives results of their own', () => {
    const [a, b] = [normal([4, 3]), normal([5, 3], 2)];
    const table = nd.vmap((x) => nd.vmap((y) => x.dot(y))(b))(a);
    assertClose(table, a.matmul(b.T), { rtol: 1e-12 });
    const before = a.copy();
    for (const y of nd.vmap((x) => [x, b])(a)) y.assign(0);
    assertSameArray(a, before);
  });

  it('draws for each example, as a loop would', () => {
    const [inLoop, batched] = [1, 1].map((seed) => new nd.Generator(seed));
    const f = (rng) => (x) => x.add(nd.random.normal([2], 0, 1, { rng }));
    const rows = nd.zeros([3, 2]);
    assertSameArray(nd.vmap(f(batched))(rows), nd.stack([...rows].map(f(inLoop))));
    assert.equal(batched.state, inLoop.state);
  });

  it('writes each example, but no array that they share', () => {
    const rows = nd.ones([2, 2]);
    nd.vmap((x, k) => x.slice(0).assign(k))(rows, [5, 6]);
    assertArray(rows, [
      [5, 1],
      [6, 1],
    ]);
    assertFails(() => nd.vmap((x) => nd.zeros([2]).assign(x))(rows), 'trace', /share/);
  });

  it('names what is wrong', () => {
    const x = nd.ones([2, 3]);
    const same = (y) => y;
    for (const [call, code, message] of [
      [() => nd.vmap(same)(x, x.T), 'shape', /got 2 and 3/],
      [() => nd.vmap(same, { inAxes: 2 })(x), 'shape', /no axis 2/],
      [() => nd.vmap(same, { inAxes: null })(x), 'argument', /examples/],
      [() => nd.vmap(same, { inAxes: [0, 0] })(x), 'argument', /inAxes/],
      [() => nd.vmap(same, { inAxes: 'a' })(x), 'argument', /inAxes/],
      [() => nd.vmap(same, { outAxes: 2 })(x), 'argument', /axis/],
      [() => nd.vmap((y) => y.toArray())(x), 'trace', /where or cond/],
    ]) {
      assertFails(call, code, message);
    }
  });
});

describe('forward mode', () => {
  it('gives the value and its change, for trees', () => {
    const f = ({ a, b }) => [a.multiply(b), a.greater(0), nd.where(b.greater(0), nd.sqrt(b), 0)];
    const [value, change] = nd.jvp(f, { a: [1, 2], b: [4, -1] }, { a: [1, 0], b: [1, 1] });
    assertArray(value[0], [4, -2]);
    assert.deepEqual(
      change.map((y) => y.toArray()),
      [
        [5, 2],
        [false, false],
        [0.25, 0],
      ],
    );
    assertFails(() => nd.jvp(nd.sin, [1, 2], [1]), 'shape', /tangent to have shape \[2\]/);
  });

  it('nests with itself and with grad', () => {
    const cube = (x) => x.pow(3).sum();
    const slope = (f) => (x) => nd.jvp(f, x, 1)[1];
    for (const second of [slope(slope(cube)), slope(nd.grad(cube)), nd.grad(slope(cube))])
      assertArray(second(2), 12);
  });

  it('refuses a custom rule that it cannot transpose', () => {
    const read = nd.customGradient(
      (x) => x.copy(),
      (dy) => dy.toArray(),
    );
    assertFails(() => nd.jvp(read, [1], [1]), 'gradient', /forward mode/);
    assertArray(nd.jacobian((x) => read(nd.tile(x, [2])))([1]), [[1], [1]]);
  });

  it('serves a tall Jacobian, which agrees with the wide one of its transpose', () => {
    const t = nd.linspace(0, 1, 4000).astype('float32');
    const f = ({ a, k }) => [
      nd.exp(t.multiply(k)).multiply(a.slice(0)).add(a.slice(1)),
      k.square(),
    ];
    const x = { a: nd.array([2, 3], { dtype: 'float32' }), k: nd.array(0.5, { dtype: 'float32' }) };
    for (const jacobian of [nd.jacobian(f), nd.jit(nd.jacobian(f))]) {
      const [curve, square] = jacobian(x);
      assertType(curve.a, 'float32', [4000, 2]);
      assertClose(curve.a, nd.stack([nd.exp(t.multiply(0.5)), nd.onesLike(t)], 1), { rtol: 1e-6 });
      assertClose(curve.k, nd.exp(t.multiply(0.5)).multiply(t).multiply(2), { rtol: 1e-6 });
      assert.deepEqual([square.a.toArray(), square.k.item()], [[0, 0], 1]);
    }
  });

  it('takes a large Jacobian in several batches', () => {
    const x = normal([2100]);
    assert.ok(nd.arrayEqual(nd.jacobian((v) => v.square())(x), nd.diag(x.multiply(2))));
  });
});
