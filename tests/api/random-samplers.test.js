import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import {
  assertArray,
  assertClose,
  assertFails,
  assertSameArray,
  assertType,
  FLOAT_DTYPES,
  INTEGER_DTYPES,
  numbersOf,
} from '../support/assertions.js';
import { checkGradients } from '../support/gradient-check.js';
import * as nd from '../support/nd.js';
import { forSeeds } from '../support/random-arrays.js';
import { column, STREAMS } from '../support/statistics.js';

const { random } = nd;
const { fast } = STREAMS;
const distinct = (x) => [...new Set(x.data())].sort((a, b) => (a < b ? -1 : 1));

/** For each sampler: its default dtype, and two sets of parameters that take different paths. */
const SAMPLERS = {
  uniform: ['float32', [0, 1], [-3, 8]],
  normal: ['float32', [0, 1], [5, 2]],
  truncatedNormal: ['float32', [0, 1], [5, 2]],
  logNormal: ['float32', [0, 1], [2, 0.5]],
  exponential: ['float32', [1], [4]],
  gamma: ['float32', [3, 2], [0.5, 2]],
  beta: ['float32', [2, 3], [0.5, 0.25]],
  binomial: ['int32', [8, 0.25], [500, 0.75]],
  integers: ['int32', [0, 10], [-2e9, 1e9]],
};

for (const [name, [dtype, usual, other]] of Object.entries(SAMPLERS)) {
  const draw = (shape, parameters, options) =>
    random[name](shape, ...parameters, { ...fast(1), ...options });

  describe(name, () => {
    it("gives the shape followed by the parameters', empty or not", () => {
      assertType(draw([], usual), dtype, []);
      assertType(draw([0, 2], usual), dtype, [0, 2]);
      assertType(draw([2], usual.with(0, nd.zeros([0]))), dtype, [2, 0]);
      const grid = usual.map((value, i) => (i === 0 ? [[value], [value]] : [value, value, value]));
      assertType(draw([4], grid), dtype, [4, 2, usual.length === 1 ? 1 : 3]);
    });

    it('gives an element a value that depends only on its index and its own parameters', () => {
      const [a, b] = [usual, other].map((parameters) => numbersOf(draw([9000], parameters)));
      for (const count of [1, 7, 513, 4099]) {
        assert.deepEqual(numbersOf(draw([count], usual)), a.slice(0, count));
      }
      for (const takesOther of [(i) => i % 3 === 0, (i) => i >= 1100]) {
        const mixed = usual.map((value, j) => a.map((_, i) => (takesOther(i) ? other[j] : value)));
        assert.deepEqual(
          numbersOf(draw([], mixed)),
          a.map((value, i) => (takesOther(i) ? b[i] : value)),
        );
      }
    });

    it('reads views, and fills out', () => {
      forSeeds(15, (chance) => {
        const shape = chance.shape({ axes: [0, 3] });
        const parameters = other.map((value) => nd.zeros(shape).assign(value));
        parameters[0].assign(chance.array(shape, 'bool').add(other[0]));
        const expected = draw([2], parameters);
        const out = chance.view(nd.zeros(expected.shape, dtype));
        assertSameArray(
          draw(
            [2],
            parameters.map((x) => chance.view(x)),
            { out },
          ),
          expected,
        );
      });
    });

    it('is a node that infers its type and advances', () => {
      const sd = new nd.SameDiff();
      const node = draw([30], usual.with(0, sd.placeholder('x', { shape: [null] })));
      assertType(node, dtype, [30, null]);
      const run = () => node.value({ x: nd.array([usual[0]]) }).toArray();
      assert.notDeepEqual(run(), run());
    });

    it('ends with values or an error for extreme parameters', () => {
      const extremes = [
        NaN,
        -Infinity,
        -1,
        -0,
        5e-324,
        1e-300,
        1e-20,
        1,
        2e9,
        1e20,
        1.7e308,
        Infinity,
      ];
      const lists =
        usual.length === 1
          ? extremes.map((a) => [a])
          : extremes.flatMap((a) => extremes.map((b) => [a, b]));
      const streams = ['truncatedNormal', 'gamma'].includes(name) ? Object.values(STREAMS) : [fast];
      for (const parameters of lists) {
        for (const seeded of streams) {
          try {
            const options = { dtype: dtype.replace('32', '64'), ...seeded(2) };
            const values = numbersOf(random[name]([40], ...parameters, options));
            const mayBeNaN = !parameters.every(Number.isFinite);
            assert.ok(mayBeNaN || !values.some(Number.isNaN), `NaN for ${parameters}`);
          } catch (error) {
            if (!['argument', 'dtype'].includes(error.code)) throw error;
          }
        }
      }
    });
  });
}

describe('parameters', () => {
  it('are refused outside their range', () => {
    for (const [call, message] of [
      [() => random.uniform([1], 2, 1), /low <= high.*got 2 and 1/],
      [() => random.uniform([1], -3e38, 3e38), /finite distance apart in float32/],
      [() => random.uniform([1], 0, NaN), /low <= high/],
      [() => random.normal([1], 0, [1, -1]), /std of 0 or more, got -1/],
      [() => random.exponential([1], NaN), /scale of 0 or more, got/],
      [() => random.gamma([1], -1, { seeds: [1] }), /alpha of 0 or more, got -1/],
      [() => random.beta([1], 1, 0), /a and b above 0, got 0/],
      [() => random.binomial([1], 2.5, 0.5), /whole numbers for n, got 2.5/],
      [() => random.binomial([1], 2, 1.5), /p in \[0, 1\], got 1.5/],
      [() => random.binomial([1], 2n ** 53n + 1n, 0.5, { dtype: 'int64' }), /n from 0 to 2\^53/],
      [() => random.integers([1], 3, 3), /not empty, got \[3, 3\)/],
      [() => random.integers([1], 0.5, 3), /whole numbers.*got 0.5/],
    ]) {
      assertFails(call, 'argument', message);
    }
    assertFails(() => random.normal([1], [0, 0], [1, 1, 1]), 'shape', /\[2\].*\[3\]/);
    assertFails(() => random.normal([1], { dtype: 'int32' }), 'dtype', /float dtype, got int32/);
    assertFails(() => random.integers([1], 5, { dtype: 'float32' }), 'dtype', /integer dtype/);
    assertFails(() => random.integers([1], 257, { dtype: 'uint8' }), 'dtype', /uint8 can hold/);
    assertFails(() => random.binomial([1], 3e9, 0.5), 'dtype', /use dtype 'int64'/);
  });

  it('give the limiting value at the end of their range', () => {
    assertArray(random.normal([2], 3, 0), [3, 3]);
    assertArray(random.uniform([2], 3, 3), [3, 3]);
    assertArray(random.binomial([], [0, 9, 9, 900], [0.5, 0, 1, 1]), [0, 0, 9, 900]);
    for (const seeded of Object.values(STREAMS)) {
      assertArray(random.gamma([], [0, Infinity], seeded(1)), [0, Infinity]);
    }
  });
});

for (const [stream, seeded] of Object.entries(STREAMS)) {
  describe(`on the ${stream} stream`, () => {
    it('uniform never equals high, even where it would round to it', () => {
      const steps = { float16: 2 ** -10, bfloat16: 2 ** -7, float32: 2 ** -23, float64: 2 ** -52 };
      for (const dtype of FLOAT_DTYPES) {
        const draw = (low, high) =>
          distinct(random.uniform([3000], low, high, { dtype, ...seeded(1) }));
        const step = steps[dtype];
        assert.deepEqual(draw(1, 1 + 2 * step), [1, 1 + step]);
        assert.deepEqual(draw(-1 - 2 * step, -1), [-1 - 2 * step, -1 - step]);
        assert.ok(draw(0, 1).at(-1) < 1 && draw(-1, 0).at(-1) < 0);
      }
    });

    it('truncatedNormal stays within two deviations', () => {
      assert.ok(
        numbersOf(random.truncatedNormal([50_000], seeded(1))).every((x) => Math.abs(x) < 2),
      );
    });

    it('integers reach both ends of a dtype, exactly', () => {
      for (const dtype of INTEGER_DTYPES.filter(
        (name) => stream === 'fast' || /32|64/.test(name),
      )) {
        const count = 2n ** BigInt(/\d+/.exec(dtype)[0]);
        const least = dtype.startsWith('u') ? 0n : -count / 2n;
        const most = least + count - 1n;
        const draw = (low, high) =>
          distinct(random.integers([99], low, high, { dtype, endpoint: true, ...seeded(1) })).map(
            BigInt,
          );
        assert.deepEqual(draw(least, least + 1n), [least, least + 1n]);
        assert.deepEqual(draw(most - 1n, most), [most - 1n, most]);
        const all = draw(least, most);
        assert.ok(all[0] < least + count / 8n && all.at(-1) > most - count / 8n, dtype);
      }
    });

    it('integers take one bound as high, and arrays of bounds', () => {
      assert.deepEqual(distinct(random.integers([99], 3, seeded(1))), [0, 1, 2]);
      const values = numbersOf(random.integers([700], [5, -9], [6, -7], seeded(1)));
      assert.deepEqual(new Set(column(values, 0, 2)), new Set([5]));
      assert.deepEqual(new Set(column(values, 1, 2)), new Set([-9, -8]));
    });
  });
}

describe('gradients', () => {
  const parameters = [
    [[0.5], [-1]],
    [1.5, 2, 3],
  ];
  const gradientOf = (draw, values) => {
    const sd = new nd.SameDiff();
    const samples = draw(sd.placeholder('x', { shape: [values.length] }));
    return sd.gradients({ x: nd.array(values) }, samples, ['x']).x;
  };

  for (const name of ['uniform', 'normal', 'truncatedNormal']) {
    const stateless = `stateless${name[0].toUpperCase()}${name.slice(1)}`;
    it(`of ${stateless} match finite differences`, () => {
      checkGradients(
        (a, b) => random[stateless]([3], a, b, { seed: [1, 2], dtype: 'float64' }),
        parameters,
      );
    });
  }

  for (const name of [
    'uniform',
    'normal',
    'truncatedNormal',
    'logNormal',
    'exponential',
    'gamma',
  ]) {
    it(`of ${name} match finite differences on the fast stream`, () => {
      const usual = SAMPLERS[name][2];
      usual.forEach((value, i) => {
        if (name === 'gamma' && i === 0) return;
        const draw = (x, rng) => random[name]([5], ...usual.with(i, x), { rng, dtype: 'float64' });
        // A node draws from a child of its generator.
        const sumAt = (x) =>
          numbersOf(draw([x], new nd.Generator(7).spawn(1)[0])).reduce((a, b) => a + b);
        const slope = (sumAt(value + 1e-6) - sumAt(value - 1e-6)) / 2e-6;
        assertClose(
          gradientOf((x) => draw(x, new nd.Generator(7)), [value]),
          [slope],
          { rtol: 1e-6 },
        );
      });
    });
  }

  it('are refused where they exist but are not implemented', () => {
    assertFails(
      () => gradientOf((x) => random.gamma([2], x, 2), [1]),
      'unsupported',
      /alpha has no gradient/,
    );
    assertFails(
      () => gradientOf((x) => random.beta([2], 1, x), [1]),
      'unsupported',
      /beta has no gradient/,
    );
  });

  it('are zeros for discrete samples', () => {
    assertArray(
      gradientOf((p) => random.binomial([2], 5, p, { dtype: 'float32' }), [0.5]),
      [0],
    );
    assertArray(
      gradientOf((logits) => random.categorical([2], logits), [1, 2]),
      [0, 0],
    );
  });
});
