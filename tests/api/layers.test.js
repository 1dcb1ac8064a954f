import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import {
  assertArray,
  assertClose,
  assertFails,
  assertSameArray,
  assertType,
  FLOAT_DTYPES,
  numbersOf,
} from '../support/assertions.js';
import { assertMatches, checkTwoOrders, TOLERANCES, wavy } from '../support/layers.js';
import * as nd from '../support/nd.js';
import { forSeeds } from '../support/random-arrays.js';

const { nn } = nd;
const seeded = (seed = 1) => ({ rng: new nd.Generator(seed) });

describe('linear', () => {
  it('is a product plus a bias, over any leading axes', () => {
    forSeeds(60, (chance) => {
      const dtype = chance.pick(FLOAT_DTYPES);
      const [shape, units] = [chance.shape({ axes: [1, 3] }), chance.integer(0, 5)];
      const operands = [shape, [shape.at(-1), units], [units]].map((s) => chance.array(s, dtype));
      const [x, w, b] = operands.map((a) => a.astype('float64'));
      assertMatches(nn.linear(...operands.map((a) => chance.view(a))), dtype, x.matmul(w).add(b));
    });
    assertArray(nn.linear([1n, 2n], [[3n], [4n]]), [11n]);
    checkTwoOrders(nn.linear, [wavy([2, 2, 3]), wavy([3, 2], 2), wavy([2], 3)]);
  });

  it('infers around unknown sizes, and refuses shapes that do not fit', () => {
    const x = new nd.SameDiff().placeholder('x', { shape: [null, 5, 3] });
    assert.deepEqual(nn.linear(x, wavy([3, 2])).shape, [null, 5, 2]);
    assertFails(() => nn.linear([1, 2], [[1, 2]]), 'shape', /weights \[in, out\], got \[2\] and/);
    assertFails(() => nn.linear([1], [[1, 2]], [1]), 'shape', /bias of shape \[2\], got \[1\]/);
  });
});

describe('dropout', () => {
  it('zeroes about the rate, scales the rest, and sends gradients the same way', () => {
    for (const dtype of FLOAT_DTYPES) {
      const x = nd.ones([100, 101], dtype);
      const y = nn.dropout(x, 0.75, seeded());
      assertType(y, dtype, x.shape);
      assert.deepEqual(new Set(y.data()), new Set([0, 4]));
      assertClose(y.astype('float64').mean(), 1, { atol: 0.07 });
      assertSameArray(nd.grad((z) => nn.dropout(z, 0.75, seeded()).sum())(x), y);
    }
    const cubes = (x) => nd.pow(nn.dropout(x, 0.5, seeded()), 3).sum();
    const curvatures = nd.grad((x) => nd.grad(cubes)(x).sum())(nd.ones([20]));
    assertSameArray(curvatures, nn.dropout(nd.ones([20]), 0.5, seeded()).multiply(24));
  });

  it('draws nothing in inference or at rate 0, and drops all at rate 1', () => {
    const { rng } = seeded();
    const before = rng.state;
    assertArray(nn.dropout([1, 2], 0.9, { training: false, rng }), [1, 2]);
    assertArray(nn.dropout([1, 2], 0, { rng }), [1, 2]);
    assert.deepEqual(rng.state, before);
    assertArray(nn.dropout([1, NaN, Infinity], 1), [0, 0, 0]);
    for (const rate of [-0.1, 1.1, NaN]) {
      assertFails(() => nn.dropout([1], rate), 'argument', /rate in \[0, 1\]/);
    }
  });

  it('follows a graph, unless it is told', async () => {
    const sd = new nd.SameDiff();
    const x = sd.placeholder('x', { dtype: 'float64', shape: [null] });
    const y = nn.dropout(x.multiply(sd.variable('w', 1)), 1);
    assertArray(y.value({ x: [3] }), [3]);
    assertArray(nn.dropout(x, 1, { training: true }).value({ x: [3] }), [0]);
    const data = { x: [3] };
    const history = await sd.fit(data, { loss: y, updater: nd.updaters.sgd(), validation: data });
    assert.deepEqual([history.loss, history.validationLoss], [[0], [3]]);
  });
});

describe('embedding', () => {
  it('looks rows up, and adds their gradients', () => {
    assertArray(nn.embedding([[1], [2], [3]], [[2, 0, 2]]), [[[3], [1], [3]]]);
    checkTwoOrders((table) => nn.embedding(table, [2, 0, 2]), [wavy([3, 2])]);
  });

  it('refuses what is not a row', () => {
    assertFails(() => nn.embedding([[1], [2]], [-1]), 'argument', /indices in \[0, 2\), got -1/);
    assertFails(() => nn.embedding([[1], [2]], [2]), 'argument', /got 2/);
    assertFails(() => nn.embedding(1, [0]), 'shape', /table/);
  });
});

describe('scaledDotProductAttention', () => {
  const attend = nn.scaledDotProductAttention;
  const [q, k, v] = [wavy([2, 3, 4]), wavy([5, 4], 2), wavy([2, 5, 2], 3)];

  function naive(scale, shiftOf) {
    const dot = (a, b) => a.reduce((total, value, i) => total + value * b[i], 0);
    return q.toArray().map((queries, b) =>
      queries.map((query, i) => {
        const powers = k
          .toArray()
          .map((key, j) => Math.exp(scale * dot(query, key) + shiftOf(i, j)));
        const total = powers.reduce((a, c) => a + c) || 1;
        return v
          .slice(b)
          .T.toArray()
          .map((column) => dot(powers, column) / total);
      }),
    );
  }
  const allowing = (test) => (i, j) => (test(i, j) ? 0 : -Infinity);
  const grid = (f) => [0, 1, 2].map((i) => [0, 1, 2, 3, 4].map((j) => f(i, j)));
  const sparse = (i, j) => i > 0 && (i + j) % 2 === 0;

  it('matches the definition under each kind of mask, and gives zeros for a closed row', () => {
    for (const [options, expected] of [
      [{}, naive(0.5, () => 0)],
      [
        { scale: 2, causal: true },
        naive(
          2,
          allowing((i, j) => j <= i),
        ),
      ],
      [{ mask: grid(sparse) }, naive(0.5, allowing(sparse))],
      [{ mask: grid(allowing(sparse)) }, naive(0.5, allowing(sparse))],
      [{ mask: [0, 1, 2, 3, 4] }, naive(0.5, (_, j) => j)],
      [
        { mask: grid(sparse), causal: true },
        naive(
          0.5,
          allowing((i, j) => j <= i && sparse(i, j)),
        ),
      ],
    ]) {
      assertClose(attend(q, k, v, options), expected, TOLERANCES.float64);
      const narrow = attend(...[q, k, v].map((x) => x.astype('float32')), options);
      assertMatches(narrow, 'float32', nd.array(expected));
      checkTwoOrders((...operands) => attend(...operands, options), [q, k, v]);
    }
    checkTwoOrders((mask) => attend(q, k, v, { mask }), [wavy([3, 5])]);
  });

  it('drops weights, not outputs', () => {
    const [zeros, ones] = [nd.zeros([4, 1]), nd.ones([4, 1])];
    const y = attend(nd.zeros([200, 1]), zeros, ones, { dropout: 0.5, ...seeded() });
    assert.deepEqual(new Set(numbersOf(y)), new Set([0, 0.5, 1, 1.5, 2]));
    assertSameArray(attend(q, k, v, { dropout: 0.5, training: false }), attend(q, k, v));
  });

  it('takes no keys, and sequences of unknown length', () => {
    assertArray(attend([[1]], nd.zeros([0, 1]), nd.zeros([0, 2])), [[0, 0]]);
    const x = new nd.SameDiff().placeholder('x', { dtype: 'float64', shape: [null, null, 4] });
    const y = attend(x, x, x, { causal: true });
    assert.deepEqual(y.shape, [null, null, 4]);
    assertSameArray(y.value({ x: q }), attend(q, q, q, { causal: true }));
  });

  it('refuses shapes that do not fit, and an integer mask', () => {
    assertFails(() => attend(q, v, v), 'shape', /key \[\.\.\., n, d\]/);
    assertFails(() => attend(q, k, v, { mask: [true, false] }), 'shape', /mask to broadcast/);
    assertFails(() => attend(q, k, v, { mask: Int32Array.of(1) }), 'dtype', /mask of bool/);
  });

  it('refuses to add a mask of zeros and ones, which would hide nothing', () => {
    const [query, keys, values] = [[[0]], [[0], [0]], [[1], [3]]];
    assertFails(
      () => attend(query, keys, values, { mask: [1, 0] }),
      'argument',
      /astype\('bool'\)/,
    );
    assertArray(attend(query, keys, values, { mask: [true, false] }), [[1]]);
    assertArray(attend(query, keys, values, { mask: [0, 0] }), [[2]]);
    const added = attend(query, keys, values, { mask: [1, 0], validate: false });
    assertClose(added, [(Math.E + 3) / (Math.E + 1)], { rtol: 1e-12 });
  });
});
