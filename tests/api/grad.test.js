import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertArray, assertClose, assertFails, assertType } from '../support/assertions.js';
import * as nd from '../support/nd.js';

const EXACT = { rtol: 1e-14 };
const cube = (x) => x.multiply(x).multiply(x).sum();

describe('grad and valueAndGrad', () => {
  it('follow nested objects and lists, and pass further arguments through', () => {
    const f = ({ layers: [w, b], count }, k) => w.multiply(b).multiply(count).sum().multiply(k);
    const start = { layers: [Float32Array.of(1, 2), 3], count: 2n, unused: [[0]], none: null };
    const { value, grad } = nd.valueAndGrad(f)(start, 10);
    assertArray(value, 180);
    assertArray(grad.layers[0], [60, 60], 'float32');
    assertArray(grad.layers[1], 60, 'float64');
    assertArray(grad.count, 0n);
    assertArray(grad.unused, [[0]]);
    assert.equal(grad.none, null);
  });

  it('nest to any order, without confusing their variables', () => {
    let derivative = nd.sin;
    for (let order = 0; order < 5; order++) derivative = nd.grad(derivative);
    assertClose(derivative(0.5), Math.cos(0.5), EXACT);
    const outer = (x) => x.multiply(nd.grad((y) => x.add(y))(1));
    assertArray(nd.grad(outer)(1), 1);
  });

  it('give separate gradients for an array that is passed twice', () => {
    const x = nd.array(3);
    const [a, b] = nd.grad(([p, q]) => p.add(q.multiply(2)))([x, x]);
    assert.deepEqual([a, b].map(Number), [1, 2]);
  });

  it('return arrays of their own, and free the rest', () => {
    const x = nd.array([1, 2]);
    const before = nd.memory().arrays;
    const f = ({ a, b }) => [a.add(b).sum(), { doubled: a.add(a) }];
    const { grad, aux } = nd.valueAndGrad(f, { hasAux: true })({ a: x, b: x });
    assert.ok(nd.memory().arrays <= before + 4);
    grad.a.assign(0);
    assertArray(grad.b, [1, 1]);
    assertArray(aux.doubled, [2, 4]);
  });

  it('pass through lists of arrays, and through a graph', () => {
    assertArray(nd.grad(([a, b]) => nd.prod([a, b, 5]))([2, 3]), [15, 10]);
    const sd = new nd.SameDiff();
    const y = cube(sd.placeholder('x'));
    assertArray(nd.grad((x) => y.value({ x }))(2), 12);
    assertArray(nd.grad((x) => sd.gradients({ x }, y, ['x']).x)(2), 12);
  });

  it('treat stopGradient as a constant', () => {
    assertArray(nd.grad((x) => x.multiply(nd.stopGradient(x)))(3), 3);
  });

  it('refuse whatever would give a wrong gradient', () => {
    const refused = (f, code, message) => assertFails(() => nd.grad(f)([1, 2]), code, message);
    const out = nd.zeros([2]);
    refused((x) => x, 'shape', /^grad: .*one value, got \[2\]/);
    refused((x) => x.sum().item(), 'gradient', /returned a number/);
    refused((x) => x.argmax(), 'dtype', /floats, got int32/);
    refused((x) => nd.add(x, 1, { out }).sum(), 'argument', /out cannot be used under grad/);
    refused((x) => out.assign(x).sum(), 'gradient', /assign/);
    refused((x) => [x.multiply(out).sum(), out.assign(1)][0], 'gradient', /overwritten/);
    refused(async (x) => x.sum(), 'argument', /synchronous/);
    assertFails(() => nd.grad(cube)({ w: 'text' }), 'argument', /x\.w: .*'text'/);
  });

  it('keep working after the function throws', () => {
    const failing = nd.grad(() => assert.fail('own error'));
    for (let i = 0; i < 40; i++) assert.throws(() => failing(1), /own error/);
    assertArray(nd.grad(cube)(2), 12);
  });
});

describe('vjp, jacobian and hessian', () => {
  it('pull back any number of times, from any number of live pullbacks', () => {
    const { bytes } = nd.memory();
    nd.scope(() => {
      const pairs = Array.from({ length: 40 }, (_, i) =>
        nd.vjp((x) => ({ square: x.multiply(x), total: x.sum() }), [i, 1]),
      );
      const [value, pullback] = pairs[3];
      assertArray(value.square, [9, 1]);
      value.square.assign(0);
      assertArray(pullback({ square: [1, 0], total: 0 }), [6, 0]);
      assertArray(pullback({ total: 1, square: [0, 1] }), [1, 3]);
      assertFails(() => pullback({ square: [1, 1] }), 'argument', /cotangent\.total is missing/);
      assertFails(() => pullback({ square: 1, total: 1 }), 'shape', /cotangent\.square/);
      for (const [, each] of pairs) each.dispose();
    });
    assert.ok(nd.memory().bytes <= bytes);
  });

  it("give derivatives in the result's shape, then the argument's", () => {
    const matrix = [
      [1, 2, 3],
      [4, 5, 6],
    ];
    assertArray(nd.jacobian((x) => nd.matmul(matrix, x))([0, 0, 0]), matrix);
    assertType(nd.jacobian((x) => x.slice(':0'))([1, 2]), 'float64', [0, 2]);
    assertArray(nd.hessian(cube)([1, 2]), [
      [6, 0],
      [0, 12],
    ]);
    const h = nd.hessian(({ w, b }) => w.multiply(w).sum().multiply(b))({ w: [1, 2], b: 3 });
    assertArray(h.w.b, [2, 4]);
    assertArray(h.b.b, 0);
    assertArray(nd.jacobian(nd.hessian(cube))([1]), [[[6]]]);
  });
});

describe('customGradient', () => {
  const softplus = nd.customGradient(
    (x) => nd.log1p(nd.exp(x)),
    (dy, [x]) => dy.multiply(nd.sigmoid(x)),
  );

  it('replaces the gradient, to any order', () => {
    assertArray(nd.grad(softplus)(1000), 1);
    assertArray(nd.grad(nd.grad(softplus))(0), 0.25);
  });

  it('calls backward once for all inputs', () => {
    let calls = 0;
    const f = nd.customGradient(nd.multiply, (dy, _, y) => (calls++, [y.multiply(dy), null]));
    const [a, b] = nd.grad(([p, q]) => f(p, q))([nd.array(2), nd.array(3)]);
    assert.deepEqual([Number(a), Number(b), calls], [6, 0, 1]);
  });

  it('works in a graph, which then cannot be saved', async () => {
    const sd = new nd.SameDiff();
    const y = softplus(sd.placeholder('x'));
    assertArray(sd.gradients({ x: [1000] }, y, ['x']).x, [1]);
    await assert.rejects(sd.save(), { code: 'unsupported', message: /JavaScript callback/ });
  });

  it('reports a rule that fails or does not fit', () => {
    const through = (backward) => () =>
      nd.grad((x) => nd.customGradient(nd.sum, backward)(x))([1, 2]);
    assert.throws(
      through(() => assert.fail('own error')),
      /own error/,
    );
    assertFails(
      through((dy) => dy),
      'shape',
      /shape \[2\], got \[\]/,
    );
    assertFails(
      through(() => undefined),
      'argument',
      /1 gradients/,
    );
    const closing = (x) =>
      nd.customGradient(
        (y) => y.multiply(x),
        (dy) => dy,
      )(x);
    assertFails(() => nd.grad(closing)(2), 'gradient', /other than through its arguments/);
  });
});

describe('checkGradient', () => {
  it('passes a right gradient, and points to a wrong one', () => {
    assert.equal(nd.checkGradient(cube, Float32Array.of(1, -2)).ok, true);
    const wrong = ({ w }) => w.multiply(nd.stopGradient(w)).sum();
    const { ok, worst } = nd.checkGradient(wrong, { w: [0, 3] });
    assert.deepEqual([ok, worst.path, worst.index, worst.analytic], [false, '.w', 1, 3]);
    assertClose(worst.numeric, 6, { rtol: 1e-8 });
    assert.equal(nd.checkGradient((x) => nd.sqrt(x).sum(), [-1, 1]).ok, false);
  });
});

describe('a gradient is not silently lost', () => {
  it('to an option that does not exist', () => {
    for (const transform of [nd.grad, nd.jacobian, nd.hessian]) {
      assertFails(() => transform(cube, { argnums: 1 }), 'argument', /unknown option 'argnums'/);
      assertFails(() => transform(cube, 1), 'argument', /no further argument, got 1/);
    }
    assertFails(() => nd.vjp(cube, 1, { hasAux: true }), 'argument', /unknown option/);
    assertFails(() => nd.customGradient(cube, cube, { name: 'f' }), 'argument', /unknown option/);
    assertFails(() => nd.valueAndGrad(cube, { hasAux: 'no' }), 'argument', /true or false/);
  });

  it("to JavaScript's operators", () => {
    for (const read of [(x) => x * 2, (x) => x + 1, (x) => Math.exp(x), (x) => x.add(1) > 0]) {
      assertFails(() => nd.grad((x) => x.multiply(read(x)))(3), 'gradient', /item\(\)/);
    }
    for (const read of [(x) => x.item(), (x) => +x.stopGradient(), (x) => Number(`${x}`)]) {
      assertArray(nd.grad((x) => x.multiply(read(x)))(3), 3);
    }
  });

  it('to a numeric setting', () => {
    const f = (epsilon) => nd.nn.rmsNorm([1, 2], { epsilon }).sum();
    assertFails(() => nd.grad(f)(0.1), 'gradient', /epsilon has no gradient/);

    const sd = new nd.SameDiff();
    const [x, epsilon] = [sd.variable('x', [1, 2]), sd.variable('epsilon', 0.1)];
    const y = nd.nn.rmsNorm(x, { epsilon });
    assertFails(() => sd.gradients({}, y, [epsilon]), 'gradient', /epsilon has no gradient/);
    const expected = nd.grad((x) => nd.nn.rmsNorm(x, { epsilon: 0.1 }).sum())([1, 2]);
    assert.deepEqual(sd.gradients({}, y, [x]).x.toArray(), expected.toArray());
    assertArray(nd.grad((x) => f(x.stopGradient()))(0.1), 0);
  });
});

describe('the gradient', () => {
  it('of std is 0 in a constant row', () => {
    const rows = [
      [2, 2],
      [1, 3],
    ];
    const expected = [
      [0, 0],
      [-0.5, 0.5],
    ];
    assertClose(nd.grad((x) => x.std(1).slice(1))(rows), expected, EXACT);
    assertClose(nd.grad((x) => x.std(1).sum())(rows), expected, EXACT);
    assertArray(nd.valueAndGrad((x) => x.std())([1, NaN]).value, NaN);
  });

  it('of tanh keeps its digits in the tails, at the second order too', () => {
    const first = nd.grad((x) => nd.tanh(x).sum());
    const second = nd.grad((x) => first(x).sum());
    const points = [0, 2 ** -30, -0.5, 5, -10, 20, 40, 1000, -Infinity];
    const slopes = points.map((x) => Math.cosh(x) ** -2);
    const curvatures = points.map((x, i) => -2 * Math.tanh(x) * slopes[i]);
    for (const [dtype, rtol] of [
      ['float64', 2e-15],
      ['float32', 1e-6],
    ]) {
      assertClose(first(nd.array(points, { dtype })), slopes, { rtol });
      assertClose(second(nd.array(points, { dtype })), curvatures, { rtol });
    }
  });
});
