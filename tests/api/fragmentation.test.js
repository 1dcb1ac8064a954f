import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { runFresh } from '../support/subprocess.js';

const MB = 2 ** 20;

/** `share(0.5)` makes an array of half of the heap. */
const inHeapOf = (options, source) =>
  runFresh(`
    import { resultOf, SAMPLE_RUNS } from './tests/support/sample-runs.js';
    await nd.init(${JSON.stringify(options)});
    // Helpers that are imported later load the package too, and must ask for the same.
    process.env.ND4WASM_THREADS = nd.runtime().threads;
    const share = (part) => nd.ones([Math.floor(part * nd.runtime().maxMemory)], 'uint8');
    const range = (length, make) => Array.from({ length }, (_, i) => make(i));
    ${source}`);

describe('the room of a large array that has been freed', () => {
  it('takes a larger one, in a heap of 4 GiB', () => {
    const output = inHeapOf(
      {},
      `const x = nd.zeros([2.1e9], 'uint8');
      const kept = x.max();
      x.dispose();
      console.log(nd.zeros([2.2e9], 'uint8').size, kept.item());`,
    );
    assert.equal(output, '2200000000 0');
  });

  for (const options of [{ maxMemory: 32 * MB }, { maxMemory: 96 * MB, threads: 2 }]) {
    const label = JSON.stringify(options);

    it(`is not split by what was first used beside it, with ${label}`, () => {
      inHeapOf(
        options,
        `const x = share(0.5);
        // With these alive, there is no room left at the bottom.
        const crowd = range(20000, () => nd.zeros([1]));
        for (const sample of Object.values(SAMPLE_RUNS)) await resultOf(sample);
        nd.scope(() => [x.max(), nd.fft.rfft(nd.ones([2 ** 14])), nd.random.normal([3])].length);
        nd.scope(() => nd.unstack(nd.ones([5000])).length);
        for (const array of [x, ...crowd]) array.dispose();
        share(0.92);`,
      );
    });

    it(`is not split by smaller arrays and graphs that stay, with ${label}`, () => {
      inHeapOf(
        options,
        `const x = share(0.5);
        const kept = range(3000, (i) => nd.full([i % 500 ? 2 : 20001], i));
        const sd = new nd.SameDiff();
        sd.variable('w', nd.arange(5000)).sum({ name: 'y' });
        x.dispose();
        share(0.8);
        kept.forEach((array, i) => assert.ok(array.data().every((value) => value === i)));
        assert.equal(Number(sd.output().y), 12497500);`,
      );
    });
  }

  it('is not closed up under a view of withData', () => {
    inHeapOf(
      { maxMemory: 32 * MB },
      `const [below, x, above] = [0.4, 0.1, 0.4].map(share);
      for (const array of [below, above]) array.dispose();
      x.withData((view) => {
        assert.throws(() => share(0.7), { code: 'out_of_memory' });
        view[0] = 7;
      });
      share(0.7);
      assert.deepEqual(x.slice(':2').toArray(), [7, 1]);`,
    );
  });
});

describe('the heap', () => {
  it('grows to its very limit in small steps', () => {
    inHeapOf({ maxMemory: 61 * MB }, 'range(96, () => share(0.01));');
  });

  it('keeps every element through a random life that often fills it', () => {
    inHeapOf(
      { maxMemory: 16 * MB },
      `const { Chance } = await import('./tests/support/random-arrays.js');
      const chance = new Chance(1);
      const alive = [];
      const check = ({ x, value }) => assert.ok(x.data().every((item) => item === value));
      for (let value = 0; value < 20000; value++) {
        const size = Math.floor(2 ** (20 * chance.next() ** 2));
        while (nd.memory().bytes + 4 * size > 13 * 2 ** 20 || chance.next() < 0.3 && alive.length) {
          const [old] = alive.splice(Math.floor(chance.next() * alive.length), 1);
          check(old);
          old.x.dispose();
        }
        alive.push({ x: nd.full([size], value, 'int32'), value });
      }
      alive.forEach(check);`,
    );
  });
});

describe('what optimised runs keep', () => {
  const graphs = `
    /** Its weights are a fifth of the heap, and packing them takes as much again. */
    function layers(tail = (y) => y) {
      const sd = new nd.SameDiff();
      let y = sd.placeholder('x', { dtype: 'float32' });
      nd.scope(() => {
        const w = nd.full([1024, 1024], 1 / 1024, 'float32');
        for (let i = 0; i < 3; i++) y = y.matmul(sd.constant('w' + i, w));
      });
      nd.identity(tail(y, sd), { name: 'y' });
      return sd;
    }
    const x = nd.ones([8, 1024], 'float32');
    const run = (sd, feeds, options) =>
      nd.scope(() => sd.output({ x, ...feeds }, ['y'], options).y.sum().item());`;
  const withGraphs = (source) => inHeapOf({ maxMemory: 64 * MB }, graphs + source);

  it('gives way to an eager op, large or small', () => {
    withGraphs(`
      const sd = layers();
      const count = () => nd.scope(() => {
        let made = 0;
        try { for (;; made++) nd.zeros([100]); } catch { return made; }
      });
      const before = count();
      assert.equal(run(sd), 8192);
      assert.ok(count() > 0.99 * before);
      assert.equal(run(sd), 8192);
      share(0.75).dispose();
      assert.equal(run(sd), 8192);`);
  });

  it("gives way to the same graph's run and to another's, whose random values stay the same", () => {
    withGraphs(`
      const filling = (y, sd) => {
        const noise = nd.random.uniform([], { graph: sd, rng: new nd.Generator(1) });
        const size = sd.placeholder('size', { dtype: 'int32', shape: [1] });
        return y.sum().add(noise).add(nd.ones(size, 'uint8').max());
      };
      const draws = (options) => {
        const sd = layers(filling);
        const values = [1, 45 << 20, 45 << 20, 1].map((size) => run(sd, { size: [size] }, options));
        sd.dispose();
        return values;
      };
      assert.deepEqual(draws(), draws({ optimize: false }));
      const [first, second] = [layers(), layers(filling)];
      run(first);
      assert.ok(run(second, { size: [34 << 20] }) > 8193);
      assert.equal(run(first), 8192);`);
  });
});
