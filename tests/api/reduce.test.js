import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  ALL_DTYPES,
  assertArray,
  assertClose,
  assertFails,
  assertSameArray,
  assertType,
  FLOAT_DTYPES,
  numbersOf,
} from '../support/assertions.js';
import { WRAP } from '../support/elementwise.js';
import { checkGradients } from '../support/gradient-check.js';
import * as nd from '../support/nd.js';
import { Chance, forSeeds } from '../support/random-arrays.js';
import {
  accumulatorOf,
  chooseReduction,
  distinctValues,
  gradientAt,
  groupsAlong,
  inferred,
  totalOf,
  withSpecialValues,
} from '../support/reductions.js';

const least = (values) => values.reduce((a, b) => Math.min(a, b));
const greatest = (values) => values.reduce((a, b) => Math.max(a, b));
const indexOf = (values, wanted) => values.findIndex((v) => v === wanted || Object.is(v, wanted));

const REFERENCES = {
  sum: { of: (values) => values.reduce((a, b) => a + b, 0), dtype: totalOf },
  min: { of: least, needsElements: true },
  max: { of: greatest, needsElements: true },
  argmin: { of: (v) => indexOf(v, least(v)), dtype: () => 'int32', needsElements: true },
  argmax: { of: (v) => indexOf(v, greatest(v)), dtype: () => 'int32', needsElements: true },
  any: { of: (values) => Number(values.some((v) => v !== 0)), dtype: () => 'bool' },
  all: { of: (values) => Number(values.every((v) => v !== 0)), dtype: () => 'bool' },
  countNonzero: { of: (values) => values.filter((v) => v !== 0).length, dtype: () => 'int32' },
};

function checkReduction(name, chance, x) {
  const { of, dtype = (same) => same, needsElements } = REFERENCES[name];
  const single = name.startsWith('arg');
  const { axes, options, shape } = chooseReduction(chance, x.shape, { single });
  if (needsElements && axes.some((axis) => x.shape[axis] === 0)) {
    return assertFails(() => nd[name](x, options), 'shape', /at least one element/);
  }
  const expected = nd.array(groupsAlong(x, axes).map(of), { dtype: dtype(x.dtype), shape });
  const result = nd[name](x, options);
  if (['any', 'all'].includes(name) && !options.keepdims && options.axis === undefined) {
    return assert.equal(result, expected.item());
  }
  assertType(result, expected.dtype, shape);
  // Which zero is the extreme of both is not defined.
  const unsigned = (y) => numbersOf(y).map((value) => value + 0);
  assert.deepEqual(unsigned(result), unsigned(expected), name);
}

for (const name of Object.keys(REFERENCES)) {
  test(`${name} matches a naive reference on any dtype, view and axes`, () => {
    forSeeds(250, (chance) => {
      const x = withSpecialValues(chance, chance.array(chance.shape(), chance.pick(ALL_DTYPES)));
      const repeated = chance.next() < 0.15;
      const view = chance.view(x);
      checkReduction(name, chance, repeated ? nd.broadcastTo(view, [3, ...x.shape]) : view);
    });
  });
}

test('long runs, wide rows and narrow rows match the reference', () => {
  const shapes = [
    [9001],
    [3, 2500],
    [19, 2100],
    [3001, 3],
    [2, 700, 5],
    [2, 9, 1030],
    [70, 130],
    [300, 5, 2],
    [40, 3, 4, 2],
  ];
  forSeeds(50, (chance) => {
    const dtype = chance.pick(['float32', 'float64', 'int16', 'uint8', 'int64']);
    const x = chance.array(chance.pick(shapes), dtype);
    // Rare extremes, so that they are not always among the first few elements.
    for (const value of [100, 100, dtype === 'uint8' ? 0 : -100]) {
      x.slice(...x.shape.map((size) => chance.integer(0, size - 1))).assign(value);
    }
    const source = chance.pick([x, chance.view(x)]);
    for (const name of ['sum', 'max', 'argmin', 'argmax']) checkReduction(name, chance, source);
  });
});

test('2^25 float32 ones sum to 2^25, along either axis and on views', () => {
  const count = 2 ** 25;
  nd.scope(() => {
    const ones = nd.ones([2 * count], 'float32');
    assertArray(ones.slice(`:${count}`).sum(), count, 'float32');
    assertArray(ones.slice('::-2').sum(), count);
    assertArray(ones.reshape([2, count]).sum(1), [count, count]);
    assertArray(ones.reshape([count, 2]).sum(0), [count, count]);
    assertArray(ones.reshape([count, 2]).T.sum(1), [count, count]);
    assertArray(nd.broadcastTo(ones.slice(0), [count]).sum(), count);
  });
});

test('the error of a sum stays small however many rows there are', () => {
  nd.scope(() => {
    const tenths = nd.broadcastTo(nd.array(new Float32Array(300).fill(0.1)), [100_000, 300]);
    assertClose(tenths.sum(0), Array(300).fill(Math.fround(0.1) * 1e5), { rtol: 3e-7 });
    assertClose(tenths.sum(), Math.fround(0.1) * 3e7, { rtol: 3e-7 });
  });
});

test('16-bit floats are summed in float32', () => {
  assertArray(nd.ones([5000], 'float16').sum(), 5000, 'float16');
  assertArray(nd.ones([1024, 2], 'bfloat16').sum(0), [1024, 1024], 'bfloat16');
});

test('empty arrays give the identity, or an error where there is none', () => {
  assertArray(nd.sum([]), 0);
  assertArray(nd.prod(nd.zeros([0, 2], 'int8'), 0), [1n, 1n], 'int64');
  assert.equal(nd.any([]), false);
  assert.equal(nd.all([]), true);
  assertType(nd.max(nd.zeros([0, 3]), 1), 'float64', [0]);
  assertFails(() => nd.max(nd.zeros([0, 3]), 0), 'shape', /^max: .* axes \[0\] of shape \[0, 3\]/);
});

test('NaN wins wherever it stands', () => {
  assertArray(nd.max([1, NaN, 3]), NaN);
  for (const dtype of FLOAT_DTYPES) {
    for (let place = 0; place < 45; place++) {
      const x = nd.array(Array(45).fill(Infinity).with(place, NaN), { dtype });
      assert.deepEqual(
        [x.min(), x.max(), x.argmin(), x.argmax()].map((y) => y.item()),
        [NaN, NaN, place, place],
      );
    }
  }
});

test('integers are exact, and wrap if asked', () => {
  const big = 2n ** 53n + 1n;
  assertArray(nd.sum([big, 2n, -2n]), big);
  assertArray(nd.max([big - 1n, big]), big);
  assertArray(nd.min([big + 1n, big]), big);
  assertArray(nd.argmax([big - 1n, big]), 1);
  assertArray(nd.prod([big, -1n]), -big);
  assertArray(nd.sum([2n ** 63n - 1n, 1n], WRAP), -(2n ** 63n));
  assertArray(nd.max(new BigUint64Array(9).with(5, 2n ** 63n)), 2n ** 63n);
  assertArray(nd.argmax(new Uint32Array([1, 2 ** 32 - 1])), 1);
  assertArray(nd.max(new Uint32Array([1, 2 ** 32 - 1])), 2 ** 32 - 1);
  assertArray(nd.argmin(new Int32Array(2000).fill(2 ** 31 - 1)), 0);
});

test('dtype converts the elements before they are combined', () => {
  assertArray(nd.sum(new Float32Array([2 ** 24, 1]), { dtype: 'float64' }), 2 ** 24 + 1);
  assertArray(nd.sum([0.5, 0.7, 1.5], { dtype: 'int32' }), 1, 'int32');
  assertArray(nd.sum(new Int8Array([100, 100]), { dtype: 'int8', ...WRAP }), -56, 'int8');
  assertArray(nd.prod(new Int8Array([100, 100]), { dtype: 'float32' }), 10_000, 'float32');
});

test('prod matches a naive reference', () => {
  forSeeds(200, (chance) => {
    const dtype = chance.pick(['float64', 'int8', 'uint32', 'bool']);
    const x = chance.view(chance.array(chance.shape({ sizes: [0, 1, 2, 3, 5] }), dtype));
    const { axes, options, shape } = chooseReduction(chance, x.shape);
    const products = groupsAlong(x, axes).map((values) =>
      dtype === 'float64'
        ? values.reduce((a, b) => a * b, 1)
        : values.reduce((a, b) => BigInt.asIntN(64, a * BigInt(b)), 1n),
    );
    const expected = nd.array(products, { shape }).astype(accumulatorOf(dtype));
    assertSameArray(x.prod(options), expected);
  });
});

test('prod multiplies in order, so factors that cancel do not overflow', () => {
  assertArray(nd.prod(Array.from({ length: 64 }, (_, i) => 2 ** (i % 2 ? -900 : 900))), 1);
});

test('out receives the result, even where it is part of the input', () => {
  const x = nd.array([1, 2, 3, 4], { shape: [2, 2] });
  nd.sum(x, 0, { out: x.slice(0) });
  assert.deepEqual(numbersOf(x), [4, 6, 3, 4]);
});

test('bad axes and counts beyond int32 are refused', () => {
  assertFails(() => nd.sum([1], 1), 'argument', /axis/);
  assertFails(() => nd.min([[1]], [0, -2]), 'argument', /ax[ie]s/);
  const huge = nd.broadcastTo(1, [2 ** 31]);
  assertFails(() => nd.argmax(huge), 'limit', /at most 2147483647 elements/);
  assertFails(() => nd.countNonzero(huge), 'limit', /at most 2147483647 elements/);
});

test('inference keeps unknown sizes', () => {
  const infer = (f) => inferred(f, 'int8', [null, 3, null]);
  assert.deepEqual(
    infer((x) => x.sum(0)),
    ['int64', [3, null]],
  );
  assert.deepEqual(
    infer((x) => x.prod([0, 2], { keepdims: true })),
    ['int64', [1, 3, 1]],
  );
  assert.deepEqual(
    infer((x) => x.max()),
    ['int8', []],
  );
  assert.deepEqual(
    infer((x) => x.argmin(-1)),
    ['int32', [null, 3]],
  );
});

test('gradients match finite differences', () => {
  const x = distinctValues(new Chance(5), [2, 3, 4]);
  for (const name of ['sum', 'prod', 'min', 'max']) {
    for (const axis of [undefined, 1, [2, 0], []]) checkGradients((a) => a[name]({ axis }), [x]);
  }
  checkGradients(
    (a) => a.prod(1),
    [
      [
        [0, 2, 3],
        [0, 0, 3],
        [4, 2, 0],
      ],
    ],
  );
});

test('ties share the gradient of max, and a NaN takes it all', () => {
  const gradientOf = (values) => gradientAt((x) => x.max(), values);
  assertArray(gradientOf([3, 1, 3]), [0.5, 0, 0.5]);
  assertArray(gradientOf([3, NaN, 3]), [0, 1, 0]);
});
