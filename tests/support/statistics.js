// Statistical checks of samplers. Tests seed their draws, so each check gives one fixed verdict.
import assert from 'node:assert/strict';
import * as nd from './nd.js';

/** In standard deviations: a sound sampler fails one check in 300,000. */
const LIMIT = 4.5;
const MIN_EXPECTED = 20;
const MAX_BINS = 200;
/** Neighbours, and the widths of a vector, the generators' lanes, a chunk and a block. */
const LAGS = [1, 2, 3, 4, 8, 512, 4096];

/** For each stream, the options of a seeded call. */
export const STREAMS = {
  fast: (seed) => ({ rng: new nd.Generator(seed) }),
  TensorFlow: (seed) => ({ seeds: [seed, 7] }),
};

/** Every `step`th value, from `start`. */
export const column = (values, start, step) => values.filter((_, i) => i % step === start);

/** Joins neighbouring bins until each expects enough for the chi-square approximation. */
function pooled(observed, expected, least) {
  const bins = [{ seen: 0, due: 0 }];
  expected.forEach((due, i) => {
    if (bins.at(-1).due >= least) bins.push({ seen: 0, due: 0 });
    bins.at(-1).seen += observed[i];
    bins.at(-1).due += due;
  });
  if (bins.length > 1 && bins.at(-1).due < least) {
    const { seen, due } = bins.pop();
    bins.at(-1).seen += seen;
    bins.at(-1).due += due;
  }
  return bins;
}

/** Pearson's test of the counts in bins whose probabilities are proportional to `masses`. */
export function assertCounts(observed, masses) {
  const sum = (list) => list.reduce((a, b) => a + b, 0);
  const scale = sum(observed) / sum(masses);
  masses.forEach((mass, i) => assert.ok(mass > 0 || observed[i] === 0, `bin ${i} is impossible`));
  const expected = masses.map((mass) => mass * scale);
  const fine = pooled(observed, expected, MIN_EXPECTED);
  // Very many bins would dilute a smooth error, such as a shifted mean.
  const coarse = pooled(observed, expected, Math.max(MIN_EXPECTED, sum(observed) / MAX_BINS));
  assert.ok(fine.length > 1, 'too few samples for a test');
  for (const bins of [fine, coarse].filter(({ length }) => length > 1)) {
    const freedom = bins.length - 1;
    const chiSquare = sum(bins.map(({ seen, due }) => (seen - due) ** 2 / due));
    // Wilson and Hilferty's approximation. A fit that is too good is a fault as well.
    const variance = 2 / (9 * freedom);
    const score = (Math.cbrt(chiSquare / freedom) - 1 + variance) / Math.sqrt(variance);
    assert.ok(Math.abs(score) < LIMIT, `chi-square ${chiSquare} on ${freedom} degrees of freedom`);
  }
}

/** Tests whole numbers against the relative probabilities of `first`, `first` + 1, and so on. */
export function assertDiscrete(values, { first = 0, masses }) {
  const observed = new Float64Array(masses.length);
  for (const value of values) {
    const bin = Number(value) - first;
    if (observed[bin] === undefined) assert.fail(`${value} is not a possible value`);
    observed[bin]++;
  }
  assertCounts(observed, masses);
}

/** Tests real numbers against a distribution's quantiles at rising levels. */
export function assertContinuous(values, { levels, quantiles }) {
  const observed = new Float64Array(levels.length + 1);
  for (const value of values) {
    if (!Number.isFinite(value)) assert.fail(`${value} is not a possible value`);
    let bin = 0;
    while (value > quantiles[bin]) bin++;
    observed[bin]++;
  }
  assertCounts(
    observed,
    [...levels, 1].map((level, i) => level - (levels[i - 1] ?? 0)),
  );
}

/** A distribution with one peak, from ratio(k) = P(k + 1) / P(k), out to negligible tails. */
export function aroundMode(mode, ratio) {
  const [below, above] = [[], []];
  for (let k = mode, mass = 1; k > 0 && mass > 1e-14; k--) below.push((mass /= ratio(k - 1)));
  for (let k = mode, mass = 1; mass > 1e-14; k++) above.push((mass *= ratio(k)));
  return { first: mode - below.length, masses: [...below.reverse(), 1, ...above] };
}

/** Tests that a[i] and b[i] are uncorrelated. */
export function assertUncorrelated(a, b, label = 'the series') {
  const count = Math.min(a.length, b.length);
  let [meanA, meanB, product, squareA, squareB, largestA, largestB] = [0, 0, 0, 0, 0, 0, 0];
  for (let i = 0; i < count; i++) {
    meanA += a[i] / count;
    meanB += b[i] / count;
  }
  for (let i = 0; i < count; i++) {
    const x = a[i] - meanA;
    const y = b[i] - meanB;
    product += x * y;
    squareA += x * x;
    squareB += y * y;
    largestA = Math.max(largestA, Math.abs(x));
    largestB = Math.max(largestB, Math.abs(y));
  }
  // Rare events are far from normal: one or two may coincide by chance.
  const allowed = LIMIT * Math.sqrt((squareA * squareB) / count) + 2 * largestA * largestB;
  const correlation = product / Math.sqrt(squareA * squareB);
  assert.ok(Math.abs(product) <= allowed, `${label}: correlation ${correlation}`);
}

export function assertSeriallyIndependent(values) {
  for (const lag of LAGS) assertUncorrelated(values, values.subarray(lag), `lag ${lag}`);
}

/** FNV-1a over 64-bit words, as in tests/native/random/sampling.h. */
export function fingerprint(words) {
  let hash = 0xcbf29ce484222325n;
  for (const word of words) hash = BigInt.asUintN(64, (hash ^ BigInt(word)) * 0x100000001b3n);
  return hash;
}
