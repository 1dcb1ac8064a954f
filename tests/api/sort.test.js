import assert from 'node:assert/strict';
import { test } from 'node:test';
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
import { Chance, forSeeds } from '../support/random-arrays.js';
import { distinctValues, inferred, mapRows, withSpecialValues } from '../support/reductions.js';

const BIG = 2n ** 53n + 1n;

const compare = (a, b) => (a < b ? -1 : a > b ? 1 : 0);
const nanLast = (a, b) => Number.isNaN(a) - Number.isNaN(b);
const ascending = (a, b) => nanLast(a, b) || compare(a, b);
const descending = (a, b) => nanLast(a, b) || compare(b, a);
const stableOrder = (row, order) => [...row.keys()].sort((i, j) => order(row[i], row[j]));

function randomInput(chance, shape = chance.shape({ axes: [1, 3] })) {
  return chance.view(withSpecialValues(chance, chance.array(shape, chance.pick(ALL_DTYPES))));
}

/** Row lengths on both sides of each change of algorithm. */
const longRows = (chance) => [
  chance.pick([25, 128, 129, 160, 161, 300, 2100]),
  chance.integer(1, 2),
];

function expectedSort(x, axis, order) {
  return [
    mapRows(x, axis, (row) => row.toSorted(order)),
    mapRows(x, axis, (row) => stableOrder(row, order), 'int32'),
  ];
}

test('sort, argsort and topK match a stable reference on any dtype and view', () => {
  forSeeds(300, (chance) => {
    const x = randomInput(chance, chance.next() < 0.3 ? longRows(chance) : undefined);
    const axis = chance.integer(0, x.ndim - 1);
    const down = chance.pick([false, true]);
    const [values, indices] = expectedSort(x, axis, down ? descending : ascending);
    assertSameArray(nd.sort(x, axis, { descending: down }), values);
    assertSameArray(nd.argsort(x, axis - x.ndim, { descending: down }), indices);

    const k = Math.floor(chance.next() ** 3 * (x.shape[axis] + 1));
    const best = expectedSort(x, axis, down ? (a, b) => ascending(b, a) : ascending);
    nd.topK(x, k, { axis, largest: down }).forEach((result, i) => {
      assertSameArray(result, best[i].slice(...Array(axis).fill(':'), `:${k}`));
    });
  });
});

test('keys that differ in any of their bits sort right', () => {
  const types = [
    Int32Array,
    Uint32Array,
    Float32Array,
    BigInt64Array,
    BigUint64Array,
    Float64Array,
  ];
  forSeeds(60, (chance) => {
    const Type = chance.pick(types);
    // Bytes that seldom vary make long runs of keys that tie in their upper bits.
    const shares = Array.from({ length: Type.BYTES_PER_ELEMENT }, () => chance.pick([0, 0.02, 1]));
    const bytes = Uint8Array.from({ length: chance.pick([200, 2500]) * shares.length }, (_, i) =>
      chance.next() < shares[i % shares.length] ? chance.integer(0, 255) : 7,
    );
    const values = Array.from(new Type(bytes.buffer));
    const x = nd.array(new Type(bytes.buffer));
    assertArray(nd.argsort(x), stableOrder(values, ascending));
    assertArray(nd.sort(x, { descending: true }), values.toSorted(descending));
  });
});

test('patterns that defeat a quicksort or a running threshold are sorted', () => {
  const count = 200_000;
  const patterns = [
    (i) => i,
    (i) => -i,
    () => 1,
    (i) => Math.min(i, count - i),
    (i) => 2 ** (i % 999),
  ];
  for (const pattern of patterns) {
    nd.scope(() => {
      const values = Float64Array.from({ length: count }, (_, i) => pattern(i));
      const sorted = values.toSorted();
      assert.deepEqual(nd.sort(values).data(), sorted);
      assert.deepEqual(nd.topK(values, 500)[0].data(), sorted.slice(-500).reverse());
    });
  }
});

test('searchsorted matches a count of the elements below', () => {
  forSeeds(200, (chance) => {
    const long = chance.next() < 0.1;
    const sorted = chance.view(nd.sort(randomInput(chance, [long ? 4100 : chance.integer(0, 40)])));
    const values = randomInput(chance, long ? [3] : chance.shape({ axes: [0, 3] }));
    const side = chance.pick(['left', 'right']);
    const table = numbersOf(sorted);
    const places = numbersOf(values).map(
      (value) => table.filter((v) => ascending(v, value) < (side === 'left' ? 0 : 1)).length,
    );
    const expected = nd.array(places, { dtype: 'int32', shape: values.shape });
    assertSameArray(nd.searchsorted(sorted, values, side), expected);
  });
});

test('searchsorted adapts a plain number, and compares any two integers exactly', () => {
  assertArray(nd.searchsorted(new Float32Array([0.1]), 0.1, 'right'), 1);
  assertArray(nd.searchsorted(new Int8Array([1, 2]), 1.5), 1);
  assertArray(nd.searchsorted(new Int8Array([1, 2]), 1000), 2);
  assertArray(nd.searchsorted(new BigUint64Array([BIG - 1n, BIG]), [BIG, -1n]), [1, 0], 'int32');
  assertArray(nd.searchsorted([BIG - 1n, BIG], new BigUint64Array([BIG, 2n ** 63n])), [1, 2]);
});

test('the unique family matches a naive reference', () => {
  forSeeds(200, (chance) => {
    const x = randomInput(chance, chance.shape({ axes: [0, 3], sizes: [0, 1, 2, 3, 7] }));
    const flat = numbersOf(x);
    const firstOf = flat.map((value, i) => (Number.isNaN(value) ? i : flat.indexOf(value)));
    const firsts = stableOrder(flat, ascending).filter((i) => firstOf[i] === i);
    const integers = (list, shape = [list.length]) => nd.array(list, { dtype: 'int32', shape });
    const values = nd.array(
      firsts.map((i) => flat[i]),
      { dtype: x.dtype },
    );
    const inverse = integers(
      firstOf.map((i) => firsts.indexOf(i)),
      x.shape,
    );
    const counts = integers(firsts.map((first) => firstOf.filter((i) => i === first).length));
    const results = [
      ...nd.uniqueAll(x),
      ...nd.uniqueInverse(x),
      ...nd.uniqueCounts(x),
      nd.unique(x, { equalNan: false }),
    ];
    const expected = [
      values,
      integers(firsts),
      inverse,
      counts,
      values,
      inverse,
      values,
      counts,
      values,
    ];
    expected.forEach((y, i) => assertSameArray(results[i], y));
  });
  assertArray(nd.unique([NaN, 2, NaN, 2, -1]), [-1, 2, NaN]);
});

test('int64 2^53 + 1 survives', () => {
  const x = [BIG, BIG - 1n, BIG, -BIG];
  assertArray(nd.sort(x), [-BIG, BIG - 1n, BIG, BIG]);
  assertArray(nd.topK(x, 3)[0], [BIG, BIG, BIG - 1n]);
  assertArray(nd.unique(x), [-BIG, BIG - 1n, BIG]);
});

test('sort may write over its input', () => {
  const x = nd.array([3, -0, 1, 0]);
  nd.sort(x, { out: x });
  assertArray(x, [-0, 0, 1, 3]);
  const [values, counts] = [nd.zeros([3]), nd.zeros([3], 'int32')];
  nd.uniqueCounts(x, { out: [values, counts] });
  assertArray(counts, [2, 1, 1]);
});

test('bad arguments are refused', () => {
  assertFails(() => nd.sort(1), 'shape', /a scalar has no axis/);
  assertFails(() => nd.topK([1, 2], 3), 'argument', /k from 0 to the size .* \[2\], got 3/);
  assertFails(() => nd.topK([1, 2], -1), 'argument', /got -1/);
  assertFails(() => nd.searchsorted([[1]], 1), 'shape', /sorted vector, got shape \[1, 1\]/);
  assertFails(() => nd.argsort(nd.broadcastTo(1, [2 ** 31])), 'limit', /int32/);
  assertFails(() => nd.sort(nd.broadcastTo(1, [2 ** 31])), 'out_of_memory', /out of memory/);
  assertType(nd.searchsorted([3, 1, NaN, 2], [0, 2, 9], { validate: false }), 'int32', [3]);
});

test('searchsorted refuses a vector that does not ascend, also once it has been written', () => {
  assertFails(
    () => nd.searchsorted([1, 3, 2], 2),
    'argument',
    /element 2 belongs before element 1/,
  );
  assertFails(() => nd.searchsorted([1, NaN, 2], 2), 'argument', /ascending/);
  assertArray(nd.searchsorted([0, -0, 1, 1, NaN, NaN], [1, NaN]), [2, 4]);
  const writes = [
    (x) => x.slice(0).assign(9),
    (x) => x.negative({ out: x }),
    (x) => x.withData((view) => view.reverse() && undefined),
  ];
  for (const write of writes) {
    const x = nd.array([1, 2, 3]);
    assertArray(nd.searchsorted(x, 2.5), 2);
    write(x);
    assertFails(() => nd.searchsorted(x, 2.5), 'argument', /ascending/);
  }
});

test('inference leaves open the sizes that depend on data', () => {
  const infer = (f) => inferred(f, 'int16', [null, 5]);
  const indices = (...shape) => ['int32', shape];
  assert.deepEqual(
    infer((x) => nd.sort(x, 0)),
    ['int16', [null, 5]],
  );
  assert.deepEqual(
    infer((x) => nd.topK(x, 2, { axis: 0 })),
    [['int16', [2, 5]], indices(2, 5)],
  );
  assert.deepEqual(
    infer((x) => nd.topK(x, x.argmax())),
    [['int16', [null, null]], indices(null, null)],
  );
  assert.deepEqual(
    infer((x) => nd.searchsorted([1, 2], x)),
    indices(null, 5),
  );
  assert.deepEqual(infer(nd.uniqueAll), [
    ['int16', [null]],
    indices(null),
    indices(null, 5),
    indices(null),
  ]);
});

test('gradients go back to where each element came from', () => {
  const x = distinctValues(new Chance(2), [3, 4]);
  checkGradients((a) => nd.sort(a), [x]);
  checkGradients((a) => nd.sort(a, 0, { descending: true }), [x]);
  checkGradients((a) => nd.topK(a, 2)[0], [x]);
  checkGradients((a) => nd.unique(a), [x]);
});
