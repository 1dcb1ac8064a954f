import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertArray, assertFails, INTEGER_DTYPES } from '../support/assertions.js';
import { valuesOf, WRAP, wrapped } from '../support/elementwise.js';
import * as nd from '../support/nd.js';
import { input, node, onnxModel, tensor } from '../support/onnx-model.js';
import { forSeeds } from '../support/random-arrays.js';

const ADVICE = /astype.*overflow: 'wrap'/;
const of = (dtype, ...values) => nd.array(values, { dtype });
const assertOverflows = (call) => assertFails(call, 'overflow', ADVICE);

const total = (values) => values.reduce((a, b) => a + b, 0n);
const product = (values) => values.reduce((a, b) => a * b, 1n);
const running = (combine) => (a) => a.map((_, i) => combine(a.slice(0, i + 1)));
const each = (f) => (a, b) => a.map((value, i) => f(value, b[i]));
const differences = (a) => a.slice(1).map((value, i) => value - a[i]);
const times = each((a, b) => a * b);
const outer = (a, b) => a.flatMap((left) => b.map((right) => left * right));
const dot = (a, b) => [total(times(a, b))];
const square = (x) => x.reshape([2, 2]);
const matmul = (a, b) =>
  [0, 2].flatMap((row) => [0, 1].map((column) => a[row] * b[column] + a[row + 1] * b[column + 2]));
const cross = (a, b) => [1, 2, 0].map((i) => a[i] * b[(i + 1) % 3] - a[(i + 1) % 3] * b[i]);
const scattered = (combine) => (a, b) => [
  combine([a[0], ...b.slice(0, 3)]),
  a[1],
  a[2],
  combine([a[3], b[3]]),
];
const roundToTens = (x) => {
  const [size, sign] = x < 0n ? [-x, -1n] : [x, 1n];
  const up = size % 10n > 5n || size % 20n === 15n;
  return sign * (size / 10n + BigInt(up)) * 10n;
};
const floorDivide = (a, b) => a / b - BigInt(a % b !== 0n && a < 0n !== b < 0n);
const IDS = [0, 0, 0, 3];
const low = (x) => nd.bitwiseAnd(x, 15);

/** Each op on two vectors of four, and the same in bigints. A RangeError is a division by zero. */
const CASES = {
  add: [(a, b, o) => nd.add(a, b, o), each((a, b) => a + b)],
  subtract: [(a, b, o) => nd.subtract(a, b, o), each((a, b) => a - b)],
  multiply: [(a, b, o) => nd.multiply(a, b, o), times],
  negative: [(a, _, o) => nd.negative(a, o), each((a) => -a)],
  abs: [(a, _, o) => nd.abs(a, o), each((a) => (a < 0n ? -a : a))],
  square: [(a, _, o) => nd.square(a, o), each((a) => a * a)],
  pow: [(a, b, o) => nd.pow(a, low(b), o), each((a, b) => a ** (b & 15n))],
  leftShift: [(a, b, o) => nd.leftShift(a, low(b), o), each((a, b) => a << (b & 15n))],
  floorDivide: [(a, b, o) => nd.floorDivide(a, b, o), each(floorDivide)],
  truncateDivide: [(a, b, o) => nd.truncateDivide(a, b, o), each((a, b) => a / b)],
  fmod: [(a, b, o) => nd.fmod(a, b, o), each((a, b) => a % b)],
  remainder: [(a, b, o) => nd.remainder(a, b, o), each((a, b) => a - b * floorDivide(a, b))],
  reciprocal: [(a, _, o) => nd.reciprocal(a, o), each((a) => 1n / a)],
  round: [(a, _, o) => nd.round(a, -1, o), each(roundToTens)],
  diff: [(a, _, o) => nd.diff(a, o), differences],
  'diff, twice': [(a, _, o) => nd.diff(a, 2, o), (a) => differences(differences(a))],
  sum: [(a, _, o) => nd.sum(a, o), (a) => [total(a)]],
  'sum in a dtype': [(a, _, o) => nd.sum(a, { dtype: 'int16', ...o }), (a) => [total(a)]],
  nansum: [(a, _, o) => nd.nansum(a, o), (a) => [total(a)]],
  prod: [(a, _, o) => nd.prod(a, o), (a) => [product(a)]],
  'prod in its dtype': [(a, _, o) => nd.prod(a, { dtype: a.dtype, ...o }), (a) => [product(a)]],
  cumsum: [(a, _, o) => nd.cumsum(a, { dtype: a.dtype, ...o }), running(total)],
  cumprod: [(a, _, o) => nd.cumprod(a, o), running(product)],
  cumulativeSum: [(a, _, o) => nd.cumulativeSum(a, { dtype: a.dtype, ...o }), running(total)],
  cumulativeProd: [(a, _, o) => nd.cumulativeProd(a, o), running(product)],
  nancumsum: [(a, _, o) => nd.nancumsum(a, o), running(total)],
  nancumprod: [(a, _, o) => nd.nancumprod(a, o), running(product)],
  nanprod: [(a, _, o) => nd.nanprod(a, o), (a) => [product(a)]],
  convolve: [(a, b, o) => nd.convolve(a, b, 'valid', o), (a, b) => dot(a, b.toReversed())],
  correlate: [(a, b, o) => nd.correlate(a, b, o), dot],
  polyval: [
    (a, b, o) => nd.polyval(a, b, o),
    (a, b) => b.map((x) => a.reduce((sum, term) => sum * x + term)),
  ],
  trace: [(a, _, o) => nd.trace(square(a), o), (a) => [a[0] + a[3]]],
  histogram: [(a, _, o) => nd.histogram(IDS, 1, { weights: a, ...o })[0], (a) => [total(a)]],
  segmentSum: [(a, _, o) => nd.segmentSum(a, [0, 0, 0, 0], o), (a) => [total(a)]],
  segmentProd: [(a, _, o) => nd.segmentProd(a, [0, 0, 0, 0], o), (a) => [product(a)]],
  scatter: [(a, b, o) => nd.scatter(a, IDS, b, { reduce: 'add', ...o }), scattered(total)],
  putAlongAxis: [
    (a, b, o) => nd.putAlongAxis(a, IDS, b, { reduce: 'multiply', ...o }),
    scattered(product),
  ],
  scatterNd: [
    (a, b, o) =>
      nd.scatterNd(
        a,
        IDS.map((i) => [i]),
        b,
        { reduce: 'add', ...o },
      ),
    scattered(total),
  ],
  matmul: [(a, b, o) => nd.matmul(square(a), square(b), o), matmul],
  dot: [(a, b, o) => nd.dot(a, b, o), dot],
  vecdot: [(a, b, o) => nd.vecdot(a, b, o), dot],
  tensordot: [(a, b, o) => nd.tensordot(a, b, 1, o), dot],
  outer: [(a, b, o) => nd.outer(a, b, o), outer],
  kron: [(a, b, o) => nd.kron(a, b, o), outer],
  einsum: [
    (a, b, o) => nd.einsum('i,j,j->', a, b, low(b), o),
    (a, b) => [total(a) * total(b.map((n) => n * (n & 15n)))],
  ],
  cross: [(a, b, o) => nd.cross(a.slice(':3'), b.slice(':3'), o), cross],
  matrixPower: [
    (a, _, o) => nd.linalg.matrixPower(square(a), 3, o),
    (a) => matmul(matmul(a, a), a),
  ],
  linear: [
    (a, b, o) => nd.nn.linear(square(a), square(b), a.slice(':2'), o),
    (a, b) => matmul(a, b).map((value, i) => value + a[i % 2]),
  ],
};

/** Small values, among which some lie near the dtype's ends, their halves or their square roots. */
function draw(chance, dtype, share) {
  const bits = BigInt(/\d+/.exec(dtype)[0]);
  return Array.from({ length: 4 }, () => {
    const small = BigInt(chance.integer(dtype.startsWith('u') ? 0 : -2, 3));
    if (chance.next() >= share) return small;
    const power = chance.pick([bits, bits - 1n, bits - 1n, bits - 2n, bits / 2n, bits / 2n - 1n]);
    return wrapped(chance.pick([1n, -1n]) * 2n ** power + small - 1n, dtype);
  });
}

function exactly(reference, a, b) {
  try {
    return reference(a, b);
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

describe('an integer result is the true one, or else an overflow error', () => {
  for (const [name, [call, reference]] of Object.entries(CASES)) {
    it(name, () => {
      const seen = new Set();
      forSeeds(400, (chance) => {
        const dtype = chance.pick(INTEGER_DTYPES);
        const lists = [0, 1].map(() => draw(chance, dtype, chance.pick([0, 0.2, 0.7])));
        const [a, b] = lists.map((values) => chance.view(of(dtype, ...values)));
        const [modular, exact] = [call(a, b, WRAP), exactly(reference, ...lists)];
        const reduced = exact?.map((value) => wrapped(value, modular.dtype));
        const fits = exact?.every((value, i) => value === reduced[i]) ?? false;
        if (exact) assert.deepEqual(valuesOf(modular), reduced);
        if (fits) assert.deepEqual(valuesOf(call(a, b, {})), exact);
        else assertOverflows(() => call(a, b, {}));
        seen.add(fits);
      });
      assert.equal(seen.size, 2, 'both outcomes must occur');
    });
  }

  it('in every op that has the option', () => {
    const hasOption = (op) => nd.opInfo(op).attributes.some(({ name }) => name === 'overflow');
    const tested = new Set(Object.keys(CASES).map((name) => name.toLowerCase()));
    const others = nd.ops().filter((op) => hasOption(op) && !tested.has(op.replaceAll('_', '')));
    // These are other spellings of the ops above.
    assert.deepEqual(others.sort(), [
      'absolute',
      'bitwise_left_shift',
      'linalg_cross',
      'linalg_matmul',
      'linalg_outer',
      'linalg_tensordot',
      'linalg_trace',
      'linalg_vecdot',
      'mod',
      'power',
    ]);
  });

  it('wherever it stands in a long array', () => {
    for (const dtype of INTEGER_DTYPES) {
      const top = nd.bitwiseNot(
        nd.leftShift(
          of(dtype, dtype.startsWith('u') ? 0 : 1),
          Number(/\d+/.exec(dtype)[0]) - 1,
          WRAP,
        ),
      );
      for (const place of [0, 17, 64, 40_000, 70_002]) {
        nd.scope(() => {
          const x = nd.ones([70_003], dtype);
          x.slice(`${place}:${place + 1}`).assign(top);
          assert.ok(nd.arrayEqual(x.subtract(1).add(1).multiply(1), x));
          for (const call of [
            () => x.add(1),
            () => x.add(x),
            () => x.multiply(2),
            () => x.square(),
          ]) {
            assertOverflows(call);
          }
        });
      }
    }
  });

  it('when huge products cancel', () => {
    const [huge, root] = [2n ** 62n, 2n ** 32n];
    assertOverflows(() => nd.dot([huge, root, huge], [huge, root, -huge]));
    assertArray(nd.dot([huge, 1n, 0n], [0n, 5n, huge]), 5n);
    assertArray(nd.dot(of('int32', 2 ** 30, 2 ** 30), of('int32', 2 ** 30, -(2 ** 30))), 0);
    assertArray(nd.arange(400, -1, -1, 'int32').prod(), 0n);
    const sixthRoot = of('int32', [1, -1], [1, 0]);
    assert.ok(nd.arrayEqual(nd.linalg.matrixPower(sixthRoot, 600), nd.eye(2)));
  });

  it('for floats that a dtype option converts', () => {
    for (const value of [300, -1, NaN]) assertOverflows(() => nd.sum([value], { dtype: 'uint8' }));
    assertArray(nd.cumsum([254.9, 1.9], { dtype: 'uint8' }), [254, 255]);
  });
});

describe('overflow', () => {
  it('refuses what JavaScript users meet', () => {
    const sound = of('int16', 20_000);
    assertArray(sound.multiply(1.9), [38_000]);
    assertFails(() => sound.multiply(2), 'overflow', /^multiply: a result does not fit in int16/);
    assertOverflows(() => of('uint8', 200, 3).subtract(128));
    assertOverflows(() => nd.countNonzero(nd.ones([50_000])).square());
    assertOverflows(() => nd.add(2n ** 62n, 2n ** 62n));
    const ranks = nd.arange(100_000).argsort();
    assertOverflows(() => ranks.subtract(ranks.flip()).square());
    assertFails(() => sound.floorDivide(0), 'overflow', /division by zero/);
    assertFails(() => sound.add(1, { overflow: 'clip' }), 'argument', /'raise'\|'wrap'/);
  });

  it('leaves out as it was', () => {
    const x = of('int8', 1, 100, 2, 3);
    for (const call of [
      () => x.add(x, { out: x }),
      () => x.pow(2, { out: x }),
      () => nd.leftShift(x, 1, { out: x }),
      () => nd.scatter(x, [0, 1], 100, { reduce: 'add', out: x }),
      () => square(x).matmul(square(x), { out: square(x) }),
    ]) {
      assertOverflows(call);
      assertArray(x, [1, 100, 2, 3]);
    }
    assertArray(x.add(27, { out: x }), [28, 127, 29, 30]);
    assertArray(nd.scatter(x, [1, 1], [100, -127], { reduce: 'add', out: x }), [28, 100, 29, 30]);
  });

  it('names the node in a graph, optimised or not, and is saved with it', async () => {
    const built = new nd.SameDiff();
    const x = built.placeholder('x', { dtype: 'int32', shape: [5000] });
    x.abs().multiply(x, { name: 'checked' }).maximum(0, { name: 'y' });
    x.multiply(x, { name: 'modular', ...WRAP });
    built.constant('big', of('int8', 100)).add(100, { name: 'folded' });
    const feeds = { x: nd.full([5000], 2 ** 16, 'int32') };
    for (const sd of [built, await nd.SameDiff.load(await built.save())]) {
      for (const optimize of [true, false]) {
        assertFails(() => sd.output(feeds, ['y'], { optimize }), 'overflow', /node 'checked'/);
        assertFails(() => sd.output({}, ['folded'], { optimize }), 'overflow', /node 'folded'/);
        assert.equal(sd.output(feeds, ['modular'], { optimize }).modular.any(), false);
      }
    }
  });

  it('wraps in an imported model, also once it is saved', async () => {
    const imported = await nd.importOnnx(
      onnxModel({
        input: [input('x', 'int8', [2])],
        node: [node('Add', ['x', 'x'], ['y']), node('CumSum', ['x', 'axis'], ['z'])],
        initializer: [tensor('axis', 'int32', [], { ints: [0] })],
        output: ['y', 'z'],
      }),
    );
    for (const sd of [imported, await nd.SameDiff.load(await imported.save())]) {
      const { y, z } = sd.output({ x: [100, 100] });
      assertArray(y, [-56, -56]);
      assertArray(z, [100, -56]);
      assertOverflows(() =>
        sd
          .get('y')
          .multiply(3)
          .value({ x: [100, 100] }),
      );
    }
  });
});

describe('sums of bool', () => {
  it('are int32, like other counts', () => {
    const mask = nd.eye(2).greater(0);
    assert.equal(mask.logicalAnd(false).sum().item(), 0);
    assertArray(mask.cumsum(), [1, 1, 1, 2], 'int32');
    for (const y of [mask.sum(), nd.nansum(mask), mask.trace(), nd.linalg.trace(mask)]) {
      assertArray(y, 2, 'int32');
    }
  });
});
