import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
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
import { Chance } from '../support/random-arrays.js';
import { gradientAt } from '../support/reductions.js';

const { expm, matrixPower } = nd.linalg;
const chance = new Chance(1);
const cases = readFileSync(new URL('../fixtures/expm.jsonl', import.meta.url), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

describe('expm', () => {
  for (const { name, a, exact, scipyError } of cases) {
    it(`is about as accurate as SciPy: ${name}`, () => {
      const wanted = exact.flat();
      const errors = expm(a)
        .data()
        .map((x, i) => x - wanted[i]);
      const error = Math.hypot(...errors) / Math.hypot(...wanted);
      assert.ok(error <= 10 * Math.max(scipyError, 2 ** -52), `${error} against ${scipyError}`);
    });
  }

  it('turns a large skew matrix into a rotation', () => {
    const x = chance.array([70, 70]);
    const rotation = expm(x.subtract(x.T));
    assertClose(rotation.matmul(rotation.T), nd.eye(70), { atol: 1e-12 });
  });

  it('scales each matrix of a batch on its own', () => {
    const matrices = cases.filter(({ a }) => a.length === 4).map(({ a }) => nd.array(a));
    const expected = nd.stack(matrices.map((a) => expm(a)));
    assertSameArray(expm(chance.view(nd.stack(matrices))), expected);
  });

  it('keeps float dtypes, and takes empty arrays', () => {
    assertArray(expm(nd.ones([1, 1], 'float32')), [[Math.fround(Math.E)]], 'float32');
    assertSameArray(expm(nd.zeros([3, 3], 'int8')), nd.eye(3));
    assertType(expm(nd.zeros([2, 0, 0])), 'float64', [2, 0, 0]);
    assertFails(() => expm(nd.zeros([2, 3])), 'shape', /square/);
  });

  it('gives NaN, and does not hang, where the norm is not finite', () => {
    for (const value of [NaN, Infinity, 1e308]) {
      assert.ok(
        expm(nd.full([3, 3], value))
          .data()
          .every(Number.isNaN),
      );
    }
    assert.ok(
      !expm(nd.full([3, 3], 1e300))
        .data()
        .some(Number.isFinite),
    );
    assertSameArray(expm(nd.diag([-Infinity, 0])), nd.diag([0, 1]));
  });

  it('has gradients, of any size', () => {
    const a = chance.array([2, 3, 3]).divide(8);
    checkGradients(expm, [a]);
    checkGradients(expm, [nd.tril(a)]);
    const scaledBy = (scale) => gradientAt((x) => expm(x).multiply(scale), a).divide(scale);
    assertClose(scaledBy(1e100), scaledBy(1), { rtol: 1e-13 });
    assertSameArray(gradientAt((x) => expm(x).multiply(0), a).add(0), nd.zeros(a.shape));
  });
});

describe('matrixPower', () => {
  const fibonacci = nd.array([1, 1, 1, 0], { shape: [2, 2], dtype: 'int64' });

  it('is exact for integers', () => {
    assert.equal(matrixPower(fibonacci, 90).data()[1], 2880067194370816120n);
    assertSameArray(matrixPower(fibonacci, 1), fibonacci);
    assertSameArray(matrixPower(nd.zeros([2, 1, 1], 'int8'), 0), nd.ones([2, 1, 1], 'int8'));
  });

  it('inverts floats for a negative power', () => {
    assertClose(matrixPower(fibonacci.astype('float32'), -5), [-3, 5, 5, -8], { rtol: 1e-6 });
    assertFails(() => matrixPower(fibonacci, -1), 'dtype', /negative power, got int64/);
    assertFails(() => matrixPower(nd.ones([2, 2]), -1), 'singular', /pivot 1/);
  });

  it('has gradients', () => {
    const a = chance.array([2, 3, 3]).divide(40).add(nd.eye(3));
    for (const n of [-3, 0, 1, 6]) checkGradients((x) => matrixPower(x, n), [a]);
  });
});
