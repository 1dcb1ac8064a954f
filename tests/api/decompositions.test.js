import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import {
  ALL_DTYPES,
  assertArray,
  assertClose,
  assertFails,
  assertSameArray,
  assertType,
  numbersOf,
} from '../support/assertions.js';
import {
  checkEigh,
  checkQr,
  checkSvd,
  MATRICES,
  matrixOf,
  withSpectrum,
} from '../support/factorisations.js';
import * as nd from '../support/nd.js';
import { Chance, forSeeds } from '../support/random-arrays.js';

const { eigh, eigvalsh, pinv, qr, svd, svdvals } = nd.linalg;

/** Every op here, as a function that returns a list. */
const CALLS = [
  qr,
  svd,
  (a) => eigh(a, 'L'),
  (a) => [eigvalsh(a, 'L')],
  (a) => [svdvals(a)],
  (a) => [pinv(a)],
];

function checkAll(rows, [m, n], { dtype = 'float64', scale = 1, full = false }) {
  const arrayOf = (element) =>
    nd.array(matrixOf(m, n, (i, j) => element(i, j) * scale).flat(), { dtype, shape: [m, n] });
  const a = arrayOf((i, j) => rows[i][j]);
  const factors = svd(a, full);
  checkQr(a, full);
  checkSvd(a, full, factors);
  assertSameArray(svdvals(a), factors[1]);
  if (m !== n) return;
  const symmetric = arrayOf((i, j) => rows[Math.min(i, j)][Math.max(i, j)]);
  const pairs = eigh(symmetric);
  checkEigh(symmetric, pairs);
  assertSameArray(eigvalsh(symmetric), pairs[0]);
}

describe('residual and orthogonality ratios of qr, svd and eigh', () => {
  const settings = [{}, {}, { dtype: 'float32' }, { scale: 1e150 }, { scale: 1e-150 }];
  for (const [name, make] of Object.entries(MATRICES)) {
    it(`are below 30 for ${name} matrices`, () =>
      forSeeds(30, (chance) => {
        const most = chance.pick([4, 4, 12, 12, 30, 75]);
        const m = chance.integer(0, most);
        const n = chance.pick([m, chance.integer(0, most)]);
        const options = { ...chance.pick(settings), full: chance.next() < 0.5 };
        checkAll(make(chance, m, n), [m, n], options);
      }));
  }

  for (const [name, m, n] of [
    ['random', 300, 300],
    ['ones', 150, 150],
    ['repeated', 130, 130],
    ['Hilbert', 300, 70],
    ['rank-deficient', 130, 200],
    ['random', 5000, 3],
  ]) {
    it(`are below 30 for a ${name} matrix of ${m}×${n}`, () =>
      forSeeds(1, (chance) => checkAll(MATRICES[name](chance, m, n), [m, n], {})));
  }

  it('are below 30 for ones of every size', () => {
    for (let n = 0; n <= 72; n++) {
      const ones = matrixOf(n, n, () => 1);
      nd.scope(() => checkAll(ones, [n, n], {}));
    }
  });

  it('are below 30 near overflow and underflow', () =>
    forSeeds(10, (chance) => {
      const rows = MATRICES.random(chance, 9, 9);
      for (const scale of [1e307, 1e-305]) checkAll(rows, [9, 9], { scale });
    }));
});

describe('small values', () => {
  it('a singular value of 5e-11 is found beside one of 1', () => {
    for (const n of [2, 40]) {
      const rows = withSpectrum(new Chance(n), n, n, (_, i) => (i === 0 ? 5e-11 : 1));
      assertClose(numbersOf(svdvals(rows)).at(-1), 5e-11, { rtol: 1e-4 });
      assertClose(numbersOf(eigvalsh(rows))[0], 5e-11, { rtol: 1e-4 });
    }
  });

  it("a graded bidiagonal matrix's singular values multiply to its determinant", () => {
    for (const direction of [1, -1]) {
      const size = (i) => 1e9 ** (direction * (i - 4));
      const rows = matrixOf(9, 9, (i, j) => (j === i || j === i + 1 ? size(i) : 0));
      const product = numbersOf(svdvals(rows)).reduce((a, b) => a * b);
      assertClose(product, 1, { rtol: 1e-13 });
    }
  });

  it('qr keeps columns of very different scales', () => {
    const [, r] = qr(matrixOf(2, 2, (i, j) => [3e200, 4e-200, 4e200, 3e-200][2 * i + j]));
    assertClose(r, [-5e200, -4.8e-200, 0, -1.4e-200], { rtol: 1e-14 });
  });
});

describe('qr, svd, eigh and pinv', () => {
  it("qr has NumPy's signs", () => {
    const [q, r] = qr(nd.array([3, 1, 4, 2], { shape: [2, 2] }));
    assertClose(q, [-0.6, -0.8, -0.8, 0.6], { atol: 1e-15 });
    assertClose(r, [-5, -2.2, 0, 0.4], { atol: 1e-15 });
  });

  it('svd gives full matrices unless told otherwise', () => {
    assertType(svd(nd.ones([3, 2]))[0], 'float64', [3, 3]);
    assertType(svd(nd.ones([3, 2]), { fullMatrices: false })[0], 'float64', [3, 2]);
  });

  it('eigh reads one triangle', () => {
    const a = nd.array([2, NaN, 1, 2], { shape: [2, 2] });
    assertClose(eigh(a)[0], [1, 3], { atol: 1e-15 });
    assertClose(eigvalsh(a.T, { uplo: 'U' }), [1, 3], { atol: 1e-15 });
    assertArray(eigvalsh(a, 'U'), [NaN, NaN]);
  });

  it('treat a batch of views of any dtype as its matrices in float64', () =>
    forSeeds(40, (chance) => {
      const [count, n, dtype] = [
        chance.integer(1, 3),
        chance.integer(1, 6),
        chance.pick(ALL_DTYPES),
      ];
      const a = chance.array([2, count, n, n], dtype);
      const resultDType = dtype.includes('float') ? dtype : 'float64';
      for (const call of CALLS) {
        const alone = call(a.slice(1, -1).astype('float64'));
        call(chance.view(a)).forEach((result, i) =>
          assertSameArray(result.slice(1, -1), alone[i].astype(resultDType)),
        );
      }
    }));

  it('take an empty batch', () => {
    const shapes = svd(nd.zeros([0, 3, 2])).map(({ shape }) => shape.join());
    assert.deepEqual(shapes, ['0,3,3', '0,2', '0,2,2']);
  });

  it('give NaN for just the matrices that are not finite', () => {
    for (const bad of [NaN, Infinity, -Infinity]) {
      const a = nd.array([2, 1, bad, 3, 2, 1, 1, 3], { shape: [2, 2, 2] });
      for (const result of CALLS.flatMap((call) => call(a))) {
        assert.ok(numbersOf(result.slice(0)).every(Number.isNaN));
        assert.ok(numbersOf(result.slice(1)).every(Number.isFinite));
      }
    }
  });

  it('write into out, even over the input', () => {
    const a = new Chance(1).array([4, 4]);
    const [q, r] = qr(a);
    const out = [nd.zeros([4, 4]), a];
    qr(a, { out });
    assertSameArray(out[0], q);
    assertSameArray(a, r);
  });

  it('infer shapes with unknown sizes', () => {
    const sd = new nd.SameDiff();
    const a = sd.placeholder('a', { dtype: 'int32', shape: [null, null, 3] });
    const shapes = (results) => results.map(({ shape }) => shape.map((n) => n ?? '?').join(''));
    assert.deepEqual(shapes(svd(a)), ['???', '??', '?33']);
    assert.deepEqual(shapes(qr(a)), ['???', '??3']);
    assert.deepEqual(shapes(eigh(a)), ['?3', '?33']);
    assert.deepEqual(shapes([pinv(a)]), ['?3?']);
    assert.equal(svdvals(a).dtype, 'float64');
    sd.dispose();
  });

  it('refuse what is not a matrix, and unknown modes', () => {
    for (const call of CALLS) assertFails(() => call([1, 2]), 'shape', /matrices.*got \[2\]/);
    assertFails(() => eigh(nd.ones([2, 3])), 'shape', /square matrices.*\[2, 3\]/);
    assertFails(() => qr([[1]], 'raw'), 'argument', /'reduced'\|'complete'.*'raw'/);
  });
});
