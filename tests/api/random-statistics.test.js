import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { describe, it } from 'node:test';
import { numbersOf } from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { parseLines } from '../support/shared-cases.js';
import {
  aroundMode,
  assertContinuous,
  assertCounts,
  assertDiscrete,
  assertSeriallyIndependent,
  assertUncorrelated,
  column,
  STREAMS,
} from '../support/statistics.js';

const { binomial, categorical, choice, exponential, integers, normal, permutation } = nd.random;
const LAWS = parseLines(
  readFileSync(new URL('../fixtures/random-quantiles.jsonl', import.meta.url), 'utf8'),
);
const FAST_ONLY = ['logNormal', 'exponential', 'beta'];
const STANDARD_NORMAL = LAWS.find(({ name }) => name === 'normal');

const even = (count, first = 0) => ({ first, masses: Array(count).fill(1) });
const valuesOf = (draw) => nd.scope(() => draw().data());

/** Counts the ordered lists that `draw` gives, against the probability of each. */
function assertLists(draw, probabilities) {
  const keys = Object.keys(probabilities);
  const drawn = Array.from({ length: 3000 }, (_, i) =>
    keys.indexOf(valuesOf(() => draw(i)).join('')),
  );
  assertDiscrete(drawn, { masses: Object.values(probabilities) });
}

for (const [stream, seeded] of Object.entries(STREAMS)) {
  describe(`on the ${stream} stream`, () => {
    const laws = LAWS.filter(({ name }) => stream === 'fast' || !FAST_ONLY.includes(name));
    laws.forEach((law, i) => {
      it(`${law.name}(${law.parameters}) fits, without serial correlation`, () => {
        for (const dtype of ['float32', 'float64']) {
          const options = { dtype, ...seeded(i + 1) };
          const values = valuesOf(() => nd.random[law.name]([200_000], ...law.parameters, options));
          assertContinuous(values, law);
          assertSeriallyIndependent(values);
        }
      });
    });

    for (const name of ['normal', 'gamma', 'beta']) {
      const several = laws.filter((law) => law.name === name);
      if (several.length === 0) continue;
      it(`${name} fits each of an array of parameters`, () => {
        const parameters = [0, 1].map((i) => several.map((law) => law.parameters[i]));
        const values = valuesOf(() => nd.random[name]([30_000], ...parameters, seeded(30)));
        several.forEach((law, i) => assertContinuous(column(values, i, several.length), law));
      });
    }

    it('the two normals of a pair are independent in size too', () => {
      const squares = valuesOf(() => normal([200_000], seeded(31))).map((x) => x * x);
      assertUncorrelated(column(squares, 0, 2), column(squares, 1, 2));
    });

    it('integers are even', () => {
      for (const dtype of ['int32', 'int64']) {
        const values = valuesOf(() => integers([100_000], -3, 997, { dtype, ...seeded(32) }));
        assertDiscrete(values, even(1000, -3));
        assertSeriallyIndependent(Float64Array.from(values, Number));
      }
    });

    it('categorical follows the softmax of each row, near 1e4 too', () => {
      const weights = [1, 0, 5, 2, 0.01, 0];
      const rows = [weights, weights.toReversed(), weights];
      const logits = rows.map((row, i) => row.map((w) => Math.log(w) + [0, 1e4, -1e4][i]));
      const classes = valuesOf(() => categorical([50_000], logits, seeded(33)));
      rows.forEach((masses, i) => assertDiscrete(column(classes, i, 3), { masses }));
      assertSeriallyIndependent(column(classes, 0, 3));
      assertUncorrelated(column(classes, 0, 3), column(classes, 2, 3));
    });

    it('permutation gives every order equally often', () => {
      const orders = { '012': 1, '021': 1, 102: 1, 120: 1, 201: 1, 210: 1 };
      assertLists((i) => permutation(3, seeded(i + 1)), orders);
      const long = valuesOf(() => permutation(20_000, seeded(34)));
      assertSeriallyIndependent(long);
      assertUncorrelated(long, long.toSorted());
    });
  });
}

describe('on the fast stream alone', () => {
  const { fast } = STREAMS;

  it('integers are unbiased where a remainder or a product would not be', () => {
    for (const [dtype, third] of [
      ['uint32', 2n ** 30n],
      ['uint64', 2n ** 62n],
    ]) {
      const drawn = valuesOf(() => integers([30_000], 0, 3n * third, { dtype, ...fast(1) }));
      const values = Array.from(drawn, BigInt);
      assertDiscrete(
        values.map((value) => value / third),
        even(3),
      );
      assertDiscrete(
        values.map((value) => value % 3n),
        even(3),
      );
    }
  });

  for (const [n, p] of [
    [1, 0.3],
    [12, 0.5],
    [19, 0.5],
    [20, 0.5],
    [100, 0.099],
    [100, 0.1],
    [100, 0.97],
    [50, 0.7],
    [1000, 0.3],
    [1e9, 2e-9],
    [1e15, 1e-13],
    [1e9, 0.6],
  ]) {
    it(`binomial(${n}, ${p}) fits, without serial correlation`, () => {
      const counts = valuesOf(() => binomial([200_000], n, p, { dtype: 'float64', ...fast(n) }));
      const ratio = (k) => ((n - k) / (k + 1)) * (p / (1 - p));
      assertDiscrete(counts, aroundMode(Math.floor((n + 1) * p), ratio));
      assertSeriallyIndependent(counts);
    });
  }

  it('binomial and gamma keep their shape at huge parameters', () => {
    const options = () => ({ dtype: 'float64', ...fast(2) });
    const n = 2 ** 53 - 1;
    const counts = valuesOf(() => binomial([100_000], n, 0.5, options()));
    assertContinuous(
      counts.map((count) => (count - n / 2) / Math.sqrt(n / 4)),
      STANDARD_NORMAL,
    );
    const gammas = valuesOf(() => nd.random.gamma([100_000], 1e18, options()));
    assertContinuous(
      gammas.map((x) => (x - 1e18) / 1e9),
      STANDARD_NORMAL,
    );
  });

  it('beta with tiny parameters is a coin of the right odds', () => {
    const flags = valuesOf(() => nd.random.beta([20_000], 1e-310, 3e-310, fast(3)));
    assertDiscrete(flags, { masses: [3, 1] });
  });

  it('an exponential keeps its shape where its own words take over', () => {
    const rng = new nd.Generator(4);
    const edges = [0, 10, 16 * Math.LN2, 11.5, 12, 13];
    const observed = edges.map(() => 0);
    for (let call = 0; call < 20; call++) {
      const values = valuesOf(() => exponential([1_000_000], { rng }));
      for (let i = 0; i < values.length; i++) {
        observed[values[i] < 10 ? 0 : edges.findLastIndex((edge) => values[i] >= edge)]++;
      }
    }
    assertCounts(
      observed,
      edges.map((edge, i) => Math.exp(-edge) - Math.exp(-(edges[i + 1] ?? Infinity))),
    );
  });

  it('16-bit uniforms are even', () => {
    for (const dtype of ['float16', 'bfloat16']) {
      const values = numbersOf(nd.random.uniform([5_000], { dtype, ...fast(5) }));
      assertDiscrete(
        values.map((x) => Math.floor(4 * x)),
        even(4),
      );
    }
  });

  it('choice with replacement is even, or follows p', () => {
    assertDiscrete(
      valuesOf(() => choice([50_000], 7, fast(6))),
      even(7),
    );
    const p = [0.1, 0, 0.6, 0.3];
    assertDiscrete(
      valuesOf(() => choice([50_000], 4, { p, ...fast(7) })),
      { masses: p },
    );
  });

  it('choice without replacement draws each item from those left', () => {
    const options = { replace: false, ...fast(8) };
    for (const p of [undefined, [0.5, 0.1, 0, 0.4]]) {
      const weights = p ?? [0.25, 0.25, 0.25, 0.25];
      const pairs = weights.flatMap((a, i) =>
        weights.map((b, j) => [`${i}${j}`, i === j ? 0 : (a * b) / (1 - a)]),
      );
      assertLists(() => choice([2], 4, { p, ...options }), Object.fromEntries(pairs));
    }
    assert.equal(new Set(valuesOf(() => choice([5000], 5001, options))).size, 5000);
  });
});
