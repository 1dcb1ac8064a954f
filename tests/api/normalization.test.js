import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertArray, assertClose, assertFails, FLOAT_DTYPES } from '../support/assertions.js';
import { assertMatches, checkTwoOrders, TOLERANCES, wavy } from '../support/layers.js';
import * as nd from '../support/nd.js';
import { forSeeds } from '../support/random-arrays.js';

const { nn } = nd;
const KEEP = { keepdims: true };
const wide = (x) => x.astype('float64');

const unitSquares = (x, axes) => x.divide(x.multiply(x).mean(axes, KEEP).add(1e-5).sqrt());
const standardized = (x, axes) => unitSquares(x.subtract(x.mean(axes, KEEP)), axes);

/** A random x, and parameters along `axes` of it, both as they are passed and as they broadcast. */
function randomCase(chance, shape, axes) {
  const dtype = chance.pick(FLOAT_DTYPES);
  const x = chance.view(chance.array(shape, dtype));
  const sizes = axes.map((axis) => shape[axis]);
  const given = [0, 1].map(() => chance.view(chance.array(sizes, dtype).divide(8)));
  const spread = shape.map((size, axis) => (axes.includes(axis) ? size : 1));
  const [scale, offset] = given.map((parameter) => wide(parameter).reshape(spread));
  return { dtype, x, given, scale, offset };
}

describe('layerNorm and rmsNorm', () => {
  it('match the composite over any axes', () => {
    forSeeds(120, (chance) => {
      const shape = chance.shape({ axes: [1, 3] });
      const axis = chance.permutation(shape.length).slice(chance.integer(0, shape.length - 1));
      const { dtype, x, given, scale, offset } = randomCase(chance, shape, axis.toSorted());
      const expected = standardized(wide(x), axis);
      assertMatches(nn.layerNorm(x, { axis }), dtype, expected);
      assertMatches(
        nn.layerNorm(x, ...given, { axis }),
        dtype,
        expected.multiply(scale).add(offset),
      );
      assertMatches(
        nn.rmsNorm(x, given[0], { axis }),
        dtype,
        unitSquares(wide(x), axis).multiply(scale),
      );
    });
  });

  it('are not upset by a large mean', () => {
    const x = wavy([3, 1001]).add(1e5).astype('float32');
    assertMatches(nn.layerNorm(x), 'float32', standardized(wide(x), -1));
    assertArray(nn.layerNorm(new Float32Array(37).fill(12345.678)), Array(37).fill(0));
  });

  it('have gradients of two orders', () => {
    checkTwoOrders(nn.layerNorm, [wavy([2, 11]), wavy([11], 2), wavy([11], 3)]);
    checkTwoOrders((x) => nn.layerNorm(x, { axis: [0, 2], epsilon: 0.1 }), [wavy([2, 3, 2])]);
    checkTwoOrders(nn.rmsNorm, [wavy([2, 5]), wavy([5], 2)]);
    const slopes = (x) =>
      nd.grad((z) =>
        nn
          .layerNorm(z)
          .multiply(wavy([4], 2))
          .sum(),
      )(x);
    const third = (f) =>
      nd.grad((x) =>
        nd
          .hessian((z) => f(z).slice(1))(x)
          .slice(0, 2),
      )(wavy([4]));
    assertClose(slopes(nd.ones([4])).sum(), 0, { atol: 1e-12 });
    assertClose(
      third(nn.layerNorm),
      third((x) => standardized(x, -1)),
      TOLERANCES.float64,
    );
  });

  it('refuse parameters of another shape, and a negative epsilon', () => {
    assertFails(() => nn.layerNorm([[1, 2]], [1]), 'shape', /scale of shape \[2\], got \[1\]/);
    assertFails(() => nn.rmsNorm([1], { epsilon: -1 }), 'argument', /epsilon of 0 or more/);
  });
});

describe('groupNorm', () => {
  it('standardises groups of channels, first or last', () => {
    forSeeds(40, (chance) => {
      const groups = chance.pick([1, 2, 3, 6]);
      const shape = [chance.integer(0, 3), 6, chance.integer(1, 4), 3];
      const { dtype, x, given, scale, offset } = randomCase(chance, shape, [1]);
      const grouped = wide(x).reshape([shape[0], groups, 6 / groups, ...shape.slice(2)]);
      const expected = standardized(grouped, [2, 3, 4]).reshape(shape).multiply(scale).add(offset);
      assertMatches(nn.groupNorm(x, groups, ...given, { axis: 1 }), dtype, expected);
      const last = (a) => a.transpose([0, 2, 3, 1]);
      assertMatches(nn.groupNorm(last(x), groups, ...given), dtype, last(expected));
    });
    checkTwoOrders((x, s, o) => nn.groupNorm(x, 2, s, o), [wavy([2, 3, 4]), wavy([4]), wavy([4])]);
  });

  it('infers around unknown sizes, and refuses groups that do not divide', () => {
    const x = new nd.SameDiff().placeholder('x', { shape: [null, null, 4] });
    assert.deepEqual(nn.groupNorm(x, 2).shape, [null, null, 4]);
    assertFails(() => nn.groupNorm([[1, 2, 3]], 2), 'argument', /divides/);
    assertFails(() => nn.groupNorm([[1, 2, 3]], 0), 'argument', /got 0/);
    assertFails(() => nn.groupNorm([1, 2], 1), 'shape', /after the batch axis/);
  });
});

describe('batchNorm and moments', () => {
  it("use the batch's statistics, unless given others", () => {
    forSeeds(60, (chance) => {
      const shape = chance.shape({ axes: [2, 3], sizes: [2, 4, 8] });
      const axis = chance.integer(0, shape.length - 1);
      const others = [...shape.keys()].filter((other) => other !== axis);
      const { dtype, x, given, scale, offset } = randomCase(chance, shape, [axis]);
      const expected = standardized(wide(x), others).multiply(scale).add(offset);
      assertMatches(nn.batchNorm(x, ...given, { axis }), dtype, expected);
      const statistics = nn.moments(wide(x), others);
      assertMatches(nn.batchNorm(x, ...given, ...statistics, { axis }), 'float64', expected);
    });
    const fixed = [[[1], [5]], [2], [1], [3], [16]];
    assertArray(nn.batchNorm(...fixed, { epsilon: 0 }), [[0], [2]]);
    assertArray(nn.batchNorm(...fixed, { epsilon: 0, training: true }), [[-1], [3]]);
  });

  it('have gradients of two orders', () => {
    const operands = [wavy([4, 2]), [1.5, -0.5], [0.1, 0.2]];
    checkTwoOrders(nn.batchNorm, operands);
    checkTwoOrders(nn.batchNorm, [...operands, [0.3, -0.2], [2, 0.7]]);
  });

  it('keep running statistics during fit, and only then', async () => {
    const sd = new nd.SameDiff();
    const x = sd.placeholder('x', { dtype: 'float64', shape: [null, 1] });
    const parameters = [1, 0, 10, 20].map((value, i) => sd.variable(`p${i}`, [value]));
    const y = nn.batchNorm(x, ...parameters, { momentum: 0.75, epsilon: 0 });
    const data = { x: [[1], [3]] };
    const updater = nd.updaters.sgd({ learningRate: 0.5 });
    await sd.fit(data, { loss: y, updater, validation: data });
    assertClose(y.value({ x: [[8]] }), -0.5, TOLERANCES.float64);
    const values = parameters.map((parameter) => parameter.value().item());
    assert.deepEqual(values, [1, -0.5, 8, 15.25]);
  });

  it('refuse half the statistics, and a momentum out of range', () => {
    assertFails(() => nn.batchNorm([[1]], [1], [0], [0]), 'argument', /both a mean and a variance/);
    assertFails(() => nn.batchNorm([[1]], { momentum: 2 }), 'argument', /momentum in \[0, 1\]/);
  });
});

describe('localResponseNorm', () => {
  it("matches the sum over PyTorch's window, along any axis", () => {
    forSeeds(80, (chance) => {
      const shape = chance.shape({ axes: [1, 3] });
      const [axis, size] = [chance.integer(0, shape.length - 1), chance.integer(1, 9)];
      const { dtype, x } = randomCase(chance, shape, []);
      const channels = nd.arange(shape[axis]).astype('float64');
      const offsets = channels
        .reshape([-1, 1])
        .subtract(channels)
        .add(size >> 1);
      const near = nd.logicalAnd(offsets.greaterEqual(0), offsets.less(size)).astype('float64');
      const sums = nd.moveaxis(nd.moveaxis(wide(x), axis, -1).square().matmul(near), -1, axis);
      const expected = wide(x).divide(
        sums
          .multiply(0.3 / size)
          .add(2)
          .pow(0.6),
      );
      const y = nn.localResponseNorm(x, size, { alpha: 0.3, beta: 0.6, k: 2, axis });
      assertMatches(y, dtype, expected);
    });
  });

  it("has PyTorch's defaults, and takes a size far beyond the channels", () => {
    assertClose(nn.localResponseNorm([100], 1), [100 / 2 ** 0.75], { rtol: 1e-12 });
    assertClose(nn.localResponseNorm([1, 2], 2 ** 40), [1, 2], { rtol: 1e-12 });
  });

  it('refuses a size below 1, and an axis that x lacks', () => {
    assertFails(() => nn.localResponseNorm([1], 0), 'argument', /a size of 1 or more/);
    assertFails(() => nn.localResponseNorm([1], 3, { axis: 1 }), 'argument', /an axis in/);
  });
});

describe('batchNorm of constants in a graph', () => {
  it('is not computed ahead, since it follows the mode of each run', () => {
    const sd = new nd.SameDiff();
    const x = sd.constant('x', [[1], [3]]);
    const y = nn.batchNorm(x, null, null, [0], [1], { epsilon: 0, name: 'y' });
    assertArray(y.value(), [[1], [3]]);
    assertArray(sd.output({}, ['y'], { training: true }).y, [[-1], [1]]);
  });
});
