// The values of tests/native/random/golden_test.cpp, from the built package. Seeded values are a
// promise to users: if a test here fails, mend the code, not the test.
import assert from 'node:assert/strict';
import { it } from 'node:test';
import { assertArray } from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { fingerprint } from '../support/statistics.js';

const { bernoulli, poisson } = nd.random;
const fast = () => ({ rng: new nd.Generator(42), dtype: 'float64' });
const tensorflow = () => ({ seeds: [42, 7], dtype: 'float64' });

function assertPoissonPrints(options, golden) {
  for (const [rate, expected] of golden) {
    assert.equal(fingerprint(poisson([20000], rate, options()).data()), expected, `rate ${rate}`);
  }
}

it('fast Poisson counts', () => {
  assertArray(poisson([8], 4, fast()), [3, 6, 6, 5, 4, 6, 4, 4]);
  assertPoissonPrints(fast, [
    [1e-3, 0xd585a8278e1259b2n],
    [4, 0x88a10a1a02cf5f1fn],
    [100, 0x8d32be020fbe7d11n],
    [16383.5, 0xf29b6bdbdcfddeedn],
    [16384, 0x4c3569f71ab46df1n],
    [1e9, 0x7412356a4ed58cf2n],
    [9e15, 0x785b62d0d4275837n],
  ]);
});

it('fast Bernoulli flags', () => {
  assertArray(bernoulli([12], 0.5, fast()), [1, 1, 0, 0, 1, 0, 0, 0, 0, 0, 1, 0]);
  assert.equal(fingerprint(bernoulli([500000], 0.3, fast()).data()), 0xf125f00a8d9821f5n);
});

it('late calls, and spawned generators', () => {
  const parent = new nd.Generator(0xfedcba9876543210n);
  const [child] = parent.spawn(1);
  for (const rng of [parent, child]) rng.state = `${rng.state.slice(0, -16)}0000010000000001`;
  assertArray(poisson([4], 1000, { rng: parent }), [1030, 990, 963, 919]);
  assertArray(poisson([4], 1000, { rng: child }), [968, 1002, 985, 958]);
});

it("TensorFlow's Poisson counts", () => {
  assertArray(poisson([2], [3, 50, 0, 1e4], tensorflow()), [
    [11, 45, 0, 9978],
    [4, 38, 0, 10049],
  ]);
  const halves = poisson([700], [2, 30, 65600], { ...tensorflow(), dtype: 'float16' });
  assert.equal(fingerprint(halves.data()), 0xfe80a8c638cf9c52n);
  assertPoissonPrints(tensorflow, [
    [0.5, 0x061ed801736f7467n],
    [9.99, 0xfda847f73e50e211n],
    [10, 0x5fd3ebf6d1914f5fn],
    [100, 0x714b2b8852d4c7b5n],
    [1e6, 0xa88503cdd7b9e621n],
    [1e11, 0x7c5ce038f21292een],
  ]);
});
