// One size that is known only at run time must not erase the others in a computed shape.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertArray, assertFails, assertType } from '../support/assertions.js';
import { constNode, graphDef, intAttr, placeholderNode } from '../support/graph-def.js';
import * as nd from '../support/nd.js';
import { input, node, onnxModel, tensor } from '../support/onnx-model.js';

const feeds = () => ({ x: nd.zeros([5, 4, 6], { dtype: 'float32' }) });

function batchOfAnySize() {
  const sd = new nd.SameDiff();
  const x = sd.placeholder('x', { dtype: 'float32', shape: [null, 4, 6] });
  return { sd, x, sizes: nd.shape(x) };
}

/** Checks what is inferred, and that a run agrees with it. */
function assertInfers(y, shape) {
  assert.deepEqual(y.shape, shape);
  const actual = y.value(feeds());
  assertType(
    actual,
    y.dtype,
    shape.map((size, axis) => size ?? actual.shape[axis]),
  );
}

describe('a shape that is partly known', () => {
  it('keeps its known sizes through the ops that move elements', () => {
    const { sizes } = batchOfAnySize();
    const [batch, rows, columns] = nd.unstack(sizes);
    for (const [shape, expected] of [
      [sizes, [null, 4, 6]],
      [sizes.slice('1:'), [4, 6]],
      [sizes.flip(), [6, 4, null]],
      [nd.take(sizes, [2, 0]), [6, null]],
      [sizes.astype('int64').reshape([1, 3]).squeeze(), [null, 4, 6]],
      [nd.concat([sizes.slice(':2'), Int32Array.of(2, 3)]), [null, 4, 2, 3]],
      [nd.stack([columns, batch, rows.multiply(2)]), [6, null, 8]],
      [
        [batch, 7],
        [null, 7],
      ],
    ]) {
      assertInfers(nd.zeros(shape), expected);
    }
  });

  it('claims nothing of elements that are changed, or picked at run time', () => {
    const { x, sizes } = batchOfAnySize();
    assertInfers(nd.zeros(sizes.add(1)), [null, null, null]);
    assertInfers(nd.zeros(nd.take(sizes, nd.argmax(x).reshape([1]))), [null]);
    const large = sizes.graph.constant('large', BigInt64Array.of(2n ** 32n + 2n));
    const wrapped = nd.concat([sizes.astype('int64'), large]).astype('int32');
    assertInfers(nd.zeros(wrapped), [null, 4, 6, null]);
  });

  it('serves every kind of op that takes a shape', () => {
    const { x, sizes } = batchOfAnySize();
    const pair = sizes.slice(':2');
    assertInfers(x.reshape([sizes.slice(0), 2, -1]), [null, 2, null]);
    assertInfers(nd.broadcastTo(x.slice(':1', ':1'), sizes), [null, 4, 6]);
    assertInfers(nd.tile([[1, 2]], pair), [null, 8]);
    assertInfers(nd.random.normal(pair), [null, 4]);
    assertInfers(nd.random.choice(pair, [1, 2]), [null, 4]);
    assertInfers(nd.random.categorical(pair, [1, 2]), [null, 4]);
    assertInfers(nd.initializers.heNormal(sizes), [null, 4, 6]);
    assertInfers(nd.image.resize(nd.ones([2, 2, 3]), pair), [null, 4, 3]);
  });

  it('shows a mistake when the node is added', () => {
    const { sizes } = batchOfAnySize();
    assertFails(() => nd.zeros(sizes).add([1, 2]), 'shape', /broadcast/);
  });

  it('is still computed by a run, and is inferred again in a saved graph', async () => {
    const { sd, sizes } = batchOfAnySize();
    assertArray(sizes.slice('::-1').value(feeds()), [6, 4, 5], 'int32');
    nd.ones(sizes.slice(':2'), { name: 'y' });
    assertInfers((await nd.SameDiff.load(await sd.save())).get('y'), [null, 4]);
  });

  it("reaches ONNX's Reshape and Expand", async () => {
    const longs = (name, dims, values) => tensor(name, 'int64', dims, { longs: values });
    const sd = await nd.importOnnx(
      onnxModel({
        input: [input('x', 'float32', ['n', 4, 6])],
        initializer: [
          longs('zero', [], [0]),
          longs('axes', [1], [0]),
          longs('two', [1], [2]),
          longs('three', [1], [3]),
        ],
        node: [
          node('Shape', ['x'], ['shape']),
          node('Identity', ['shape'], ['sizes']),
          node('Gather', ['sizes', 'zero'], ['n']),
          node('Unsqueeze', ['n', 'axes'], ['batch']),
          node('Slice', ['sizes', 'two', 'three'], ['last']),
          node('Concat', ['batch', 'two', 'last', 'two'], ['wanted'], { axis: { i: 0 } }),
          node('Reshape', ['x', 'wanted'], ['y']),
          node('Expand', ['two', 'wanted'], ['z']),
          node('ConstantOfShape', ['wanted'], ['w']),
        ],
        output: ['y', 'z', 'w'],
      }),
    );
    for (const name of ['y', 'z', 'w']) assertInfers(sd.get(name), [null, 2, 6, 2]);
  });

  it("reaches TensorFlow's Reshape", async () => {
    const ints = (name, value) => constNode(name, 'int32', [1], { ints: [value] });
    const item = (name, begin, end) => ({
      name,
      op: 'StridedSlice',
      input: ['sizes', begin, end, 'one'],
      attr: { shrink_axis_mask: intAttr(1) },
    });
    const sd = await nd.importTensorFlow(
      graphDef([
        placeholderNode('x', 'float32', [null, 4, 6]),
        ...['zero', 'one', 'two', 'three'].map(ints),
        { name: 'sizes', op: 'Shape', input: ['x'] },
        item('batch', 'zero', 'one'),
        item('rows', 'one', 'two'),
        item('columns', 'two', 'three'),
        { name: 'area', op: 'Mul', input: ['rows', 'columns'] },
        { name: 'wanted', op: 'Pack', input: ['batch', 'area'] },
        { name: 'y', op: 'Reshape', input: ['x', 'wanted'] },
      ]),
    );
    assertInfers(sd.get('y'), [null, 24]);
  });
});
