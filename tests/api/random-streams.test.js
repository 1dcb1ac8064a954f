import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertFails, assertType } from '../support/assertions.js';
import * as nd from '../support/nd.js';

const counts = (options) => nd.random.poisson([40], 50, options);
const draw = (options) => counts(options).toArray();
const assertAllDiffer = (lists) => assert.equal(new Set(lists.map(String)).size, lists.length);

describe('Generator', () => {
  it('repeats from a seed, and advances with each call', () => {
    const [a, b] = [new nd.Generator(9), new nd.Generator(9n)];
    const calls = [draw({ rng: a }), draw({ rng: a })];
    assert.deepEqual([draw({ rng: b }), draw({ rng: b })], calls);
    assertAllDiffer(calls);
  });

  it('uses all 64 bits of a seed, and entropy without one', () => {
    const seeds = [0, 1, -1, 2 ** 32, 2n ** 63n, undefined, undefined];
    assertAllDiffer(seeds.map((seed) => draw({ rng: new nd.Generator(seed) })));
    for (const seed of [0.5, NaN, '1', 2n ** 64n]) {
      assertFails(() => new nd.Generator(seed), 'argument', /seed/);
    }
  });

  it('takes one step for a call of any size, and none for a refused call', () => {
    const after = (call) => {
      const rng = new nd.Generator(1);
      call(rng);
      return rng.state;
    };
    const oneStep = after((rng) => counts({ rng }));
    assert.equal(
      after((rng) => nd.random.bernoulli([0], 0.5, { rng })),
      oneStep,
    );
    const refused = after((rng) => {
      assert.throws(() => nd.random.poisson([2], -1, { rng }));
      assert.throws(() => counts({ rng, out: nd.zeros([1]) }));
    });
    assert.equal(refused, new nd.Generator(1).state);
  });

  it('resumes from a stored state', () => {
    const [rng, other] = [new nd.Generator(2), new nd.Generator()];
    draw({ rng });
    other.state = JSON.parse(JSON.stringify(rng.state));
    assert.deepEqual(draw({ rng: other }), draw({ rng }));
    assertFails(() => (rng.state = 'nd1-12'), 'argument', /state/);
  });

  it('spawns distinct generators, repeatably', () => {
    const family = () => {
      const parent = new nd.Generator(3);
      const children = [...parent.spawn(2), ...parent.spawn(1)];
      return [parent, ...children, ...children[0].spawn(1)].map((rng) => draw({ rng }));
    };
    assert.deepEqual(family(), family());
    assertAllDiffer(family());
    assertFails(() => new nd.Generator(3).spawn(-1), 'argument', /count/);
  });

  it('outlives a scope', () => {
    let rng;
    nd.scope(() => void (rng = new nd.Generator(4)));
    assert.deepEqual(draw({ rng }), draw({ rng: new nd.Generator(4) }));
  });

  it('is what random.seed resets the default to', () => {
    const rng = new nd.Generator(5);
    nd.random.seed(5);
    draw({ seeds: [1, 2] });
    assert.deepEqual([draw(), draw()], [draw({ rng }), draw({ rng })]);
  });
});

describe('seeds', () => {
  it('give the first run at each eager call', () => {
    assert.deepEqual(draw({ seeds: [1, 2] }), draw({ seeds: [1n, 2n] }));
    assert.deepEqual(draw({ seeds: [1] }), draw({ seeds: [1, 0] }));
    assert.deepEqual(draw({ seeds: [-1, 2] }), draw({ seeds: [2n ** 64n - 1n, 2] }));
  });

  it('both count in full, and (0, 0) means entropy', () => {
    const big = 2 ** 32 + 1;
    const pairs = [[1, 1], [big, 1], [1, big], [0, 1], [0, 0], [0, 0], []];
    assertAllDiffer(pairs.map((seeds) => draw({ seeds })));
  });

  it('are checked', () => {
    assertFails(() => counts({ seeds: [1, 2, 3] }), 'argument', /at most two seeds/);
    assertFails(() => counts({ seeds: [0.5] }), 'argument', /seed/);
    assertFails(() => counts({ seeds: [1], rng: new nd.Generator(1) }), 'argument', /not both/);
    assertFails(() => counts({ rng: 1 }), 'argument', /Generator/);
  });
});

describe('a random node', () => {
  const runs = (options, count) => {
    const node = counts({ graph: new nd.SameDiff(), ...options });
    return Array.from({ length: count }, () => node.value().toArray());
  };

  it("starts at the eager call's values on TensorFlow's stream, then advances", () => {
    const values = runs({ seeds: [1, 2] }, 3);
    assert.deepEqual(values[0], draw({ seeds: [1, 2] }));
    assertAllDiffer(values);
  });

  it('moves 256 blocks on for each element', () => {
    const node = nd.random.bernoulli([40], 0.5, { graph: new nd.SameDiff(), seeds: [1, 2] });
    node.value();
    const skipped = 4 * 256 * 40;
    const long = nd.random.bernoulli([skipped + 40], 0.5, { seeds: [1, 2] });
    assert.deepEqual(node.value().toArray(), long.toArray().slice(skipped));
  });

  it('spawns a generator of its own on the fast stream', () => {
    const [child] = new nd.Generator(6).spawn(1);
    const expected = [draw({ rng: child }), draw({ rng: child })];
    assert.deepEqual(runs({ rng: new nd.Generator(6) }, 2), expected);
  });

  it('infers its type, and checks fed rates when it runs', () => {
    const sd = new nd.SameDiff();
    const rate = sd.placeholder('rate', { dtype: 'float32', shape: [null, 2] });
    const node = nd.random.poisson([3], rate, { dtype: 'int32', name: 'counts' });
    assertType(node, 'int32', [3, null, 2]);
    const feed = (rates) => node.value({ rate: nd.array([rates], { dtype: 'float32' }) });
    assertType(feed([1, 2]), 'int32', [3, 1, 2]);
    assertFails(() => feed([1, -2]), 'argument', /counts.*rates of 0 or more/);
  });
});
