// The general eigenproblem, judged by LAPACK's residual ratios.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertArray, assertClose, assertFails, assertType } from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { forSeeds } from '../support/random-arrays.js';

const { eig, eigvals, logm, schur, sqrtm } = nd.linalg;
const rng = new nd.Generator(5);
const normal = (...shape) => nd.random.normal(shape, { dtype: 'float64', rng });
const wide = (x) => x.astype('complex128');
const norm1 = (x) => nd.abs(x).sum(0).max().item();
const epsilonOf = (x) => (/32|complex64/.test(x.dtype) ? 2 ** -23 : 2 ** -52);

function assertSmall(what, error, a, scale = norm1(wide(a))) {
  const ratio = norm1(error) / (a.shape[0] * epsilonOf(a)) / (scale || 1);
  assert.ok(ratio < 30, `${what}: the ratio is ${ratio}`);
}

function checkEig(a) {
  const [values, vectors] = eig(a).map(wide);
  assertSmall('eig', wide(a).matmul(vectors).subtract(vectors.multiply(values)), a);
  assertSmall('the lengths', nd.linalg.norm(vectors, { axis: 0 }).subtract(1), a, 1);
  assertSmall(
    'the trace',
    wide(eigvals(a))
      .sum()
      .subtract(nd.trace(wide(a)))
      .reshape([1]),
    a,
  );
  for (const output of ['real', 'complex']) {
    const [t, z] = schur(a, output).map(wide);
    assertSmall('schur', z.matmul(t).matmul(z.conj().T).subtract(wide(a)), a);
    assertSmall('z', z.conj().T.matmul(z).subtract(nd.eye(a.shape[0])), a, 1);
    assert.equal(norm1(nd.tril(t, output === 'real' ? -2 : -1)), 0);
  }
}

const jordan = (n, value) =>
  nd
    .eye(n)
    .multiply(value)
    .add(nd.diag(nd.ones([n - 1]), 1));
const rotation = (n) => nd.linalg.qr(normal(n, n))[0];
const disguised = (a, q = rotation(a.shape[0])) => q.matmul(a).matmul(q.T);
const powers = (n, span) => nd.logspace(-span, span, n);

const FAMILIES = {
  random: (n) => normal(n, n),
  complex: (n) => nd.complex(normal(n, n), normal(n, n)),
  float32: (n) => normal(n, n).astype('float32'),
  complex64: (n) => nd.complex(normal(n, n), normal(n, n)).astype('complex64'),
  zero: (n) => nd.zeros([n, n]),
  ones: (n) => nd.ones([n, n]),
  defective: (n) => jordan(n, 2),
  nilpotent: (n) => jordan(n, 0).T,
  'defective, in another basis': (n) => disguised(jordan(n, 1)),
  'defective pairs': (n) =>
    nd
      .kron(nd.eye(n), [
        [0, 1],
        [-1, 0],
      ])
      .add(nd.kron(jordan(n, 0), nd.eye(2))),
  rotation,
  cyclic: (n) => nd.roll(nd.eye(n), 1, 0),
  'cyclic and complex': (n) => nd.complex(0, nd.roll(nd.eye(n), 1, 0)),
  'badly scaled': (n) =>
    normal(n, n)
      .multiply(powers(n, 6))
      .divide(powers(n, 6).reshape([n, 1])),
  graded: (n) =>
    normal(n, n)
      .multiply(powers(n, 6))
      .multiply(powers(n, 6).reshape([n, 1])),
  'nearly triangular': (n) => nd.triu(normal(n, n)).add(nd.tril(normal(n, n)).multiply(1e-30)),
  'a Jordan block with a tiny corner': (n) => jordan(n, 1).add(nd.diag([1e-32], 1 - n)),
  huge: (n) => normal(n, n).multiply(1e300),
  tiny: (n) => normal(n, n).multiply(1e-290),
};

describe('eig and schur have small residuals', () => {
  for (const [name, make] of Object.entries(FAMILIES)) {
    it(name, () => [1, 2, 3, 4, 7, 16, 45, 90].forEach((n) => nd.scope(() => checkEig(make(n)))));
  }

  it('sparse matrices of small integers', () =>
    forSeeds(300, (chance) => {
      const n = chance.integer(2, 7);
      const entries = Array.from({ length: n * n }, () => chance.pick([0, 0, 0, 1, -1]));
      checkEig(nd.array(entries, { shape: [n, n] }));
    }));
});

describe('eig', () => {
  it('is always complex, and takes batches', () => {
    assertClose(
      eigvals([
        [0, -2],
        [2, 0],
      ]),
      [0, 2, 0, -2],
      { atol: 1e-15 },
    );
    assertType(eigvals(nd.eye(2, { dtype: 'float32' })), 'complex64', [2]);
    const batch = normal(2, 3, 4, 4);
    assertClose(eig(batch)[1].slice(1, 2), eig(batch.slice(1, 2))[1], {});
    assertType(eig(nd.zeros([5, 0, 0]))[1], 'complex128', [5, 0, 0]);
  });

  it('keeps the small eigenvalues of a badly scaled matrix, by balancing', () => {
    const scales = powers(4, 12);
    const a = disguised(nd.diag([1, 2, 3, 4]))
      .multiply(scales)
      .divide(scales.reshape([4, 1]));
    assertClose(nd.sort(nd.real(eigvals(a))), [1, 2, 3, 4], { rtol: 1e-12 });
  });

  it('gives NaN for a matrix that is not finite, and leaves the rest of its batch alone', () => {
    for (const f of [eigvals, sqrtm, logm, (a) => schur(a)[0]]) {
      for (const bad of [NaN, Infinity]) {
        const [spoilt, sound] = f([
          [
            [1, bad],
            [2, 3],
          ],
          [
            [2, 1],
            [0, 3],
          ],
        ]);
        assert.ok(nd.isnan(spoilt).all());
        assertClose(
          sound,
          f([
            [2, 1],
            [0, 3],
          ]),
          {},
        );
      }
    }
    assertFails(() => eig(nd.zeros([2, 3])), 'shape', /square/);
  });

  it("is ND4J's eig, with pairs for complex numbers", () => {
    const a = normal(3, 3);
    const results = nd.nd4j.exec('eig', { inputs: [a] });
    eig(a).forEach((z, i) => assertArray(results[i], nd.viewAsReal(z).toArray()));
  });
});

describe('sqrtm and logm', () => {
  it('are undone by a square and by expm', () => {
    for (const n of [2, 9, 40]) {
      for (const a of [
        nd.linalg.expm(normal(n, n).divide(3)),
        disguised(jordan(n, 3)),
        FAMILIES.complex(n),
      ]) {
        const root = sqrtm(a);
        assertClose(root.matmul(root), a, { atol: 1e-11 });
        assertClose(nd.linalg.expm(logm(a)), a, { atol: 1e-11 });
      }
    }
  });

  it('refuse what has no such result', () => {
    assertFails(
      () =>
        sqrtm([
          [-1, 0],
          [0, 1],
        ]),
      'dtype',
      /complex/,
    );
    assertFails(
      () =>
        logm([
          [-1, 0],
          [0, 1],
        ]),
      'dtype',
      /complex/,
    );
    assertFails(
      () =>
        sqrtm([
          [0, 1],
          [0, 0],
        ]),
      'singular',
      /sqrtm/,
    );
    assertFails(
      () =>
        logm([
          [0, 0],
          [0, 1],
        ]),
      'singular',
      /logm/,
    );
    assertClose(
      sqrtm([
        [1, 1],
        [1, 1],
      ]),
      Array(4).fill(Math.SQRT1_2),
      { atol: 1e-7 },
    );
  });
});

describe('roots', () => {
  it("are NumPy's, without leading zeros and with trailing ones", () => {
    assertClose(nd.sort(nd.real(nd.roots([0, 1, -6, 11, -6, 0]))), [0, 1, 2, 3], { atol: 1e-13 });
    assertClose(nd.roots([1, 0, 4]), [0, 2, 0, -2], { atol: 1e-15 });
    for (const p of [[], [0, 0], [5]]) assertType(nd.roots(p), 'complex128', [0]);
  });
});
