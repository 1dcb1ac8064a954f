import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import * as nd from '../support/nd.js';
import { Chance, sizeOf } from '../support/random-arrays.js';

const options = {
  stride: [2, 1],
  dilation: [1, 2],
  padding: [
    [1, 0],
    [2, 1],
  ],
};
const image = [2, 4, 3, 4];

const CASES = {
  conv2d: [[image, [3, 2, 2, 4], [4]], { ...options, groups: 2 }],
  conv1d: [[[2, 3, 4], [2, 3, 1], [2]], { layout: 'channelsFirst' }],
  conv3d: [
    [
      [1, 3, 2, 3, 1],
      [2, 2, 2, 1, 2],
    ],
    { padding: 'same' },
  ],
  depthwiseConv2d: [[image, [2, 2, 4, 1], [4]], options],
  convTranspose2d: [[image, [3, 2, 1, 4], [2]], { ...options, groups: 2, outputPadding: 1 }],
  maxPool2d: [[image], { ...options, size: [3, 2], ceilMode: true }],
  avgPool2d: [[image], { ...options, size: [3, 2], ceilMode: true }],
};

describe('derivatives of convolution and pooling', () => {
  for (const [name, [shapes, settings]] of Object.entries(CASES)) {
    it(`match finite differences to the second order in ${name}`, () => {
      nd.scope(() => {
        const chance = new Chance(3);
        const draw = (shape) =>
          nd.array(
            Array.from({ length: sizeOf(shape) }, () => chance.next() - 0.5),
            { shape },
          );
        const [inputs, directions] = [shapes.map(draw), shapes.map(draw)];
        const loss = (arrays) => nd.sin(nd.nn[name](...arrays, settings)).sum();
        const slope = (arrays) =>
          nd
            .grad(loss)(arrays)
            .map((gradient, i) => gradient.multiply(directions[i]).sum())
            .reduce((a, b) => a.add(b));
        for (const f of [loss, slope]) {
          const { ok, worst } = nd.checkGradient(f, inputs, { rtol: 1e-6, atol: 1e-7 });
          assert.ok(ok, JSON.stringify(worst));
        }
      });
    });
  }
});
