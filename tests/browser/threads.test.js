import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { ISOLATED, needsChromium, STRICT_POLICY, withPage } from '../support/chromium.js';

/** What loads in a page with these headers, and the results of the work. */
function runInPage(options, headers) {
  const use = async (page) => {
    const modules = [];
    page.on('request', (request) => modules.push(/[\w-]+\.wasm$/.exec(request.url())?.[0]));
    const result = await page.evaluate(async (options) => {
      const nd = await import('/dist/index.js');
      const { threadedWork } = await import('/tests/support/threaded-work.js');
      await nd.init(options);
      return { ...nd.runtime(), sums: threadedWork(nd) };
    }, options);
    return { ...result, modules: modules.filter(Boolean) };
  };
  return withPage('.', use, { path: '/tests/browser/empty.html', headers });
}

describe('variants in Chromium', needsChromium(), () => {
  let single;

  it('is relaxed unless asked, and downloads one module', async () => {
    single = await runInPage({});
    const plain = await runInPage({ variant: 'simd' });
    assert.deepEqual([single.variant, single.modules], ['relaxed', ['nd4wasm-relaxed.wasm']]);
    assert.deepEqual([plain.variant, plain.modules], ['simd', ['nd4wasm.wasm']]);
    for (const name of ['poisson', 'ownRates', 'gamma', 'smallLus']) {
      assert.equal(plain.sums[name], single.sums[name], name);
    }
  });

  it('has threads in an isolated page, with the same results', async () => {
    assert.deepEqual(await runInPage({ threads: 3 }, ISOLATED), { ...single, threads: 3 });
  });

  it('emits code under the strict policy', async () => {
    const use = (page) =>
      page.evaluate(async () => {
        const nd = await import('/dist/index.js');
        await nd.init();
        const { Instance } = WebAssembly;
        let instances = 0;
        WebAssembly.Instance = new Proxy(Instance, {
          construct: (_, args) => [new Instance(...args), instances++][0],
        });
        const total = nd
          .jit((x) => x.multiply(2).add(1).square().sum())(nd.ones([1e6]))
          .item();
        return { total, instances };
      });
    assert.deepEqual(await withPage('.', use, { path: '/tests/browser/empty.html' }), {
      total: 9e6,
      instances: 1,
    });
  });

  for (const [where, headers, reason] of [
    ['that is not isolated', {}, /Cross-Origin-Opener-Policy/],
    [
      'that forbids workers',
      { ...ISOLATED, 'content-security-policy': `${STRICT_POLICY}; worker-src 'none'` },
      /Content Security Policy/,
    ],
  ]) {
    it(`goes on with one thread, and says why, in a page ${where}`, async () => {
      const { threadsReason, ...rest } = await runInPage({ threads: 2 }, headers);
      assert.match(threadsReason, reason);
      assert.deepEqual(rest, single);
    });
  }
});
