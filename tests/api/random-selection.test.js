import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import {
  ALL_DTYPES,
  assertArray,
  assertFails,
  assertSameArray,
  assertType,
  numbersOf,
} from '../support/assertions.js';
import { checkGradients } from '../support/gradient-check.js';
import * as nd from '../support/nd.js';
import { forSeeds } from '../support/random-arrays.js';
import { STREAMS } from '../support/statistics.js';

const { categorical, choice, permutation, shuffle, statelessShuffle } = nd.random;
const { fast } = STREAMS;

for (const [stream, seeded] of Object.entries(STREAMS)) {
  describe(`categorical on the ${stream} stream`, () => {
    it("gives the shape followed by the logits' batch shape, or the reverse", () => {
      const logits = nd.zeros([2, 3, 5]);
      const classes = categorical([4], logits, seeded(1));
      assertType(classes, 'int32', [4, 2, 3]);
      const byRow = categorical([4], logits, { batchFirst: true, ...seeded(1) });
      assertSameArray(byRow, classes.transpose([1, 2, 0]));
      assertType(categorical([], [0, 0], { dtype: 'int64', ...seeded(1) }), 'int64', []);
      assertType(categorical([3], nd.zeros([0, 5]), seeded(1)), 'int32', [3, 0]);
    });

    it('gives valid classes for float32 logits near 1e4, and at the ends of the range', () => {
      const classesOf = (logits) => new Set(categorical([500], logits, seeded(2)).data());
      assert.deepEqual(classesOf(new Float32Array([9999, 0, 10000, 10001])), new Set([0, 2, 3]));
      assert.deepEqual(classesOf([-1.7e308, 1.7e308, -Infinity]), new Set([1]));
    });

    it('reads logits of any dtype and strides', () => {
      forSeeds(20, (chance) => {
        const shape = [...chance.shape({ axes: [0, 2] }), chance.integer(1, 9)];
        const logits = chance.array(shape, chance.pick(ALL_DTYPES));
        const expected = categorical([3], logits.astype('float64'), seeded(3));
        assertSameArray(categorical([3], chance.view(logits), seeded(3)), expected);
      });
    });

    it('refuses logits that are no distribution', () => {
      const draw = (logits, options) => () =>
        categorical([2], logits, { ...seeded(4), ...options });
      assertFails(draw([0, NaN]), 'argument', /finite or -Infinity/);
      assertFails(draw([0, Infinity]), 'argument', /finite or -Infinity/);
      assertArray(draw([NaN, 0, Infinity], { validate: false })(), [1, 1]);
      assertFails(draw([[0], [-Infinity]]), 'argument', /none in row 1/);
      assertFails(draw(nd.zeros([2, 0])), 'shape', /at least one class/);
      assertFails(draw(1), 'shape', /\[\.\.\., classes\]/);
      assertFails(draw([0], { dtype: 'float32' }), 'dtype', /int32 or int64/);
    });
  });

  describe(`shuffle and permutation on the ${stream} stream`, () => {
    it('move whole slices of any dtype, and leave x as it was', () => {
      forSeeds(30, (chance) => {
        const x = chance.view(
          chance.array(chance.shape({ axes: [1, 3] }), chance.pick(ALL_DTYPES)),
        );
        const rows = x.toArray();
        const order = numbersOf(permutation(rows.length, seeded(5)));
        assert.deepEqual(
          order.toSorted((a, b) => a - b),
          [...rows.keys()],
        );
        assertArray(
          shuffle(x, seeded(5)),
          order.map((i) => rows[i]),
          x.dtype,
        );
        assertSameArray(permutation(x, seeded(5)), shuffle(x, seeded(5)));
        assertArray(x, rows);
      });
    });

    it('keep large integers, and copy a scalar', () => {
      assertArray(shuffle([2n ** 53n + 1n], seeded(6)), [2n ** 53n + 1n]);
      const x = nd.array(4);
      shuffle(x, seeded(6)).assign(5);
      assertArray(x, 4);
    });
  });
}

describe('permutation', () => {
  it("counts in int32, or in a scalar array's dtype", () => {
    assertType(permutation(4), 'int32', [4]);
    assertType(permutation(0), 'int32', [0]);
    assertType(permutation(nd.array(4n)), 'int64', [4]);
    assertFails(() => permutation(-1), 'argument', /got -1/);
    assertFails(() => permutation(2.5), 'argument', /whole number/);
    assertFails(() => permutation(2 ** 31), 'limit', /2147483648/);
  });

  it('is a node whose size may be fed', () => {
    const node = permutation(new nd.SameDiff().placeholder('n', { dtype: 'int32', shape: [] }));
    assertType(node, 'int32', [null]);
    assertType(node.value({ n: nd.array(5, { dtype: 'int32' }) }), 'int32', [5]);
  });

  it('sends each gradient back to its slice', () => {
    checkGradients(
      (x) => statelessShuffle(x, { seed: [1, 2] }),
      [
        [
          [1, 2],
          [3, 4],
          [5, 6],
          [7, 8],
        ],
      ],
    );
  });
});

describe('choice', () => {
  const a = nd.array([
    [10, 11, 12],
    [20, 21, 22],
  ]);

  it('takes the slices whose indices it would draw', () => {
    const indices = choice([5], 3, fast(1));
    assertType(indices, 'int32', [5]);
    const expected = a.toArray().map((row) => numbersOf(indices).map((i) => row[i]));
    assertArray(choice([5], a, { axis: -1, ...fast(1) }), expected);
    assertType(choice([4, 5], a), 'float64', [4, 5, 3]);
    assertType(choice([0], 0), 'int32', [0]);
  });

  it('draws the start of a permutation without replacement, even of 2^31 - 1 items', () => {
    const start = numbersOf(permutation(1000, fast(2))).slice(0, 600);
    assertArray(choice([600], 1000, { replace: false, ...fast(2) }), start);
    assert.equal(new Set(choice([1000], 2 ** 31 - 1, { replace: false }).data()).size, 1000);
  });

  it('comes to the least likely items last', () => {
    const p = [5e-324, 1, 0, 1e-100];
    assertArray(choice([3], 4, { replace: false, p, ...fast(3) }), [1, 3, 0]);
  });

  it('refuses what cannot be drawn', () => {
    assertFails(() => choice([1], 0), 'argument', /cannot choose 1 of 0/);
    assertFails(() => choice([3], a, { replace: false }), 'argument', /3 of 2 items without/);
    assertFails(() => choice([2], a, { replace: false, p: [1, 0] }), 'argument', /at least 2/);
    assertFails(() => choice([2], a, { p: [0.5, 0.6] }), 'argument', /sum to 1/);
    assertFails(() => choice([2], a, { p: [1.5, -0.5] }), 'argument', /p in \[0, 1\]/);
    assertFails(() => choice([2], a, { p: [1] }), 'shape', /p of shape \[2\], got \[1\]/);
  });
});
