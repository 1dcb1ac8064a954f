// 3×3 convolutions by a graph's weights, which take Winograd's way if they are large enough.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertClose, assertSameArray } from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { forSeeds } from '../support/random-arrays.js';

const rng = new nd.Generator(4);
const normal = (shape, mean = 0) => nd.random.normal(shape, mean, 1, { rng, dtype: 'float32' });

function inGraph(x, w, layer) {
  const sd = new nd.SameDiff();
  nd.identity(layer(sd.placeholder('x', { dtype: 'float32' }), w), { name: 'y' });
  const { y } = sd.output({ x }, ['y']);
  sd.dispose();
  return y;
}

function assertAccurate(x, w, layer = nd.nn.conv2d) {
  const expected = layer(x.astype('float64'), w.astype('float64'));
  const actual = inGraph(x, w, layer);
  assertClose(actual.astype('float64'), expected, { atol: 1e-5 * expected.abs().max().item() });
  return actual;
}

describe("Winograd's convolution", () => {
  it('is within 1e-5 of the largest output, for any size, padding and epilogue', () => {
    forSeeds(40, (chance) => {
      const [inputs, outputs] = [0, 1].map(() => chance.pick([16, 20, 36, 64]));
      const x = normal([
        chance.integer(1, 3),
        chance.integer(9, 30),
        chance.integer(9, 30),
        inputs,
      ]);
      const w = normal([3, 3, inputs, outputs]);
      const padding = [0, 1].map(() => [chance.integer(0, 3), chance.integer(0, 3)]);
      const [bias, scale] = [normal([outputs]), normal([outputs])];
      const finish = chance.pick([(y) => y, (y) => nd.nn.relu(y.multiply(scale))]);
      const layer = (image, weights) => finish(nd.nn.conv2d(image, weights, bias, { padding }));
      const y = assertAccurate(x, w, layer);
      assert.ok(y.notEqual(layer(x, w)).any(), 'it was computed directly');
    });
  });

  it('is so for many channels, with tiles of either size', () => {
    for (const side of [9, 16])
      assertAccurate(normal([1, side, side, 512]).abs(), normal([3, 3, 512, 32]));
  });

  it('is so for inputs with a large mean', () => {
    for (const padding of ['same', 'valid']) {
      const layer = (image, weights) => nd.nn.conv2d(image, weights, undefined, { padding });
      assertAccurate(normal([1, 20, 20, 32], 1e4), normal([3, 3, 32, 16]), layer);
    }
    // These filters take the mean off, which leaves sums far smaller than their terms.
    const edges = nd.array([1, 0, -1, 2, 0, -2, 1, 0, -1], {
      dtype: 'float32',
      shape: [3, 3, 1, 1],
    });
    assertAccurate(
      normal([1, 18, 18, 16], 1e4),
      edges.multiply(normal([16, 16]).multiply(4).astype('int8')),
    );
  });

  it('is so beside a huge value that no weight meets', () => {
    const [x, w] = [normal([1, 18, 18, 16]), normal([3, 3, 16, 16])];
    x.slice(':', 5, 6, 0).assign(1e7);
    x.slice(':', -1).assign(1e7);
    w.slice(':', ':', 0).assign(0);
    w.slice(2).assign(0);
    assertAccurate(x, w);
  });

  it('keeps an infinity or NaN to the windows that hold it', () => {
    for (const value of [Infinity, -Infinity, NaN, 3e38]) {
      for (const side of [10, 22]) {
        const [x, w] = [normal([1, side, side, 16]), normal([3, 3, 16, 16])];
        x.slice(0, 4, 5, 3).assign(value);
        assertSameArray(inGraph(x, w, nd.nn.conv2d), nd.nn.conv2d(x, w));
      }
    }
  });
});
