import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertArray, assertClose, assertFails, FLOAT_DTYPES } from '../support/assertions.js';
import { checkGradients } from '../support/gradient-check.js';
import { assertMatches } from '../support/layers.js';
import * as nd from '../support/nd.js';
import { forSeeds } from '../support/random-arrays.js';

const { rotaryEmbedding } = nd.nn;

/** One row of features, turned pair by pair. */
function turned(row, cos, sin, interleaved) {
  const result = [...row];
  cos.forEach((c, i) => {
    const [a, b] = interleaved ? [2 * i, 2 * i + 1] : [i, i + cos.length];
    result[a] = row[a] * c - row[b] * sin[i];
    result[b] = row[a] * sin[i] + row[b] * c;
  });
  return result;
}

const tablesOf = (positions, frequencies) => {
  const angles = nd.outer(nd.arange(positions).astype('float64'), frequencies);
  return [nd.cos(angles), nd.sin(angles)];
};

describe('rotaryEmbedding', () => {
  it('turns each pair, and passes on the other features', () => {
    forSeeds(80, (chance) => {
      const dtype = chance.pick(FLOAT_DTYPES);
      const [pairs, rest, interleaved] = [
        chance.integer(1, 3),
        chance.integer(0, 3),
        chance.pick([true, false]),
      ];
      const x = chance.view(chance.array([2, 3, 2 * pairs + rest], dtype));
      const [cos, sin] = [0, 1].map(() => chance.view(chance.array([3, pairs], dtype).divide(8)));
      const expected = x
        .toArray()
        .map((rows) =>
          rows.map((row, t) => turned(row, cos.toArray()[t], sin.toArray()[t], interleaved)),
        );
      assertMatches(rotaryEmbedding(x, cos, sin, { interleaved }), dtype, nd.array(expected));
    });
  });

  it('picks rows of tables by position, so that a product depends only on the distance', () => {
    const [cos, sin] = tablesOf(10, [1, 0.1]);
    const at = (x, position) => rotaryEmbedding(x, cos, sin, { positions: position });
    const [query, key] = [nd.array([1, 2, 3, 4]), nd.array([0.5, -1, 2, 0])];
    assertArray(at(query, 0), [1, 2, 3, 4]);
    assertClose(at(query, 3).dot(at(key, 1)), at(query, 9).dot(at(key, 7)), { rtol: 1e-12 });
    const both = rotaryEmbedding(nd.stack([query, key]), cos, sin, { positions: [4, 2] });
    assertArray(both, [at(query, 4).toArray(), at(key, 2).toArray()]);
  });

  it('takes empty arrays, and no angles', () => {
    assert.deepEqual(rotaryEmbedding(nd.zeros([0, 4]), [1, 1], [0, 0]).shape, [0, 4]);
    assertArray(rotaryEmbedding([1, 2], [], []), [1, 2]);
  });

  it('has gradients for x and the angles, in a graph too', () => {
    const inputs = [[[1, 2, 3, 4, 5]], ...tablesOf(3, [1, 0.1])];
    for (const interleaved of [false, true]) {
      checkGradients(
        (...arrays) => rotaryEmbedding(...arrays, { positions: [2], interleaved }),
        inputs,
      );
    }
  });

  it('infers its shape from sizes that are open', () => {
    const sd = new nd.SameDiff();
    const open = (name, shape) => sd.placeholder(name, { dtype: 'float32', shape });
    const angles = open('angles', [null, null]);
    assert.deepEqual(rotaryEmbedding(open('x', [2, null, 8]), angles, angles).shape, [2, null, 8]);
  });

  it('refuses angles that do not suit x', () => {
    const x = nd.ones([3, 4]);
    const [cos, sin] = tablesOf(5, [1, 0.1]);
    assertFails(() => rotaryEmbedding(x, x, x), 'shape', /one angle for each pair/);
    assertFails(() => rotaryEmbedding(x, [1, 1], [0]), 'shape', /one angle for each pair/);
    assertFails(() => rotaryEmbedding(x, cos, sin), 'shape', /cos to broadcast to \[3, 2\]/);
    assertFails(() => rotaryEmbedding(x, 1, 0), 'shape', /rank 1 or more for cos/);
    for (const positions of [5, -1]) {
      assertFails(
        () => rotaryEmbedding(x, cos, sin, { positions }),
        'argument',
        /positions in \[0, 5\)/,
      );
    }
  });
});
