import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import {
  ALL_DTYPES,
  assertArray,
  assertClose,
  assertFails,
  assertSameArray,
} from '../support/assertions.js';
import { WRAP } from '../support/elementwise.js';
import { checkGradients } from '../support/gradient-check.js';
import { naiveEinsum, withPlainZeros } from '../support/naive-einsum.js';
import * as nd from '../support/nd.js';
import { Chance, forSeeds } from '../support/random-arrays.js';
import { inferred } from '../support/reductions.js';

/** Up to four operands, with repeated, summed, shared and broadcast labels. */
function randomProblem(chance, dtype, lengths) {
  const sizes = Object.fromEntries([...'ijkAB'].map((label) => [label, chance.pick(lengths)]));
  const terms = Array.from({ length: chance.integer(1, 4) }, () =>
    Array.from({ length: chance.integer(0, 4) }, () => chance.pick(Object.keys(sizes))),
  );
  const used = [...new Set(terms.flat())];
  const output = chance.permutation(used.length).slice(0, chance.integer(0, used.length));
  const operands = terms.map((term) => {
    const broadcast = chance.next() < 0.2 && chance.pick(term);
    const shape = term.map((label) => (label === broadcast ? 1 : sizes[label]));
    return chance.view(chance.array(shape, dtype));
  });
  const equation = `${terms.map((term) => term.join(''))}->${output.map((i) => used[i]).join('')}`;
  return { equation, operands };
}

describe('einsum', () => {
  it('matches its definition on random equations', () => {
    forSeeds(500, (chance) => {
      const dtype = chance.pick(ALL_DTYPES.filter((name) => !/float(16|32)/.test(name)));
      const { equation, operands } = randomProblem(chance, dtype, [0, 1, 2, 2, 2, 3, 3, 3, 4, 5]);
      const result = withPlainZeros(nd.einsum(equation, operands, WRAP));
      assertSameArray(result, naiveEinsum(equation, operands));
    });
  });

  it('has gradients on random equations', () => {
    forSeeds(25, (chance) => {
      const { equation, operands } = randomProblem(chance, 'float64', [1, 2, 2]);
      const inputs = operands.map((x) => x.divide(8));
      checkGradients((...xs) => nd.einsum(equation, xs), inputs);
    });
  });

  it('reads ellipses, implicit outputs and spaces as NumPy does', () => {
    const chance = new Chance(1);
    for (const [equation, explicit, ...shapes] of [
      ['ij,jk', 'ij,jk->ik', [2, 3], [3, 4]],
      ['ba', 'ba->ab', [2, 3]],
      ['aB', 'aB->Ba', [2, 3]],
      ['ii', 'ii->', [3, 3]],
      [' i j , j -> i ', 'ij,j->i', [2, 3], [3]],
      ['...ij,...jk', 'abij,bjk->abik', [2, 1, 2, 3], [4, 3, 2]],
      ['i...i', 'iabi->ab', [2, 3, 4, 2]],
      ['i...,i...->...', 'ia,ia->a', [20, 3], [20, 3]],
      ['i...j->j...i', 'ij->ji', [2, 3]],
      ['...i->i', 'i->i', [3]],
      [',i', ',i->i', [], [3]],
    ]) {
      const operands = shapes.map((shape) => chance.array(shape, 'float32'));
      const result = withPlainZeros(nd.einsum(equation, operands));
      assertSameArray(result, naiveEinsum(explicit, operands));
    }
  });

  it('takes operands one by one too', () => {
    assertArray(nd.einsum('ij,j->i', nd.eye(2), nd.array([3, 4])), [3, 4]);
    assertArray(nd.einsum('ii', nd.eye(2)), 2);
  });

  it('promotes, and rounds 16-bit floats once', () => {
    assertArray(nd.einsum('i,j->', [nd.full([2], 100, 'int8'), nd.ones([1], 'int32')]), 200);
    const [large, small] = [nd.full([2], 2 ** 15, 'float16'), nd.full([1], 0.25, 'float16')];
    assertArray(nd.einsum('i,j->', [large, small]), 2 ** 14, 'float16');
  });

  it('picks an order that keeps intermediates small', () => {
    const n = 100_000; // an n×n intermediate is beyond the limits of an array
    const [tall, vector] = [nd.ones([n, 2]), nd.ones([n])];
    const result = nd.einsum('ij,kj,k->i', [tall, tall, vector]);
    assertClose(result.slice(':2'), [2 * n, 2 * n], {});
  });

  it('infers what sizes it can', () => {
    const f = (x) => nd.einsum('...ij,jk', [x, nd.ones([3, 4], 'float32')]);
    assert.deepEqual(inferred(f, 'int8', [null, 2, null]), ['float32', [null, 2, 4]]);
  });

  it('explains a bad equation', () => {
    const x = nd.ones([2, 3]);
    for (const [equation, operands, code, message] of [
      ['ij,jk', [x], 'argument', /each of the 2 terms of 'ij,jk', got 1/],
      ['ij', [x, x], 'argument', /got 2/],
      ['i1', [x], 'argument', /letters .* got 'i1'/],
      ['i..', [x], 'argument', /got 'i\.\.'/],
      ['...i...', [x], 'argument', /at most one/],
      ['ij->i->j', [x], 'argument', /got 'i->j'/],
      ['ij->k', [x], 'argument', /'k' appears in no operand/],
      ['ij->ii', [x], 'argument', /'i' appears twice/],
      ['...j->j', [x], 'argument', /'\.\.\.' in the output/],
      ['ijk', [x], 'shape', /operand 0 to have 3 axes for 'ijk', got shape \[2, 3\]/],
      ['ijk...', [x], 'shape', /at least 3 axes/],
      ['ij,jk', [x, x], 'shape', /size 3 for 'j', got 2 in operand 1/],
      ['ii', [nd.ones([1, 3])], 'shape', /size 1 for 'i', got 3/],
      ['...,...', [x, x.T], 'shape', /for '\.\.\.'/],
      [Array(65).fill('ij').join(), Array(65).fill(x), 'limit', /at most 64/],
    ]) {
      assertFails(() => nd.einsum(equation, operands), code, message);
    }
  });
});
