import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import {
  ALL_DTYPES,
  assertArray,
  assertFails,
  assertSameArray,
  assertType,
  FLOAT_DTYPES,
  numbersOf,
} from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { forSeeds } from '../support/random-arrays.js';
import { STREAMS } from '../support/statistics.js';

const { bernoulli, poisson } = nd.random;
const COUNT_DTYPES = [...FLOAT_DTYPES, 'int32', 'int64'];

for (const [stream, seeded] of Object.entries(STREAMS)) {
  for (const [name, dtypes] of [
    ['bernoulli', ALL_DTYPES],
    ['poisson', COUNT_DTYPES],
  ]) {
    const draw = (shape, parameter, options) =>
      nd.random[name](shape, parameter, { ...seeded(5), ...options });

    describe(`${name} on the ${stream} stream`, () => {
      it("gives float32 of the shape followed by the parameter's", () => {
        assertType(draw([], 0.5), 'float32', []);
        assertType(draw([3], 0.5), 'float32', [3]);
        assertType(draw([], [0.5, 1]), 'float32', [2]);
        assertType(draw(nd.array([2n, 3n]), nd.zeros([4, 1])), 'float32', [2, 3, 4, 1]);
      });

      it('gives empty results', () => {
        assertType(draw([0, 2], 0.5), 'float32', [0, 2]);
        assertType(draw([2], nd.zeros([0])), 'float32', [2, 0]);
      });

      it('draws the same values in every dtype', () => {
        const expected = numbersOf(draw([700], 0.6));
        for (const dtype of dtypes) {
          const samples = draw([700], 0.6, { dtype });
          assertType(samples, dtype, [700]);
          assert.deepEqual(numbersOf(samples), expected);
        }
      });

      it('reads parameters of any dtype and strides', () => {
        forSeeds(40, (chance) => {
          const shape = chance.shape({ axes: [0, 3] });
          const parameters = bernoulli(shape, 0.5, { seeds: [1], dtype: chance.pick(ALL_DTYPES) });
          const expected = draw([3], parameters.astype('float64'));
          assertSameArray(draw([3], chance.view(parameters)), expected);
        });
      });

      it('fills out, even a view or the parameter itself', () => {
        const expected = draw([], new Float32Array(2000).fill(0.5));
        const parameters = nd.array(new Float32Array(2000).fill(0.5));
        for (const out of [nd.zeros([4000], 'float32').slice('::-2'), parameters]) {
          assert.equal(draw([], parameters, { out }), out);
          assertSameArray(out, expected);
        }
      });

      it('refuses an out of another type, and impossible shapes', () => {
        assertFails(() => draw([3], 0.5, { out: nd.zeros([3]) }), 'dtype', /out to be float32/);
        assertFails(() => draw([3], 0.5, { out: nd.zeros([4], 'float32') }), 'shape', /\[3\]/);
        assertFails(() => draw([-1], 0.5), 'shape', /-1/);
        assertFails(() => draw([1.5], 0.5), 'argument', /whole number/);
        assertFails(() => draw([2 ** 20, 2 ** 20], 0.5), 'limit', /1048576/);
      });

      it('gives its parameter a zero gradient', () => {
        const sd = new nd.SameDiff();
        const samples = draw([3], sd.placeholder('x', { shape: [2] }));
        assertArray(sd.gradients({ x: nd.array([0.2, 0.7]) }, samples, ['x']).x, [0, 0], 'float64');
      });
    });
  }

  describe(`edge cases on the ${stream} stream`, () => {
    const counts = (rate, options) => poisson([], rate, { ...seeded(6), ...options });

    it('refuses p outside [0, 1]', () => {
      for (const p of [-0.1, 1.5, NaN, Infinity]) {
        assertFails(() => bernoulli([2], [0.5, p], seeded(1)), 'argument', /p in \[0, 1\], got/);
      }
    });

    it('gives 0 for rate 0 and tiny rates, and infinity for infinity', () => {
      assertArray(counts([0, -0, 5e-324, 1e-300, Infinity]), [0, 0, 0, 0, Infinity]);
    });

    it('refuses negative and NaN rates, even for an empty result', () => {
      for (const rate of [-1, -Infinity, NaN]) {
        assertFails(() => counts([1, rate]), 'argument', /rates of 0 or more, got/);
        assertFails(() => poisson([0], rate, seeded(1)), 'argument', /rates of 0 or more, got/);
      }
    });

    it('passes them through without validate', () => {
      assertArray(counts([-1, -Infinity, NaN], { validate: false }), [0, 0, NaN]);
    });

    it('refuses counts that no integer can hold, and narrow integers', () => {
      for (const rate of [NaN, Infinity]) {
        const call = () => counts(rate, { dtype: 'int64', validate: false });
        assertFails(call, 'argument', /finite rates for int64/);
      }
      assertFails(() => counts(1, { dtype: 'uint8' }), 'dtype', /int32 or int64/);
    });

    it('ends with a count near the rate or an error, at every magnitude', () => {
      for (const dtype of COUNT_DTYPES) {
        for (let exponent = 8; exponent < 1024; exponent += exponent < 70 ? 1 : 53) {
          const rate = 2 ** exponent;
          try {
            const [count] = numbersOf(counts(rate, { dtype }));
            assert.ok(Math.abs(count / rate - 1) < 0.4, `${count} at rate ${rate} in ${dtype}`);
          } catch (error) {
            if (!(error instanceof nd.NdError)) throw error;
            assert.match(error.message, /cannot hold the counts|counts fit/);
          }
        }
      }
    });
  });
}

describe('rates too large for the dtype', () => {
  it('name a wider dtype on the fast stream', () => {
    for (const [dtype, largest, wider] of [
      ['bfloat16', 121, 'float32'],
      ['float16', 1620, 'float32'],
      ['float32', 16_736_281, 'float64'],
      ['int32', 2_147_020_262, 'int64'],
    ]) {
      assertType(poisson([], largest, { dtype }), dtype, []);
      assertFails(() => poisson([], largest + 1, { dtype }), 'dtype', RegExp(`dtype '${wider}'`));
    }
    assertFails(() => poisson([], 1e16, { dtype: 'float64' }), 'argument', /largest rate is/);
  });

  it("fail on TensorFlow's stream, and leave out as it was", () => {
    const out = nd.zeros([600, 2], 'int32');
    const call = () => poisson([600], [5, 1e10], { dtype: 'int32', seeds: [1, 2], out });
    assertFails(call, 'argument', /fit int32, got 10000000000; use a wider dtype/);
    assertSameArray(out, nd.zeros([600, 2], 'int32'));
  });
});

describe('exec', () => {
  it("reads Poisson's seeds from iArgs and its dtype from dArgs", () => {
    const args = { inputs: [[50], 20], iArgs: [3, 4], dArgs: ['int64'] };
    const expected = poisson([50], 20, { seeds: [3, 4], dtype: 'int64' });
    assertSameArray(nd.exec('random_poisson', args)[0], expected);
    const [oneSeed] = nd.exec('random_poisson', { inputs: [[50], 20], iArgs: [3] });
    assertSameArray(oneSeed, poisson([50], 20, { seeds: [3, 0] }));
  });

  it('gives 0 for a negative rate and NaN for NaN', () => {
    const inputs = [[], [-2, NaN, Infinity, 0]];
    assertArray(nd.exec('random_poisson', { inputs })[0], [0, NaN, Infinity, 0], 'float32');
    const asIntegers = () => nd.exec('random_poisson', { inputs, dArgs: ['int32'] });
    assertFails(asIntegers, 'argument', /finite rates/);
  });

  it("reads Bernoulli's p from tArgs, and takes the dtype of a supplied output", () => {
    const outputs = [nd.zeros([3], 'float64')];
    assert.equal(
      nd.exec('random_bernoulli', { inputs: [[3]], tArgs: [1], outputs })[0],
      outputs[0],
    );
    assertArray(outputs[0], [1, 1, 1]);
    const outside = () => nd.exec('random_bernoulli', { inputs: [[3]], tArgs: [2] });
    assertFails(outside, 'argument', /p in \[0, 1\], got 2/);
  });
});
