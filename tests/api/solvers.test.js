import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import {
  assertArray,
  assertClose,
  assertFails,
  assertSameArray,
  assertType,
} from '../support/assertions.js';
import { checkGradients } from '../support/gradient-check.js';
import * as nd from '../support/nd.js';
import { Chance, forSeeds } from '../support/random-arrays.js';
import { gradientAt, inferred } from '../support/reductions.js';

const {
  cholesky,
  choleskySolve,
  det,
  inv,
  lu,
  luSolve,
  luUnpack,
  slogdet,
  solve,
  triangularSolve,
} = nd.linalg;

const square = (...values) => nd.array(values, { shape: [Math.sqrt(values.length), -1] });
const flipped = (x) => nd.swapaxes(x, -1, -2);

/** Far from singular, as is each triangle, and positive definite if either is mirrored. */
const dominant = (chance, batch, n, dtype) =>
  chance
    .array([...batch, n, n], dtype)
    .divide(16 * n)
    .add(nd.eye(n, { dtype }));
/** The same with the rows out of order, so that pivoting matters. */
const shuffled = (a) => nd.roll(a, 1, -2);
const mirrored = (lower) => nd.tril(lower).add(flipped(nd.tril(lower, -1)));
const withUnitDiagonal = (strict) => strict.add(nd.eye(strict.shape.at(-1), { dtype: 'bool' }));

/** Each solver, and the matrix that it should take `a` to mean. */
const SOLVERS = {
  solve: [(a, b) => solve(shuffled(a), b), shuffled],
  inv: [(a, b) => inv(shuffled(a)).matmul(b), shuffled],
  luSolve: [(a, b) => luSolve(...lu(shuffled(a)), b), shuffled],
  choleskySolve: [(a, b) => choleskySolve(cholesky(a, { upper: false }), b), mirrored],
  'choleskySolve, upper': [
    (a, b) => choleskySolve(cholesky(a, { upper: true }), b, { upper: true }),
    (a) => mirrored(flipped(a)),
  ],
};
for (let bits = 0; bits < 8; bits++) {
  const [lower, transpose, unitDiagonal] = [1, 2, 4].map((bit) => (bits & bit) !== 0);
  const options = { lower, transpose, unitDiagonal };
  SOLVERS[`triangularSolve ${JSON.stringify(options)}`] = [
    (a, b) => triangularSolve(a, b, options),
    (a) => {
      const part = lower ? nd.tril(a, -Number(unitDiagonal)) : nd.triu(a, Number(unitDiagonal));
      const whole = unitDiagonal ? withUnitDiagonal(part) : part;
      return transpose ? flipped(whole) : whole;
    },
  ];
}

for (const [name, [solver, meaning]] of Object.entries(SOLVERS)) {
  describe(name, () => {
    it('solves broadcast batches of any layout', () => {
      forSeeds(30, (chance) => {
        const dtype = chance.pick(['float32', 'float64']);
        const n = chance.pick([0, 1, 2, 3, 4, 5, 9, 18]);
        const [batch, other] = chance.pick([[[], []], [[9], []], [[], [3]], [[2, 1], [3]], [[0], [1]]]); // prettier-ignore
        const a = dominant(chance, batch, n, dtype);
        const isVector = chance.next() < 0.3;
        const b = chance.array(
          isVector ? [n] : [...other, n, chance.pick([0, 1, 2, 5, 17])],
          dtype,
        );
        const x = solver(chance.view(a), chance.view(b));
        assertType(x, dtype, a.matmul(b).shape);
        const back = isVector ? nd.vecdot(meaning(a), nd.expandDims(x, -2)) : meaning(a).matmul(x);
        assertClose(back, nd.broadcastTo(b, x.shape), { atol: dtype === 'float32' ? 3e-5 : 1e-13 });
      });
    });

    it('has gradients', () => {
      const chance = new Chance(1);
      checkGradients(solver, [dominant(chance, [2], 3), chance.array([3])]);
      checkGradients(solver, [dominant(chance, [], 5), chance.array([2, 5, 2])]);
    });

    it('spreads NaN, and survives infinity', () => {
      for (const n of [3, 40]) {
        assert.ok(
          solver(nd.full([n, n], NaN), nd.ones([n]))
            .data()
            .some(Number.isNaN),
        );
        assertType(solver(nd.full([n, n], Infinity), nd.ones([n])), 'float64', [n]);
      }
    });
  });
}

describe('the solvers', () => {
  it('take integers to float64, and keep 16-bit floats', () => {
    const a = square(4, 0, 0, 16);
    assertArray(solve(a.astype('int8'), nd.ones([2], 'bool')), [0.25, 0.0625], 'float64');
    assertArray(solve(a.astype('float32'), [1, 1]), [0.25, 0.0625], 'float64');
    assertArray(det(a.astype('float16')), 64, 'float16');
    assertSameArray(cholesky(a.astype('bfloat16')), square(2, 0, 0, 4).astype('bfloat16'));
    assertType(inv(a.astype('uint64')), 'float64', [2, 2]);
  });

  it('infer shapes', () => {
    const f = (x) => solve(x, nd.ones([3], 'float32'));
    assert.deepEqual(inferred(f, 'float32', [null, null, null]), ['float32', [null, 3]]);
    assert.deepEqual(inferred(det, 'int32', [5, null, 2]), ['float64', [5]]);
  });

  it('refuse wrong shapes', () => {
    assertFails(() => solve(nd.eye(2), [1, 2, 3]), 'shape', /\[2, 2\], got \[3\]/);
    assertFails(() => solve(nd.ones([3, 2, 2]), nd.ones([3, 2])), 'shape', /got \[3, 2\]/);
    assertFails(() => solve(nd.eye(2), 1), 'shape', /got \[\]/);
    for (const op of [inv, det, slogdet, cholesky]) {
      assertFails(() => op(nd.ones([2, 3])), 'shape', /square/);
      assertFails(() => op(1), 'shape', /square/);
    }
  });

  it('name the singular matrix and its pivot', () => {
    for (const n of [2, 4, 7, 50]) {
      const diagonal = nd.ones([n]);
      diagonal.slice(n - 1).assign(0);
      const a = nd.stack([nd.eye(n), nd.eye(n), nd.diag(diagonal)]).reshape([1, 3, n, n]);
      const b = nd.ones([n]);
      const message = new RegExp(`matrix \\[0, 2\\] of the batch is .*: pivot ${n - 1} is`);
      for (const attempt of [
        () => solve(a, b),
        () => inv(a),
        () => triangularSolve(a, b),
        () => luSolve(...lu(a, { allowSingular: true }), b),
        () => cholesky(a),
        () => cholesky(a, { upper: true }),
        () => choleskySolve(a, b),
      ]) {
        assertFails(attempt, 'singular', message);
      }
    }
    assertFails(() => cholesky(square(1, 2, 2, 1)), 'singular', /positive definite: pivot 1 is -3/);
  });

  it('never read the other triangle', () => {
    for (const n of [3, 12, 70]) {
      const a = nd.tril(dominant(new Chance(n), [], n));
      const spoilt = a.add(nd.triu(nd.full([n, n], NaN), 1));
      assertSameArray(cholesky(spoilt), cholesky(a));
      assertSameArray(cholesky(spoilt.T, { upper: true }).T, cholesky(a));
      assertSameArray(triangularSolve(spoilt, a), triangularSolve(a, a));
    }
  });
});

describe('the results of lu', () => {
  const a = shuffled(dominant(new Chance(1), [2], 4));

  it('unpack to P·L·U, and have true gradients', () => {
    const [p, l, u] = luUnpack(...lu(a, { indexDtype: 'int64' }));
    assertClose(p.matmul(l).matmul(u), a, { atol: 1e-15 });
    assertSameArray(l, withUnitDiagonal(nd.tril(l, -1)));
    assertSameArray(u, nd.triu(u));
    checkGradients((x) => lu(x)[0], [a]);
    checkGradients((x) => nd.stack(luUnpack(...lu(x))), [a]);
    assert.equal(nd.opInfo('lu').differentiable, true);
  });

  it('must hold a permutation, and not a list of exchanges', () => {
    assertFails(() => luSolve(nd.eye(2), [1, 1], [1, 2]), 'argument', /permutation .* 1 twice/);
    assertFails(() => luUnpack(nd.eye(2), [0, 2]), 'argument', /0 to 1, as lu gives, got 2/);
    assertFails(() => luUnpack(nd.eye(2), [0]), 'shape', /got \[1\]/);
    assertFails(() => luUnpack(nd.eye(2), nd.array([0, 0.5])), 'dtype', /for p.*0\.5/);
  });
});

describe('det and slogdet', () => {
  const values = (arrays) => arrays.map((x) => x.toArray());

  it('follow the sign of a permutation', () => {
    forSeeds(40, (chance) => {
      const order = chance.permutation(chance.integer(0, 20));
      const a = nd.take(nd.eye(order.length), order, 0).multiply(2);
      let sign = 1;
      for (let i = 0; i < order.length; i++) {
        for (let j; (j = order[i]) !== i; sign = -sign) [order[i], order[j]] = [order[j], j];
      }
      assertArray(det(a), sign * 2 ** order.length);
      assertClose(values(slogdet(a)), [sign, order.length * Math.LN2], { rtol: 1e-15 });
    });
  });

  it('give zero for a singular matrix, and NaN for NaN', () => {
    const a = nd.stack([square(1, 2, 3, 6), square(NaN, 0, 0, 0), square(-Infinity, 0, 0, 1)]);
    assertArray(det(a), [0, NaN, -Infinity]);
    assertClose(values(slogdet(a)), [0, NaN, -1, -Infinity, NaN, Infinity], {});
  });

  it('overflow only if the result does', () => {
    assertClose(det(nd.diag([1e300, 1e300, 1e300, 1e-300, 1e-300, 2e-300])), 2, { rtol: 1e-15 });
    assertClose(det(nd.diag([1e-30, 1e-30, 1e30, 1e30]).astype('float32')), 1, { rtol: 1e-6 });
    const large = nd.eye(300).multiply(1e150);
    assertArray(det(large), Infinity);
    assertClose(values(slogdet(large)), [1, 45000 * Math.LN10], { rtol: 1e-15 });
  });

  it('have gradients', () => {
    const a = shuffled(dominant(new Chance(1), [2], 4));
    checkGradients(det, [a]);
    checkGradients((x) => nd.multiply(...slogdet(x)), [a]);
  });

  it('have the right gradient at and near singularity, and near underflow', () => {
    const nearlySingular = square(1, 2, 3, 4, 5, 6, 7, 8, 9 + 2 ** -48);
    assertClose(gradientAt(det, nearlySingular), [-3, 6, -3, 6, -12, 6, -3, 6, -3], {
      rtol: 1e-13,
    });
    const tiny = nd.eye(3).multiply(1e-150);
    assertClose(gradientAt(det, tiny), tiny.multiply(1e-150), { rtol: 1e-15 });
    assertClose(gradientAt(det, square(1, 2, 3, 6)), [6, -3, -2, 1], { rtol: 1e-15 });
  });
});

describe('second derivatives', () => {
  const a = dominant(new Chance(1), [], 3);
  const direction = new Chance(2).array([3, 3]).divide(10);
  const functions = {
    solve: (x) => solve(shuffled(x), x.T),
    triangularSolve: (x) => triangularSolve(x, x.T, { lower: true }),
    lu: (x) => lu(shuffled(x))[0],
    slogdet: (x) => slogdet(x)[1],
    expm: nd.linalg.expm,
    cholesky: (x) => cholesky(x, { upper: false }),
    det,
    inv,
  };
  for (const [name, f] of Object.entries(functions)) {
    it(`of ${name} match differences of the gradient`, () => {
      const slope = nd.grad((x) => nd.sin(f(x)).sum());
      const moved = (step) => slope(a.add(direction.multiply(step)));
      const curvature = nd.grad((x) => slope(x).multiply(direction).sum())(a);
      assertClose(curvature, moved(1e-6).subtract(moved(-1e-6)).divide(2e-6), { atol: 1e-7 });
    });
  }
});
