import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertArray, assertClose, assertFails } from '../support/assertions.js';
import * as nd from '../support/nd.js';

const TRANSFORMS = {
  grad: (f, x) => nd.grad(f)(x),
  valueAndGrad: (f, x) => nd.valueAndGrad((y) => [f(y), y], { hasAux: true })(x),
  jacobian: (f, x) => nd.jacobian(f)(x),
  hessian: (f, x) => nd.hessian(f)(x),
  vjp: nd.vjp,
  minimize: nd.minimize,
};

describe('a graph that is built from a followed array', () => {
  const builders = {
    variable: (sd, x) => sd.variable('w', x).square(),
    constant: (sd, x) => sd.constant('c', x).square(),
    converted: (sd, x) => sd.constant('c', x, { dtype: 'float32' }).square(),
    listed: (sd, x) => sd.constant('c', [x.slice(0), x.slice(1)]).square(),
    neighbour: (sd, x) => sd.constant('one', 1).multiply(x).multiply(x),
    option: (sd, x) => nd.square(x, { graph: sd }),
    branch: (sd, x) =>
      sd.ifCond(
        true,
        () => x.square(),
        () => x,
      ),
    loop: (sd, x) =>
      sd.whileLoop(
        [0, x],
        (i) => i.less(1),
        (i, y) => [i.add(1), y.multiply(x)],
      )[1],
  };
  for (const [name, build] of Object.entries(builders)) {
    it(`passes the gradient on: ${name}`, () => {
      const f = (x) => build(new nd.SameDiff(), x).value().sum();
      assertArray(nd.grad(f)([1, 2]), [2, 4]);
      assertArray(nd.hessian(f)([1, 2]).diagonal(), [2, 2]);
    });
  }

  it('holds a copy, and refuses to be assigned one', () => {
    const [sd, x] = [new nd.SameDiff(), nd.array([1, 2])];
    nd.grad((y) => sd.variable('w', y).value().sum())(x);
    x.assign(0);
    assertArray(sd.get('w').value(), [1, 2]);
    assertFails(() => nd.grad((y) => sd.get('w').assign(y).value().sum())(x), 'gradient', /assign/);
  });
});

describe('a function that uses the array passed, and not its argument', () => {
  const p = { w: nd.array([1, 2]), b: nd.array(Float32Array.of(3)) };

  for (const [name, transform] of Object.entries({ ...TRANSFORMS, check: nd.checkGradient })) {
    it(`is refused by ${name}`, () => {
      assertFails(() => transform(() => p.w.square().sum(), p), 'gradient', /passed for x\.w,/);
      const half = ({ w }) => w.multiply(p.b).square().sum();
      assertFails(() => transform(half, p), 'gradient', /passed for x\.b,/);
    });
  }

  it('is refused through a custom gradient or a graph, and when it is the result', () => {
    const sum = nd.customGradient(nd.sum, (dy, [x]) => nd.onesLike(x).multiply(dy));
    const y = new nd.SameDiff().placeholder('x').sum();
    for (const f of [() => sum(p.w), () => y.value({ x: p.w }), () => p.b]) {
      assertFails(() => nd.grad(f)(p), 'gradient', /not its own argument/);
    }
  });

  it('may use both, and then the array is a constant', () => {
    const c = nd.array(3);
    const product = (x) => x.multiply(c);
    assertArray(nd.grad(product)(c), 3);
    assertArray(nd.hessian(product)(c), 0);
    assertArray(nd.grad((x) => x.multiply(c * 2))(c), 6);
    assert.deepEqual(
      nd
        .grad(([x]) => product(x))([c, c])
        .map(Number),
      [3, 0],
    );
    assertClose(nd.minimize((x) => x.subtract(c).square().add(x), c).x, 2.5, { atol: 1e-7 });
  });

  it('keeps its zeros if it is meant as a constant, or the value does not come from it', () => {
    assertArray(nd.grad(() => p.w.stopGradient().sum())(p).w, [0, 0]);
    assertArray(nd.grad((_, other) => other.w.sum())(p, p).w, [0, 0]);
    assertArray(nd.grad(() => nd.onesLike(p.w).sum())(p).w, [0, 0]);
    const f = ({ b }) => [b.sum(), p.w.sum()];
    assertArray(nd.valueAndGrad(f, { hasAux: true })(p).grad.w, [0, 0]);
  });
});

describe('a function that reads its argument as numbers', () => {
  const reads = {
    toArray: (x) => nd.array(x.toArray()),
    data: (x) => nd.array(x.multiply(2).data()),
    item: (x) => nd.array(x.slice(1).item()),
    bytes: (x) => nd.fromBytes(x.bytes(), { dtype: x.dtype }),
    withData: (x) => x.withData((view) => nd.array(view)),
    JSON: (x) => nd.array(JSON.parse(JSON.stringify(x))),
  };
  for (const [name, read] of Object.entries(reads)) {
    it(`with ${name} is refused if its value comes from them`, () => {
      const f = (x) => read(x).subtract(5).square().sum();
      for (const transform of Object.values(TRANSFORMS)) {
        for (const x of [[0, 0], Float32Array.of(1, -20)]) {
          assertFails(() => transform(f, x), 'gradient', /numbers that it read from x,/);
        }
      }
      assert.equal(nd.checkGradient(f, [0, 0]).ok, false);
    });
  }

  it('is refused for the one parameter that it only read', () => {
    const f = ({ a, b }) => a.multiply(b.item());
    assertFails(() => nd.grad(f)({ a: 2, b: 3 }), 'gradient', /read from x\.b,/);
    assertArray(nd.grad(({ a, b }) => f({ a, b: b.stopGradient() }))({ a: 2, b: 3 }).a, 3);
    assertArray(nd.grad((x) => nd.array(x).sum())([1]), [1]);
  });

  it('may log them, and is then called once', () => {
    const log = [];
    const f = ({ x }) => (log.push(x.toArray()), x.square().sum());
    assertArray(nd.grad(f)({ x: [1, 2], unused: 0 }).x, [2, 4]);
    assert.deepEqual(log, [[1, 2]]);
  });

  it('may branch on them, and keeps the zeros of a constant branch', () => {
    const relu = (x) => (x.item() > 0 ? x : nd.array(0));
    const sign = (x) => nd.array(Math.sign(x.item()));
    const rng = new nd.Generator(1);
    const noise = (x) => (x.item(), nd.random.normal([], { rng }));
    for (const x of [-1, -1e-5, -1e-9, 0]) {
      for (const f of [relu, sign, noise]) assertArray(nd.grad(f)(x), 0);
    }
    assertArray(nd.grad(relu)(2), 1);
  });
});

describe('minimize', () => {
  it('refuses an objective of which a part was read', () => {
    const f = (x) => x.square().sum().add(nd.array(x.toArray()).subtract(4).square().sum());
    for (const start of [[0, 0], [1, 7], Float32Array.of(3, 3)]) {
      assertFails(() => nd.minimize(f, start), 'gradient', /numbers that it read/);
    }
  });

  it('minimises one that logs or branches, or is constant', () => {
    const huber = (x) => (Math.abs(x.item()) < 1 ? x.square() : x.abs().multiply(2).subtract(1));
    const logged = (x) => {
      const value = nd.cosh(x.subtract(2)).sum().add(1e4);
      assert.ok(value.item() > 0);
      return value;
    };
    assertClose(nd.minimize(huber, 9).x, 0, { atol: 1e-7 });
    assertClose(nd.minimize(logged, [0, 5]).x, [2, 2], { atol: 1e-6 });
    assertClose(nd.minimize(logged, Float32Array.of(0, 5)).x, [2, 2], { atol: 1e-2 });
    const kink = (x) => x.multiply(x.item() > 0 ? 3 : -1);
    assertClose(nd.minimize(kink, 2).x, 0, { atol: 1e-6 });
    assert.equal(nd.minimize((x) => (x.item(), nd.array(1)), 0).converged, true);
  });

  it('refuses a gradient through its result, but not one beside it', () => {
    const best = (c) => nd.minimize((x) => x.subtract(c).square(), 0).x;
    assertFails(() => nd.grad(best)(3), 'gradient', /result of minimize has no gradient/);
    assertClose(nd.grad((c) => c.multiply(best(c).stopGradient()))(3), 3, { atol: 1e-7 });
  });
});
