import { readFileSync } from 'node:fs';
import { describe, it } from 'node:test';
import {
  assertClose,
  assertFails,
  assertSameArray,
  assertType,
  numbersOf,
} from '../support/assertions.js';
import { constNode, graphDef, typeAttr } from '../support/graph-def.js';
import * as nd from '../support/nd.js';
import { parseLines } from '../support/shared-cases.js';

const { random } = nd;
const RECORDS = parseLines(
  readFileSync(new URL('../fixtures/random-tensorflow.jsonl', import.meta.url), 'utf8'),
);
/** TensorFlow's own last bits in these depend on its C library and on fused operations. */
const TRANSCENDENTAL = /normal|gamma/i;
const PRECISION = { float32: 2 ** -23, float64: 2 ** -52 };

describe("calls recorded from TensorFlow's Python API", () => {
  for (const { name, arguments: args, options, step, values, sum } of RECORDS) {
    it(`${name} ${options.dtype ?? ''}`, () => {
      const drawn = numbersOf(random[name](...args, options));
      const error = TRANSCENDENTAL.test(name) ? 16 * (PRECISION[options.dtype] ?? 0) : 0;
      const spaced = drawn.toReversed().filter((_, i) => i % step === 0);
      assertClose(spaced, values, { rtol: error, atol: error });
      assertClose(
        drawn.reduce((a, b) => a + b),
        sum,
        { rtol: 1e-13 + error, atol: 40 * error },
      );
    });
  }
});

describe('stateless samplers', () => {
  const seed = [3, -4];
  const [key, counter] = random.statelessKeyCounter(seed);

  it('give the same values for a seed as for its key and counter', () => {
    assertType(key, 'uint64', [1]);
    assertType(counter, 'uint64', [2]);
    const expected = random.statelessNormal([9], { seed });
    assertSameArray(random.statelessNormal([9], { key, counter }), expected);
    assertSameArray(random.statelessNormal([9], { key, counter, alg: 3 }), expected);
  });

  it('take a zero seed as any other', () => {
    const draw = () => random.statelessUniform([9], { seed: [0, 0] });
    assertSameArray(draw(), draw());
  });

  it('follow a fed seed in a graph, and do not advance', () => {
    const sd = new nd.SameDiff();
    const node = random.statelessUniform([9], {
      seed: sd.placeholder('s', { dtype: 'int32', shape: [2] }),
    });
    assertType(node, 'float32', [9]);
    for (const pair of [seed, seed, [1, 2]]) {
      const value = node.value({ s: nd.array(pair, { dtype: 'int32' }) });
      assertSameArray(value, random.statelessUniform([9], { seed: pair }));
    }
  });

  it('refuse a start that is missing, doubled or malformed', () => {
    const draw = (options) => () => random.statelessUniform([2], options);
    for (const options of [{}, { key }, { seed, key, counter }]) {
      assertFails(draw(options), 'argument', /either seed, or key and counter/);
    }
    assertFails(draw({ seed: [1] }), 'shape', /seed of shape \[2\], got \[1\]/);
    assertFails(draw({ seed: nd.zeros([2]) }), 'dtype', /integers for seed/);
    assertFails(draw({ key, counter, alg: 2 }), 'argument', /alg 1 \(Philox\) or 3/);
  });

  it('are imported for gamma and shuffle too', async () => {
    const constant = (name, x) => constNode(name, x.dtype, x.shape, { content: x.bytes() });
    const ints = (values) => nd.array(values, { dtype: 'int32' });
    const alpha = nd.array([0.5, 2, 7]);
    const inputs = { shape: ints([4, 3]), seed: ints(seed), key, counter, alg: ints(1), alpha };
    const [start, attr] = [['key', 'counter', 'alg'], { dtype: typeAttr('float64') }];
    const sd = await nd.importTensorFlow(
      graphDef([
        ...Object.entries(inputs).map(([name, x]) => constant(name, x)),
        { name: 'v2', op: 'StatelessRandomGammaV2', input: ['shape', 'seed', 'alpha'], attr },
        { name: 'v3', op: 'StatelessRandomGammaV3', input: ['shape', ...start, 'alpha'], attr },
        { name: 'shuffled', op: 'StatelessShuffle', input: ['alpha', ...start] },
      ]),
    );
    const { v2, v3, shuffled } = sd.output({}, ['v2', 'v3', 'shuffled']);
    assertSameArray(v2, random.statelessGamma([4], alpha, { seed, dtype: 'float64' }));
    assertSameArray(v3, v2);
    assertSameArray(shuffled, random.statelessShuffle(alpha, { seed }));
  });
});

it('samplers that TensorFlow lacks refuse seeds', () => {
  const calls = { logNormal: [], exponential: [], beta: [1, 1], binomial: [3, 0.5], choice: [3] };
  for (const [name, parameters] of Object.entries(calls)) {
    const call = () => random[name]([2], ...parameters, { seeds: [1, 2] });
    assertFails(call, 'unsupported', /TensorFlow has no such sampler/);
  }
  const narrow = () => random.integers([2], 0, 9, { dtype: 'int8', seeds: [1] });
  assertFails(narrow, 'unsupported', /32 or 64 bits/);
});
