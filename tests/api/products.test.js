import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import {
  ALL_DTYPES,
  assertArray,
  assertFails,
  assertSameArray,
  assertType,
} from '../support/assertions.js';
import { WRAP } from '../support/elementwise.js';
import { checkGradients } from '../support/gradient-check.js';
import { naiveEinsum, withPlainZeros } from '../support/naive-einsum.js';
import * as nd from '../support/nd.js';
import { Chance, forSeeds } from '../support/random-arrays.js';
import { inferred } from '../support/reductions.js';

const mergePairs = (x) => x.reshape([x.shape[0] * x.shape[1], x.shape[2] * x.shape[3]]);

/** Each product as an equation, and what turns the equation's result into the product's. */
const PRODUCTS = [
  [nd.matmul, 'k,k->'],
  [nd.matmul, 'aik,k->ai'],
  [nd.matmul, 'k,akj->aj'],
  [nd.matmul, 'aik,kj->aij'],
  [nd.matmul, 'ik,akj->aij'],
  [nd.matmul, 'abik,bkj->abij'],
  [nd.dot, ',ij->ij'],
  [nd.dot, 'aik,kj->aij'],
  [nd.dot, 'ik,akj->iaj'],
  [nd.vecdot, 'abk,bk->ab'],
  [(a, b, options) => nd.vecdot(a, b, { axis: 0, ...options }), 'kab,kb->ab'],
  [nd.outer, 'ij,ab->ijab', mergePairs],
  [nd.kron, 'ij,ab->iajb', mergePairs],
  [nd.tensordot, 'ijk,jka->ia'],
  [(a, b, options) => nd.tensordot(a, b, 0, options), 'ij,a->ija'],
  [(a, b, options) => nd.tensordot(a, b, [0, -1], options), 'ki,jk->ij'],
  [(a, b, options) => nd.tensordot(a, b, Array.of([2, 0], [0, 1]), options), 'kij,jka->ia'],
];

function operandsFor(chance, equation, dtype, lengths) {
  const sizes = Object.fromEntries([...'ijab'].map((label) => [label, chance.pick(lengths)]));
  sizes.k = chance.pick(lengths.map((length) => length ** 2));
  const terms = equation.split('->')[0].split(',');
  const shapes = terms.map((term) => [...term].map((label) => sizes[label]));
  return shapes.map((shape) => chance.array(shape, dtype));
}

describe('products', () => {
  for (const [product, equation, finish = (x) => x] of PRODUCTS) {
    it(`${product.name} as ${equation}, in any dtype and layout, with gradients`, () => {
      forSeeds(30, (chance) => {
        const dtype = chance.pick([...ALL_DTYPES, 'float32', 'float32', 'float64', 'float64']);
        const operands = operandsFor(chance, equation, dtype, [0, 1, 1, 2, 2, 3, 3, 5, 5, 6]);
        const views = operands.map((x) => chance.pick([x, chance.view(x)]));
        const expected = finish(naiveEinsum(equation, operands));
        assertSameArray(withPlainZeros(product(...views, WRAP)), expected);
      });
      checkGradients(product, operandsFor(new Chance(1), equation, 'float64', [2]));
    });
  }

  it('wraps integers if asked, and keeps all 64 bits', () => {
    const large = nd.array([2n ** 62n + 1n, 3n]);
    assertArray(nd.matmul(large, nd.array([5n, 1n]), WRAP), 2n ** 62n + 8n);
    const wide = nd.full([40, 9], 2 ** 31 - 1, 'int32');
    assertSameArray(wide.matmul(wide.T, WRAP), nd.full([40, 40], 9, 'int32'));
    assertArray(nd.dot(nd.ones([256], 'bool'), nd.ones([256], 'bool')), true);
  });

  it('lets a plain number adapt', () => {
    const x = nd.ones([2], 'float32');
    for (const product of [nd.dot, nd.outer, nd.kron, (a, b) => nd.tensordot(a, b, 0)]) {
      assert.equal(product(2, x).dtype, 'float32');
    }
  });

  it('gives kron the greater rank, and infers sizes', () => {
    assertArray(nd.kron([1, 10], [[1], [2]]).ravel(), [1, 10, 2, 20]);
    const gram = (x) => nd.tensordot(x, x, [0, 0]);
    assert.deepEqual(inferred(gram, 'int8', [null, 3]), ['int8', [3, 3]]);
  });

  it('refuses axes that do not match', () => {
    const x = nd.ones([2, 3]);
    assertFails(() => nd.tensordot(x, x, 1), 'shape', /axes \[1\] of \[2, 3\] and axes \[0\]/);
    assertFails(() => nd.tensordot(x, x, 3), 'argument', /count of axes/);
    assertFails(() => nd.tensordot(x, x, [0, 0, 0]), 'argument', /pair/);
    assertFails(() => nd.vecdot(x, [1]), 'shape', /equal sizes/);
  });
});

describe('cross', () => {
  it('broadcasts, along any axes', () => {
    const [a, b] = [nd.array([1, 2, 3, 1, 0, 0], { shape: [2, 3], dtype: 'int32' }), [4, 5, 6]];
    const expected = nd.array([-3, 6, -3, 0, -6, 5], { shape: [2, 3] });
    assertSameArray(nd.cross(a, b), expected);
    assertSameArray(nd.cross(a.T, b, { axisa: 0 }), expected);
    assertSameArray(nd.cross(a, b, { axisc: 0 }), expected.T);
    assertSameArray(nd.cross(a.T, b, { axis: 0 }), expected.T);
    assertSameArray(nd.linalg.cross(a.T, b, { axis: 0 }), expected.T);
    checkGradients(nd.linalg.cross, [a, b]);
    assertFails(() => nd.cross([1, 2], [3, 4]), 'shape', /3 elements/);
  });
});

describe('trace', () => {
  it('sums across the first two axes, and in linalg the last two', () => {
    const x = nd.arange(8).reshape([2, 2, 2]).astype('int8');
    assertArray(nd.trace(x), [6n, 8n], 'int64');
    assertArray(nd.linalg.trace(x), [3n, 11n]);
    assertArray(x.trace(1, 2, 1, 'float32'), [2, 6], 'float32');
    assertArray(nd.linalg.trace(x, { offset: 5, dtype: 'int8' }), [0, 0], 'int8');
    assertType(nd.trace(nd.zeros([0, 3])), 'float64', []);
    checkGradients((y) => nd.trace(y, 1), [x]);
    assertFails(() => nd.trace([1, 2]), 'shape', /matrices/);
  });
});
