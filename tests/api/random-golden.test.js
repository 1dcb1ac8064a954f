// Seeded values are a promise to users: if a test here fails, mend the code, not the test.
// tests/native/random/golden_test.cpp pins them in the native build.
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

const FAST_PRINTS = [
  ['uniform', [-2, 5], { dtype: 'float32' }, 0x57640d2d91ca4439n],
  ['uniform', [-2, 5], { dtype: 'float64' }, 0x75c5311d9f1fa5f7n],
  ['uniform', [-2, 5], { dtype: 'float16' }, 0x8b8f2079e806410dn],
  ['normal', [1, 3], { dtype: 'float32' }, 0xa00284fdb25d08e5n],
  ['normal', [1, 3], { dtype: 'float64' }, 0x0521238790b6b00dn],
  ['truncatedNormal', [], { dtype: 'float32' }, 0x311a84109babc808n],
  ['truncatedNormal', [], { dtype: 'float64' }, 0x6bd3f33b3843432dn],
  ['logNormal', [], { dtype: 'float32' }, 0x0633010566bb9ab6n],
  ['logNormal', [], { dtype: 'float64' }, 0xb1a6fb1de604103cn],
  ['exponential', [], { dtype: 'float32' }, 0xdcc40c980222c900n],
  ['exponential', [], { dtype: 'float64' }, 0x3d4a11cd20f9bd62n],
  ['gamma', [0.4], { dtype: 'float64' }, 0xe93f19e03cfdaa31n],
  ['gamma', [7, 2], { dtype: 'float64' }, 0x9198f4bab2d996b2n],
  ['beta', [0.3, 4], { dtype: 'float64' }, 0x1c4c5975eb999acdn],
  ['binomial', [30, 0.2], { dtype: 'int32' }, 0xb734e79479b7bad2n],
  ['binomial', [1000, 0.7], { dtype: 'int32' }, 0x01aa4697b138dc15n],
  ['integers', [-2000000000, 1000000000], { dtype: 'int32' }, 0xe0a4dcc41a2f2fb0n],
  ['integers', [0, 6000000000000000000], { dtype: 'int64' }, 0xe44f2e62e239587cn],
  ['categorical', [[0, 1, -2]], { dtype: 'int32' }, 0x28cc53d04845e75an],
  ['choice', [1000000], { replace: false }, 0x76a8b4f2c170d0a2n],
];

for (const [name, parameters, options, expected] of FAST_PRINTS) {
  it(`fast ${name}(${parameters}) ${options.dtype ?? ''}`, () => {
    const samples = nd.random[name]([60000], ...parameters, { rng: fast().rng, ...options });
    assert.equal(fingerprint(new Uint32Array(samples.bytes().buffer)), expected);
  });
}

it('fast orders', () => {
  assertArray(nd.random.permutation(10, { rng: fast().rng }), [4, 8, 1, 7, 3, 9, 0, 2, 6, 5]);
  const options = { p: [0.1, 0.2, 0.3, 0.15, 0.25], replace: false, rng: fast().rng };
  assertArray(nd.random.choice([4], 5, options), [2, 0, 1, 3]);
});
