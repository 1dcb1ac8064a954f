// What the recorded calls cannot show of ND4J's layers, losses and image ops.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertArray, assertClose, assertFails, assertType } from '../support/assertions.js';
import * as nd from '../support/nd.js';

const all = (op, inputs, iArgs, more) => nd.nd4j.exec(op, { inputs, iArgs, ...more });
const run = (...call) => all(...call)[0];
const ones = (...shape) => nd.ones(shape, { dtype: 'float32' });
const counting = (...shape) =>
  nd
    .arange(shape.reduce((a, b) => a * b))
    .astype('float32')
    .reshape(shape);
const UNIT_WINDOW = [1, 1, 0, 0, 1, 1, 0];
const SEQUENCE_ONLY = { tArgs: [0], bArgs: [false, false, false, false, false, true] };

describe("ND4J's ops where ND4J fails or is wrong", () => {
  it('locate maxima within each example, in its own order of axes', () => {
    const [values, places] = all(
      'max_pool_with_argmax',
      [counting(2, 2, 2, 4)],
      [2, 2, 2, 2, 0, 0, 1, 1, 0, 0, 0],
    );
    assertArray(values.ravel(), [5, 7, 13, 15, 21, 23, 29, 31]);
    assertArray(places.ravel().astype('int32'), [5, 7, 13, 15, 5, 7, 13, 15]);
    const skipping = all(
      'max_pool_with_argmax',
      [counting(1, 1, 6, 2)],
      [1, 1, 1, 3, 0, 0, 1, 1, 1, 0, 1],
    );
    for (const result of skipping)
      assertArray(result.astype('int32'), [
        [
          [
            [2, 3],
            [8, 9],
          ],
        ],
      ]);
  });

  it("take conv1d's weights in every format", () => {
    const [x, w] = [counting(1, 2, 5), counting(3, 2, 4)];
    const convolve = (weights, format) => run('conv1d', [x, weights], [3, 1, 0, 1, 0, 0, format]);
    assertArray(convolve(w.transpose([2, 1, 0]), 1), convolve(w, 0).toArray());
    assertArray(convolve(w.transpose([2, 0, 1]), 2), convolve(w, 0).toArray());
  });

  it('sum the alignments for any blank, no labels, or too few frames', () => {
    const p = nd.array(
      [
        [0.1, 0.2, 0.7],
        [0.5, 0.4, 0.1],
      ],
      { dtype: 'float64' },
    );
    const logs = nd.stack([p, p, p]).log();
    const integers = (values) => nd.array(values, { dtype: 'int32' });
    const loss = (x, blank) =>
      run(
        'ctc_loss',
        [
          integers([
            [0, -1],
            [9, 9],
            [1, 1],
          ]),
          x,
          integers([1, 0, 2]),
          integers([2, 2, 2]),
        ],
        [blank],
      );
    const expected = [0.1 * 0.5 + 0.1 * 0.1 + 0.7 * 0.5, 0.7 * 0.1, 0];
    for (const blank of [2, -1])
      assertClose(loss(logs, blank).negative().exp(), expected, { rtol: 1e-12 });
    const gradient = nd.grad((x) => loss(x, 2).sum())(logs);
    assertClose(gradient.sum([1, 2]), [-2, -2, 0], { atol: 1e-12 });
    assertFails(() => loss(logs, 3), 'argument', /blank/);
  });

  it('compare all pairs of an example of any rank', () => {
    const loss = (x) => run('mean_pairwssqerr_loss', [x, ones(), x.multiply(0)], [0]).ravel();
    assertClose(loss(counting(2, 2, 3)), [14, 14], { rtol: 1e-6 });
    assertArray(loss(counting(2, 1)), [0, 0]);
  });

  it('give only the boxes that survive', () => {
    const boxes = nd.array([
      [0, 0, 1, 1],
      [0, 0, 1, 0.9],
    ]);
    assertArray(run('non_max_suppression', [boxes, nd.array([0.1, 0.2])], [2]), [1], 'int32');
  });

  it('resize one image, to the width that keeps its proportions', () => {
    const resize = (size, bArgs) =>
      run('image_resize', [counting(2, 3, 1), nd.array(size)], [0], { bArgs });
    assertArray(resize([4, 1], [true]), resize([4, 6], []).toArray());
  });
});

describe("ND4J's random layers", () => {
  it('keep with the given probability, and draw anew', () => {
    const rng = new nd.Generator(1);
    for (const [op, kept] of [
      ['dropout', 1],
      ['dropout_inverted', 1.25],
    ]) {
      const draw = () => run(op, [ones(10_000)], [], { tArgs: [0.8], rng });
      const y = draw();
      assertArray(nd.unique(y), [0, kept]);
      assertClose(y.mean(), 0.8 * kept, { atol: 0.02 });
      assert.notDeepEqual(draw().toArray(), y.toArray());
    }
  });

  it('crop at every place that fits, compiled too', () => {
    const rng = new nd.Generator(1);
    const crop = nd.jit((x) => run('random_crop', [x, nd.array([2, 2])], [], { rng }));
    const corners = new Set();
    for (let i = 0; i < 100; i++) {
      const y = crop(counting(3, 4));
      const [[corner]] = y.toArray();
      assertArray(y.subtract(corner), [
        [0, 1],
        [4, 5],
      ]);
      corners.add(corner);
    }
    assert.deepEqual([...corners].sort(), [0, 1, 2, 4, 5, 6]);
    crop.dispose();
  });
});

describe("ND4J's layers", () => {
  it("have ND4J's slopes at their kinks", () => {
    const slopes = (op, points, tArgs) =>
      nd.grad((x) => run(op, [x], [], { tArgs }).sum())(nd.array(points));
    assertArray(slopes('relu', [0], [0]), [0]);
    assertArray(slopes('relu', [0.5], [0.5]), [0]);
    assertArray(slopes('relu6', [0, 6], [0]), [0, 0]);
    assertArray(slopes('leakyrelu', [0], [0.1]), [1]);
    assertArray(slopes('hardtanh', [-1, 1], []), [1, 1]);
  });

  it('infer their sizes without the batch and the time', () => {
    const sd = new nd.SameDiff();
    const x = sd.placeholder('x', { dtype: 'float32', shape: [null, 3, null] });
    const lstm = run(
      'lstmLayer',
      [x, ones(2, 3, 8), ones(2, 2, 8)],
      [2, 3, 2, 0, 0],
      SEQUENCE_ONLY,
    );
    assertType(lstm, 'float32', [null, 4, null]);
    assertType(run('conv1d', [x, ones(2, 3, 5)], [2, 2, 0, 1, 2, 0]), 'float32', [null, 5, null]);
    assertType(run('dot_product_attention', [x, x, x], [1, 0]), 'float32', [null, 3, null]);
    assertType(lstm.value({ x: ones(2, 3, 5) }), 'float32', [2, 4, 5]);
    sd.dispose();
  });

  it('compile to the steps of nd.nn', () => {
    const [w, b] = [ones(3, 3, 4, 8), ones(8)];
    const theirs = nd.jit((x) => {
      const y = run('conv2d', [x, w, b], [3, 3, 1, 1, 0, 0, 1, 1, 1, 1]);
      const normal = run('batchnorm', [y, b, b, b, b], [1, 1, 3], { tArgs: [1e-5] });
      return run(
        'maxpool2d',
        [run('relu', [normal], [], { tArgs: [0] })],
        [2, 2, 2, 2, 0, 0, 1, 1, 0, 0, 1],
      );
    });
    const ours = nd.jit((x) => {
      const y = nd.nn.conv2d(x, w, b, { padding: 'same' });
      return nd.nn.maxPool2d(nd.nn.relu(nd.nn.batchNorm(y, b, b, b, b)), 2);
    });
    const x = ones(2, 16, 16, 4);
    const steps = (f) => f.explain(x).replace(/\(.*\)/g, '');
    assert.equal(steps(theirs), steps(ours));
    assert.match(theirs.explain(x), /conv2d, nd4j.batchnorm, nd4j.relu/);
    for (const f of [theirs, ours]) f.dispose();
  });

  it('refuse what they cannot honour', () => {
    const [image, kernel, matrix] = [ones(1, 2, 4, 4), ones(2, 2, 2, 2), ones(3, 4)];
    const lstm = [ones(4, 3, 2), ones(2, 8), ones(2, 8)];
    for (const [code, message, ...call] of [
      ['shape', /weights/, 'conv2d', [image, kernel], [3, 3, ...UNIT_WINDOW]],
      ['argument', /weights format/, 'conv2d', [image, kernel], [2, 2, ...UNIT_WINDOW, 0, 3]],
      ['argument', /stride/, 'conv2d', [image, kernel], [2, 2, 0, 1, 0, 0, 1, 1, 1]],
      ['unsupported', /causal/, 'depthwise_conv2d', [image, kernel], [2, 2, 1, 1, 0, 0, 1, 1, 2]],
      ['argument', /divisor/, 'avgpool2d', [image], [2, 2, ...UNIT_WINDOW, 2]],
      [
        'unsupported',
        /square/,
        'batch_to_space',
        [ones(6, 1, 1, 1), nd.zeros([2, 2], { dtype: 'int32' })],
        [2, 3],
      ],
      ['shape', /weights/, 'mean_sqerr_loss', [matrix, ones(4), matrix], [1]],
      ['shape', /weights/, 'cosine_distance_loss', [matrix, matrix, matrix], [1, 1]],
      ['argument', /reduction/, 'hinge_loss', [matrix, ones(), matrix], [4]],
      ['shape', /alpha/, 'prelu', [matrix, ones(3)], []],
      ['argument', /tArgs/, 'lstmLayer', lstm, [0, 0, 2, 4, 0], SEQUENCE_ONLY],
      ['argument', /direction 4/, 'lstmLayer', lstm, [3, 0, 2, 0, 0], SEQUENCE_ONLY],
      [
        'shape',
        /two directions/,
        'lstmLayer',
        [lstm[0], ones(3, 2, 8), ones(3, 2, 8)],
        [0, 2, 2, 0, 0],
        SEQUENCE_ONLY,
      ],
      ['unsupported', /half-pixel/, 'image_resize', [image, nd.array([2, 2])], [0, 0]],
      ['shape', /cannot crop/, 'random_crop', [matrix, nd.array([4, 4])], []],
    ]) {
      assertFails(() => run(...call), code, message);
    }
  });
});
