// The side of the negative real axis on which STFT's first term lies.
import assert from 'node:assert/strict';
import { it } from 'node:test';
import * as nd from '../support/nd.js';
import { input, node, onnxModel, tensor } from '../support/onnx-model.js';

/** The real and imaginary part of the first term of one frame. */
async function firstTerm(frame) {
  const sd = await nd.importOnnx(
    onnxModel({
      node: [node('STFT', ['x', 'length', '', 'length'], ['y'])],
      initializer: [tensor('length', 'int64', [], { longs: [frame.length] })],
      input: [input('x', 'float32', [1, frame.length])],
      output: ['y'],
    }),
  );
  return [
    ...sd
      .output({ x: [frame] })
      .y.data()
      .slice(0, 2),
  ];
}

it("puts a negative first term where an exported atan2 gives PyTorch's π", async () => {
  assert.deepEqual(await firstTerm([-1, -2, 1, -4, 0, 2]), [-4, 2 ** -58]);
});

it('leaves a positive term real, and any term of a frame whose length is a power of two', async () => {
  assert.deepEqual((await firstTerm([1, 2, -1, 4, 0, -2])).map(Math.abs), [4, 0]);
  assert.deepEqual((await firstTerm([-1, -2, 1, -4])).map(Math.abs), [6, 0]);
});

it('leaves no term at 0 / 0 where a frame cancels, unless the frame is silent', async () => {
  assert.deepEqual((await firstTerm([1, 2, -1, -3, 0, 1])).map(Math.abs), [2 ** -57, 0]);
  assert.deepEqual((await firstTerm([0, 0, 0, 0, 0, 0])).map(Math.abs), [0, 0]);
});
