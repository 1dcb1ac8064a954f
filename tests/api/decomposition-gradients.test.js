import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertClose, assertFails, numbersOf } from '../support/assertions.js';
import { checkGradients } from '../support/gradient-check.js';
import * as nd from '../support/nd.js';
import { Chance, sizeOf } from '../support/random-arrays.js';

const { cond, eigh, eigvalsh, lstsq, matrixNorm, norm, pinv, qr, svd, svdvals } = nd.linalg;

const chance = new Chance(3);
const random = (...shape) =>
  nd.array(
    Array.from({ length: sizeOf(shape) }, () => 4 * chance.next() - 2),
    { shape },
  );

const joined = (results) => nd.concatenate(results.map((x) => x.reshape([-1])));

/** The gradient of the sum of f. */
function gradientOf(f, value) {
  const sd = new nd.SameDiff();
  try {
    const x = sd.placeholder('x', { shape: value.shape, dtype: value.dtype });
    return sd.gradients({ x: value }, f(x), ['x']).x;
  } finally {
    sd.dispose();
  }
}

describe('gradients match differences', () => {
  for (const shape of [
    [4, 4],
    [2, 5, 3],
    [2, 3, 5],
    [3, 1],
  ]) {
    const [m, n] = shape.slice(-2);
    const check = (f, ...others) => checkGradients(f, [random(...shape), ...others]);
    it(`for qr of [${shape}]`, () => {
      check((a) => joined(qr(a)));
      check((a) => qr(a)[0]);
      check((a) => qr(a, 'complete')[1]);
    });
    it(`for svd of [${shape}]`, () => {
      // Squared, because the signs of the vectors are arbitrary.
      check((a) => nd.square(joined(svd(a, false))));
      check((a) => nd.square(svd(a)[m > n ? 2 : 0]));
      check((a) => svd(a)[1]);
      check(svdvals);
    });
    it(`for pinv and lstsq of [${shape}]`, () => {
      check(pinv);
      check((a, b) => lstsq(a, b)[0], random(m));
      check((a, b) => joined(lstsq(a, b).toSpliced(2, 1)), random(3, 1, m, 2));
    });
    it(`for the norms of [${shape}]`, () => {
      for (const ord of [1, 2, 3, 0.5, -2, Infinity]) check((a) => norm(a, ord, -2));
      for (const ord of ['fro', 'nuc', 1, 2, -2, -Infinity]) check((a) => matrixNorm(a, { ord }));
      check(cond);
    });
  }

  it('for cond through the inverse', () => checkGradients((a) => cond(a, 'fro'), [random(3, 3)]));

  it('for eigh, in the triangle that it reads', () => {
    for (const uplo of ['L', 'U']) {
      checkGradients((a) => nd.square(joined(eigh(a, uplo))), [random(2, 4, 4)]);
      checkGradients((a) => eigvalsh(a, uplo), [random(2, 4, 4)]);
    }
  });

  it('for pinv and lstsq where singular values repeat, or are zero', () => {
    checkGradients(pinv, [nd.eye(3)]);
    checkGradients((a, b) => lstsq(a, b)[0], [nd.eye(3), random(3)]);
    checkGradients((x, y) => pinv(x.matmul(y), 1e-10), [random(5, 2), random(2, 4)]);
  });
});

describe('gradients', () => {
  it('of values alone are finite where values repeat', () => {
    for (const values of [svdvals, eigvalsh, (a) => svd(a)[1], (a) => eigh(a)[0]]) {
      assertClose(gradientOf(values, nd.eye(3)), nd.eye(3), { atol: 1e-15 });
    }
  });

  const isAllNaN = (x) => numbersOf(x).every(Number.isNaN);
  // eigh does not read the upper triangle, whose gradient is 0.
  const isNaNBelow = (x) => isAllNaN(x.slice('...', '1:', 0));
  const [turn] = qr(random(3, 3));
  const withValues = (values) => turn.multiply(values).matmul(turn.T);
  const repeating = [nd.eye(3), withValues([2, 2, 5]), withValues([2, 2, 5]).astype('float32')];
  const viaEigh = (a, f = nd.identity) => {
    const [w, v] = eigh(a);
    return v.multiply(f(w)).matmul(v.T);
  };
  const viaSvd = (a) => {
    const [u, s, vh] = svd(a, false);
    return u.multiply(s.expandDims(-2)).matmul(vh);
  };

  it('through vectors are NaN where values repeat, exactly or to within rounding', () => {
    for (const f of [viaEigh, viaSvd, (a) => viaEigh(a, nd.log)]) {
      for (const a of repeating) assert.ok(isNaNBelow(nd.grad((x) => f(x).slice(1, 0))(a)));
    }
  });

  it('of the second order are NaN where values repeat', () => {
    for (const values of [svdvals, eigvalsh, (a) => svd(a)[1], (a) => eigh(a)[0]]) {
      const hessian = nd.hessian((a) => nd.square(values(a)).sum());
      for (const a of repeating) assert.ok(isNaNBelow(hessian(a).slice(1, 0)));
    }
  });

  it('through the longer singular vectors are NaN at a zero value', () => {
    const tall = nd.array([
      [1, 0],
      [0, 0],
      [0, 0],
    ]);
    for (const a of [tall, tall.T]) assert.ok(isAllNaN(gradientOf(viaSvd, a)));
    assertClose(gradientOf(viaSvd, tall.slice(':2')), [1, 1, 1, 1], { atol: 1e-15 });
  });

  it('stay right for close values, and for the rest of a batch', () => {
    const gradient = gradientOf(viaSvd, nd.stack([nd.eye(3), withValues([2, 2 + 1e-9, 5])]));
    assert.ok(isAllNaN(gradient.slice(0)));
    assertClose(gradient.slice(1), nd.ones([3, 3]), { atol: 1e-5 });
  });

  it('through a distinct vector are right while other values tie', () => {
    const points = random(3, 5);
    const direction = random(5);
    const centred = (x) => x.subtract(x.mean(0));
    const covariance = (x) => centred(x).T.matmul(centred(x));
    const components = [
      (x) => eigh(covariance(x))[1].slice(':', -1),
      (x) => eigh(covariance(x))[1].matmul([0, 0, 0, 0, 1]),
      (x) => eigh(covariance(x))[1].multiply([0, 0, 0, 1, 0]).sum(1),
      (x) => svd(covariance(x))[0].slice(':', 0),
      (x) => svd(centred(x), false)[2].slice(':2'),
      (x) => svd(centred(x))[2].slice(0),
      (x) => svd(centred(x).T)[0].take(1, 1),
      (x) => qr(x.T, 'complete')[0].slice(':', 0),
    ];
    for (const f of components) checkGradients((x) => f(x).matmul(direction).square(), [points]);
    assert.ok(isAllNaN(gradientOf((x) => eigh(covariance(x))[1].slice(':', 0), points)));
  });

  it('of the second order are right for a distinct value while others tie', () => {
    for (const f of [(a) => eigvalsh(a, 'L').slice(-1), (a) => svdvals(a).slice(0)]) {
      assert.ok(nd.checkGradient((a) => nd.sin(nd.grad(f)(a)).sum(), withValues([2, 2, 5])).ok);
    }
  });

  it('of det are the cofactors at singular matrices, and have a derivative', () => {
    const { det } = nd.linalg;
    assertClose(
      gradientOf(
        det,
        nd.array([
          [1, 2],
          [2, 4],
        ]),
      ),
      [4, -2, -2, 1],
      {},
    );
    assertClose(gradientOf(det, nd.zeros([1, 1], 'float32')), [1], {});
    const batch = nd.array([
      [
        [1, 2, 3],
        [2, 4, 6],
        [1, 0, 5],
      ],
      [
        [0, 1, 2],
        [0, 0, 3],
        [0, 0, 0],
      ],
      [
        [2, 1, 0],
        [1, 3, 1],
        [0, 5, 4],
      ],
      [
        [1, 0, 7],
        [3, 0, 2],
        [5, 0, 1],
      ],
      [
        [1, 2, 4],
        [2, 4, 8],
        [4, 8, 16],
      ],
      [
        [0, 0, 0],
        [0, 0, 0],
        [0, 0, 0],
      ],
    ]);
    const first = (a) => nd.sin(det(a).add(1)).sum();
    const weights = random(6, 3, 3);
    const second = (a) => nd.grad(first)(a).multiply(weights).sum();
    for (const f of [first, second]) assert.ok(nd.checkGradient(f, batch, { atol: 1e-5 }).ok);
    assertFails(() => nd.hessian(second)(batch), 'unsupported', /singular matrix/);
  });

  it('of a norm are zero at zero, and hold at any scale', () => {
    for (const ord of [2, 3]) {
      const at = (values) => gradientOf((x) => norm(x, ord), nd.array(values));
      assertClose(at([0, 0]).abs(), [0, 0], {});
      for (const scale of [1e200, 1e-200]) {
        assertClose(at([3 * scale, 4 * scale]), at([3, 4]), { rtol: 1e-14 });
      }
    }
  });

  it('are refused for the arbitrary columns of a square factor', () => {
    const refuse = (f, message) =>
      assertFails(() => gradientOf(f, random(3, 2)), 'unsupported', message);
    refuse((a) => svd(a)[0], /fullMatrices: false/);
    refuse((a) => qr(a, 'complete')[0], /mode 'reduced'/);
  });
});
