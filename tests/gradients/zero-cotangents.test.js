import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertClose, assertFails, numbersOf } from '../support/assertions.js';
import * as nd from '../support/nd.js';

const CLOSE = { rtol: 1e-12, atol: 1e-12 };
const gradientOf = (f, x) => nd.grad((v) => f(v).sum())(nd.array(x));
const hessianOf = (f, x) => nd.hessian((v) => f(v).sum())(nd.array(x));
const hasNaN = (x) => numbersOf(x).some(Number.isNaN);

/** Where only the first item of a batch is used, a bad second one must change nothing. */
function assertIgnored(f, good, bad) {
  const ofFirst = (x) =>
    nd.concat([f(x)].flat().map((y) => nd.sin(y.slice(0).add(1)).reshape([-1])));
  for (const derivative of [gradientOf, hessianOf]) {
    const expected = derivative(ofFirst, [good, good]);
    assert.ok(numbersOf(expected).some((value) => Math.abs(value) > 1e-6));
    assertClose(derivative(ofFirst, [good, bad]), expected, CLOSE);
  }
}

describe('a zero cotangent gives zero', () => {
  const functions = {
    ...Object.fromEntries(
      `sqrt rsqrt cbrt log log1p log2 exp square sin tan arcsin arctanh tanh reciprocal erfinv
       lgamma`
        .split(/\s+/)
        .map((name) => [name, nd[name]]),
    ),
    pow: (x) => nd.pow(x, x),
    multiply: (x) => x.multiply(x.add(1)),
    divide: (x) => x.add(1).divide(x),
    arctan2: (x) => nd.arctan2(x, x.square()),
    gelu: nd.nn.gelu,
  };
  for (const [name, f] of Object.entries(functions)) {
    it(`through ${name}`, () => {
      for (const bad of [0, -1, 1, Infinity, -Infinity, NaN]) assertIgnored(f, 0.5, bad);
    });
  }

  it('for the choice that where did not take, in each dtype and in graphs', () => {
    const root = (d) => nd.where(d.greater(0), nd.sqrt(d), 0);
    for (const dtype of ['float16', 'bfloat16', 'float32', 'float64']) {
      const d = nd.array([0, 4, -1], { dtype });
      assertClose(nd.grad((v) => root(v).sum())(d), [0, 0.25, 0], {});
    }
    const sd = new nd.SameDiff();
    assertClose(sd.gradients({}, root(sd.variable('d', nd.array([0, 4])))).d, [0, 0.25], {});
    sd.dispose();
  });

  it('before the sum over a broadcast', () => {
    const f = (w) => w.multiply([3, Infinity, NaN]).slice(0);
    assertClose(gradientOf(f, 2), [3], {});
  });

  const rowOps = {
    logsumexp: (x) => nd.logsumexp(x, -1),
    softmax: (x) => nd.nn.softmax(x),
    logSoftmax: (x) => nd.nn.logSoftmax(x),
    layerNorm: (x) => nd.nn.layerNorm(x, x.slice(0), x.slice(0)),
    crossEntropy: (x) => nd.loss.softmaxCrossEntropy(x, nd.square(x), { reduction: 'none' }),
    norm: (x) => nd.linalg.norm(x, { axis: -1 }),
    'norm of order 3': (x) => nd.linalg.norm(x, 3, -1),
    std: (x) => x.std(-1),
    prod: (x) => x.prod(-1),
    cumprod: (x) => nd.cumprod(x, -1),
    matmul: (x) => x.matmul(nd.outer(x.slice(0), x.slice(0))),
    conv1d: (x) => nd.nn.conv1d(x.expandDims(-1), x.slice(0, ':2').reshape([2, 1, 1])),
    scatter: (x) => nd.scatter(x, [0, 1, 1], x, { axis: 1, reduce: 'multiply' }),
  };
  for (const [name, f] of Object.entries(rowOps)) {
    it(`for an unused row of ${name}`, () => {
      for (const bad of [0, Infinity, -Infinity, NaN]) {
        assertIgnored(f, [0.3, 0.9, 0.5], [bad, bad, bad]);
      }
    });
  }

  it('for the unused end of a running product', () => {
    for (const bad of [Infinity, NaN]) {
      assertClose(
        gradientOf((x) => nd.cumprod(x).slice(1), [2, 3, bad, 5]),
        [3, 2, 0, 0],
        {},
      );
      const backwards = (x) => nd.cumprod(x, { reverse: true, exclusive: true }).slice(1);
      assertClose(gradientOf(backwards, [5, bad, 2, 3]), [0, 0, 3, 2], {});
    }
  });

  const { linalg } = nd;
  const good = [
    [2, 0.5],
    [0.5, 1],
  ];
  const matrixOps = {
    det: [linalg.det, NaN, 0, 1],
    slogdet: [(a) => linalg.slogdet(a)[1], NaN, 0, 1],
    lu: [(a) => linalg.lu(a, { allowSingular: true })[0], NaN, 0, 1],
    inv: [linalg.inv, NaN],
    solve: [(a) => linalg.solve(a, a.slice(0, 0)), NaN],
    'solve with a shared matrix': [(b) => linalg.solve(b.slice(0), b.square()), NaN, Infinity],
    cholesky: [(a) => linalg.cholesky(a, { upper: false }), NaN],
    triangularSolve: [(a) => linalg.triangularSolve(a, [1, 2], { lower: true }), NaN],
    expm: [linalg.expm, NaN, 1e9],
    qr: [linalg.qr, NaN, 0, 1],
    svd: [(a) => linalg.svd(a).map((y) => y.square()), NaN, 0],
    svdvals: [linalg.svdvals, NaN, 0],
    eigh: [(a) => linalg.eigh(a, 'L').map((y) => y.square()), NaN, 0],
    pinv: [linalg.pinv, NaN, Infinity],
  };
  for (const [name, [f, ...fills]] of Object.entries(matrixOps)) {
    it(`for an unused matrix of ${name}`, () => {
      for (const bad of fills)
        assertIgnored(f, good, [
          [bad, bad],
          [bad, bad],
        ]);
    });
  }

  it('for an unused column of a solution', () => {
    const first = (b) => (a) => linalg.solve(a, b).slice(':', 0);
    assertClose(
      gradientOf(
        first([
          [1, NaN],
          [2, 3],
        ]),
        good,
      ),
      gradientOf(first([[1], [2]]), good),
      CLOSE,
    );
  });
});

describe('a cotangent that is not zero', () => {
  it('keeps its infinity or NaN', () => {
    assertClose(gradientOf(nd.sqrt, [0, -1, 4]), [Infinity, NaN, 0.25], {});
    const product = (w) =>
      nd
        .matmul(
          [
            [1, Infinity],
            [NaN, 2],
          ],
          w,
        )
        .slice(0);
    assertClose(gradientOf(product, [1, 1]).slice(0), [1], {});
    assert.ok(!Number.isFinite(gradientOf(product, [1, 1]).slice(1).item()));
    assertFails(
      () =>
        gradientOf(
          (a) => nd.linalg.slogdet(a)[1],
          [
            [1, 1],
            [1, 1],
          ],
        ),
      'singular',
      /inverse/,
    );
  });
});

describe('second derivatives', () => {
  it('pass through a cotangent that only happens to be zero', () => {
    assertClose(
      hessianOf((x) => nd.sin(x).square(), 0),
      [2],
      {},
    );
  });

  it('are right beside a masked infinite slope', () => {
    const masked = [
      (d) => nd.where(d.greater(0), nd.exp(nd.sqrt(d).negative()), 0),
      (d) => nd.exp(nd.sqrt(d).negative()).multiply([0, 1]),
    ];
    for (const f of masked) {
      assertClose(
        hessianOf((d) => f(d).square(), [0, 1]),
        [0, 0, 0, 1.5 * Math.exp(-2)],
        CLOSE,
      );
    }
  });

  const squares = {
    norm: nd.linalg.norm,
    'norm of order 1': (x) => nd.linalg.norm(x, 1),
    'norm of order 3': (x) => nd.linalg.vectorNorm(x, { ord: 3 }),
    'norm of infinite order': (x) => nd.linalg.norm(x, Infinity),
    'matrix norm': (x) => nd.linalg.matrixNorm(x.reshape([1, 2])),
    'spectral norm': (x) => nd.linalg.norm(x.reshape([1, 2]), 2),
    'root of squares': (x) => nd.sqrt(x.square().sum()),
    hypot: (x) => nd.hypot(x.slice(0), x.slice(1)),
    std: (x) => x.std(),
    abs: nd.abs,
    copysign: (x) => nd.copysign(x, -1),
  };
  for (const [name, f] of Object.entries(squares)) {
    it(`of the squared ${name} at 0 are NaN, while the gradient is 0`, () => {
      assert.ok(hasNaN(hessianOf((x) => f(x).square(), [0, 0]).slice(0, 0)));
      assertClose(gradientOf((x) => f(x).square(), [0, 0]).abs(), [0, 0], {});
    });
  }

  it('at a corner stay where the convention loses nothing', () => {
    assertClose(
      hessianOf((x) => x.abs().add(x.square()), [0, 1]),
      [2, 0, 0, 2],
      {},
    );
    assertClose(
      hessianOf((x) => x.abs().pow(3), [0, 1]),
      [0, 0, 0, 6],
      {},
    );
    const huber = (x) => nd.where(x.abs().less(1), x.square().divide(2), x.abs().subtract(0.5));
    assertClose(
      hessianOf((x) => nd.exp(huber(x)), 0),
      [1],
      {},
    );
  });

  it('of pairwise distances are not spoilt by the zeros on the diagonal', () => {
    const stress = (x) =>
      nd.linalg
        .norm(x.expandDims(0).subtract(x.expandDims(1)), { axis: -1 })
        .subtract(1)
        .square();
    const once = (x) =>
      nd.linalg
        .norm(x.slice(0).subtract(x.slice(1)))
        .subtract(1)
        .square();
    const points = [
      [0, 1],
      [2, 3],
    ];
    assertClose(hessianOf(stress, points), hessianOf(once, points).multiply(2), CLOSE);
  });
});
