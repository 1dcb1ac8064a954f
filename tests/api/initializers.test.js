import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertClose, assertFails, assertSameArray, assertType } from '../support/assertions.js';
import * as nd from '../support/nd.js';

const SHAPE = [3, 3, 40, 100]; // fans of 360 and 900

for (const [family, variance, fans] of [
  ['xavier', 2 / 1260, { fanIn: 3, fanOut: 5 }],
  ['he', 2 / 360, { fanIn: 8 }],
]) {
  for (const distribution of ['Uniform', 'Normal']) {
    const initializer = nd.initializers[family + distribution];
    const draw = (shape, options) => initializer(shape, { rng: new nd.Generator(5), ...options });

    describe(family + distribution, () => {
      it('has the variance that its fans call for, and its distribution', () => {
        const weights = draw(SHAPE);
        assertType(weights, 'float32', SHAPE);
        assertSameArray(draw(SHAPE), weights);
        const unit = weights.divide(Math.sqrt(variance));
        assertClose([unit.mean(), unit.variance()].map(Number), [0, 1], { atol: 0.03 });
        assert.equal(nd.abs(unit).max().item() <= 1.7321, distribution === 'Uniform');
      });

      it('takes fans, a gain and a dtype', () => {
        const weights = draw([30000], { ...fans, gain: 2, dtype: 'float64' });
        assertType(weights, 'float64', [30000]);
        assertClose(weights.variance(), 1, { atol: 0.03 });
        assertType(draw([0, 3]), 'float32', [0, 3]);
      });

      it('refuses a shape without fans, and bad options', () => {
        assertFails(() => draw([5]), 'shape', /\[\.\.\.kernel, in, out\], or the option fanIn/);
        assertFails(() => draw([2, 2], { fanIn: 0 }), 'argument', /1 or more for fanIn/);
        assertFails(() => draw([2, 2], { gain: -1 }), 'argument', /gain/);
        assertFails(() => draw([2, 2], { dtype: 'int32' }), 'dtype', /float/);
      });
    });
  }
}
