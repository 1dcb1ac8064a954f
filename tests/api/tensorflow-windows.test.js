// Window attributes that TensorFlow refuses to build, and so cannot record.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertArray, assertFails, assertRejects } from '../support/assertions.js';
import { constNode, graphDef, placeholderNode } from '../support/graph-def.js';
import * as nd from '../support/nd.js';

const HUGE = 2 ** 31 - 1;
const square = (size) => [1, size, size, 1];

async function run(op, input, attributes, sizes = square(2)) {
  const attr = Object.fromEntries(
    Object.entries({ strides: square(1), padding: 'SAME', ...attributes }).map(([name, value]) => [
      name,
      Array.isArray(value) ? { list: { i: value } } : { s: Buffer.from(value) },
    ]),
  );
  const sd = await nd.importTensorFlow(
    graphDef([
      constNode('x', 'float32', square(2), { floats: [1, 2, 3, 4] }),
      constNode('w', 'float32', [1, 1, 1, 1], { floats: [3] }),
      constNode('sizes', 'int32', [sizes.length], { ints: sizes }),
      { name: 'y', op, input, attr },
    ]),
  );
  try {
    return sd.output({}, ['y']).y.ravel();
  } finally {
    sd.dispose();
  }
}

const convolve = (attributes) => run('Conv2D', ['x', 'w'], attributes);
const pool = (attributes) => run('MaxPool', ['x'], { ksize: square(1), ...attributes });
const transpose = (sizes, attributes) =>
  run('Conv2DBackpropInput', ['sizes', 'w', 'w'], attributes, sizes);
const padded = (size) => ({ padding: 'EXPLICIT', explicit_paddings: [0, 0, size, 0, 0, 0, 0, 0] });

describe("TensorFlow's windows", () => {
  it('may be far larger than the image, or move far beyond it', async () => {
    assertArray(await pool({ ksize: square(HUGE) }), [4, 4, 4, 4]);
    assertArray(await convolve({ strides: square(HUGE) }), [3]);
    assertArray(await convolve({ dilations: square(HUGE) }), [3, 6, 9, 12]);
    assertArray(await transpose(square(2), { strides: square(HUGE) }), [9, 0, 0, 0]);
  });

  it('name the attribute that is wrong', async () => {
    await assertRejects(convolve({ strides: square(0) }), 'argument', /strides from 1/);
    await assertRejects(convolve({ strides: [1, 1] }), 'shape', /a stride for each/);
    await assertRejects(convolve({ strides: [2, 1, 1, 1] }), 'unsupported', /along the batch/);
    await assertRejects(convolve({ dilations: square(2 ** 40) }), 'argument', /dilations from 1/);
    await assertRejects(convolve({ padding: 'FULL' }), 'unsupported', /padding 'FULL'/);
    await assertRejects(convolve({ padding: 'EXPLICIT' }), 'argument', /padding for each/);
    await assertRejects(convolve(padded(-1)), 'argument', /padding from 0/);
    await assertRejects(pool({ ksize: [] }), 'argument', /ksize for each/);
    await assertRejects(pool({ ksize: square(9), padding: 'VALID' }), 'shape', /window to fit/);
    await assertRejects(pool(padded(1)), 'argument', /only padding/);
  });

  it('refuse sizes that do not match or cannot be held', async () => {
    await assertRejects(transpose(square(2)), 'shape', /out_backprop/);
    await assertRejects(transpose(square(-1)), 'shape', /negative/);
    await assertRejects(transpose(square(HUGE), { strides: square(HUGE) }), 'limit', /elements/);
    await assertRejects(convolve(padded(HUGE)), 'limit', /elements/);
  });
});

describe('a pool of int64', () => {
  it('is exact, or refuses values that float64 would round', async () => {
    const window = { list: { i: [1, 1, 2, 1] } };
    const attr = { ksize: window, strides: window, padding: { s: Buffer.from('VALID') } };
    const pool = { name: 'y', op: 'MaxPool', input: ['x'], attr };
    const sd = await nd.importTensorFlow(graphDef([placeholderNode('x', 'int64'), pool]));
    const largest = (value) => sd.output({ x: [[[[1n], [value]]]] }).y.item();
    assert.equal(largest(2n ** 53n - 1n), 2n ** 53n - 1n);
    assertFails(() => largest(2n ** 53n + 1n), 'unsupported', /within ±2\^53/);
  });
});
