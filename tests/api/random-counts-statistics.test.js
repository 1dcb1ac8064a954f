import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import * as nd from '../support/nd.js';
import {
  aroundMode,
  assertCounts,
  assertDiscrete,
  assertSeriallyIndependent,
  assertUncorrelated,
  column,
  STREAMS,
} from '../support/statistics.js';

// Each stream changes method at 10 or 16384.
const RATES = [1e-3, 0.1, 1, 4, 9.99, 10, 30.5, 100, 1e3, 16383.5, 16384, 1e5, 1e7, 1e9];
const PROBABILITIES = [1e-4, 1e-3, 0.01, 0.3, 0.5, 0.9, 0.9999];

const poissonLaw = (rate) => aroundMode(Math.floor(rate), (k) => rate / (k + 1));

for (const [stream, seeded] of Object.entries(STREAMS)) {
  const draw = (sampler, shape, parameter, seed) =>
    nd.scope(() => sampler(shape, parameter, { dtype: 'float64', ...seeded(seed) }).data());

  describe(`poisson on the ${stream} stream`, () => {
    RATES.forEach((rate, i) => {
      it(`fits rate ${rate}, without serial correlation`, () => {
        const counts = draw(nd.random.poisson, [200_000], rate, i + 1);
        assertDiscrete(counts, poissonLaw(rate));
        assertSeriallyIndependent(counts);
      });
    });

    for (const rates of [RATES, RATES.slice(1, 9)]) {
      it(`fits each of ${rates.length} rates in one call, independently`, () => {
        const counts = draw(nd.random.poisson, [50_000], rates, 20);
        const columns = rates.map((_, i) => column(counts, i, rates.length));
        rates.forEach((rate, i) => {
          assertDiscrete(columns[i], poissonLaw(rate));
          assertUncorrelated(columns[i], columns.at(i - 1));
        });
      });
    }

    it('fits when every element has its own rate', () => {
      const rates = Float64Array.from({ length: 200_000 }, (_, i) => (i % 2 ? 3 : 40) + i * 1e-12);
      const counts = draw(nd.random.poisson, [], rates, 21);
      assertDiscrete(column(counts, 1, 2), poissonLaw(3));
      assertDiscrete(column(counts, 0, 2), poissonLaw(40));
      assertSeriallyIndependent(counts.map((count, i) => count - rates[i]));
    });

    it('reaches odd and even counts alike at rate 1e9', () => {
      const lastDigits = draw(nd.random.poisson, [50_000], 1e9, 22).map((count) => count % 64);
      assertDiscrete(lastDigits, { masses: Array(64).fill(1) });
    });
  });

  describe(`bernoulli on the ${stream} stream`, () => {
    PROBABILITIES.forEach((p, i) => {
      it(`fits p = ${p}, without serial correlation`, () => {
        const flags = draw(nd.random.bernoulli, [1_000_000], p, i + 1);
        assertDiscrete(flags, { masses: [1 - p, p] });
        assertSeriallyIndependent(flags);
      });
    });

    it('is not rounded to 16 bits at p = 1e-4, which would be 7% off', () => {
      const flags = nd.random.bernoulli([60_000_000], 1e-4, { dtype: 'bool', ...seeded(8) });
      let ones = 0;
      flags.withData((view) => {
        for (let i = view.indexOf(1); i >= 0; i = view.indexOf(1, i + 1)) ones++;
      });
      assertCounts([flags.size - ones, ones], [1 - 1e-4, 1e-4]);
      flags.dispose();
    });

    it('gives each pattern of eight fair flags equally often', () => {
      const flags = draw(nd.random.bernoulli, [400_000], 0.5, 9);
      const patterns = Array.from({ length: flags.length / 8 }, (_, i) =>
        flags.subarray(8 * i, 8 * i + 8).reduce((bits, flag) => 2 * bits + flag),
      );
      assertDiscrete(patterns, { masses: Array(256).fill(1) });
    });

    it('fits an array of probabilities, exactly so at 0 and 1', () => {
      const flags = draw(nd.random.bernoulli, [100_000], [0, 1, 0.01, 0.3, 0.75], 10);
      assert.ok(column(flags, 0, 5).every((flag) => flag === 0));
      assert.ok(column(flags, 1, 5).every((flag) => flag === 1));
      [0.01, 0.3, 0.75].forEach((p, i) =>
        assertDiscrete(column(flags, i + 2, 5), { masses: [1 - p, p] }),
      );
    });
  });
}

describe('the fast stream', () => {
  const draw = (rng) => nd.random.poisson([50_000], 100, { rng }).data();

  it('has no correlation between calls, neighbouring seeds or spawned generators', () => {
    const parent = new nd.Generator(1);
    const series = [parent, parent, new nd.Generator(2), ...parent.spawn(2), parent].map(draw);
    series.forEach((a, i) => series.slice(0, i).forEach((b) => assertUncorrelated(a, b)));
  });

  it('fits the distribution across calls of one element', () => {
    const rng = new nd.Generator(3);
    const one = () => nd.scope(() => nd.random.poisson([], 4, { rng }).item());
    const counts = Float64Array.from({ length: 10_000 }, one);
    assertDiscrete(counts, poissonLaw(4));
    assertSeriallyIndependent(counts);
  });
});

describe('the checks themselves', () => {
  const counts = nd.random.poisson([200_000], 100, { seeds: [1, 2] }).data();

  it('notice a rate that is 0.3% off', () => {
    assert.throws(() => assertDiscrete(counts, poissonLaw(100.3)), /chi-square/);
  });

  it('notice one value in 30 repeating its neighbour', () => {
    const sticky = counts.map((count, i) => (i % 30 === 1 ? counts[i - 1] : count));
    assert.throws(() => assertSeriallyIndependent(sticky), /lag 1:/);
  });
});
