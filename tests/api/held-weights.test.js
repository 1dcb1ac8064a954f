// A graph holds its large weights once: packed where they lie, or narrow.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertClose, assertSameArray, numbersOf } from '../support/assertions.js';
import { dynamicModel } from '../support/narrow-models.js';
import * as nd from '../support/nd.js';
import { input, node, onnxModel, tensor } from '../support/onnx-model.js';

const rng = new nd.Generator(16);
const normal = (...shape) => nd.random.normal(shape, 0, 1, { rng });
const integers = (shape, low, high) => nd.random.integers(shape, low, high, { rng });

/** Checks an optimised run against a plain one, and gives the bytes that the graph keeps for it. */
function keptBy(sd, feeds, fetches) {
  const before = nd.NDArray.allocatedBytes();
  nd.scope(() => {
    const results = sd.output(feeds, fetches);
    for (const [name, plain] of Object.entries(sd.output(feeds, fetches, { optimize: false }))) {
      assert.deepEqual([results[name].dtype, results[name].shape], [plain.dtype, plain.shape]);
      const atol = 1e-5 * nd.abs(plain).max().item();
      assertClose(results[name], numbersOf(plain), { atol });
      assertSameArray(sd.output(feeds, fetches)[name], results[name]);
    }
  });
  return nd.NDArray.allocatedBytes() - before;
}

function layer(k, n) {
  const sd = new nd.SameDiff();
  const w = normal(k, n);
  const x = sd.placeholder('x', { dtype: 'float32' });
  nd.add(x.matmul(sd.constant('w', w)), sd.constant('b', normal(n)), { name: 'y' });
  return { sd, w };
}

describe('a large float32 constant', () => {
  it('is multiplied by any number of rows without a copy', () => {
    for (const [k, n] of [
      [256, 256],
      [1030, 72],
      [300, 261],
      [515, 135],
      [17, 4111],
    ]) {
      const { sd, w } = layer(k, n);
      for (const shape of [[k], [2, k], [3, k], [2, 2, k], [5, k], [3, 7, k]]) {
        assert.ok(keptBy(sd, { x: normal(...shape) }, 'y') < k * n, `${shape} by ${n}`);
      }
      keptBy(sd, { x: normal(k, 3).T }, 'y');
      assertSameArray(sd.get('w').value(), w);
    }
  });

  it('keeps its values for saving, gradients, compiled functions and training', async () => {
    const { sd, w } = layer(300, 261);
    const x = normal(6, 300);
    const run = () => sd.output({ x }, 'y').y;
    const y = run();
    assertSameArray((await nd.SameDiff.load(await sd.save())).get('w').value(), w);
    assertSameArray(run(), y);
    const sums = nd.broadcastTo(w.sum(1), [6, 300]);
    assertClose(sd.gradients({ x }, 'y', 'x').x, numbersOf(sums), { atol: 1e-4 });
    run();
    assertClose(nd.jit((x) => sd.output({ x }, 'y').y)(x), numbersOf(y), { atol: 1e-4 });
    run();
    assertSameArray((await sd.outputAsync({ x }, 'y')).y, y);
    sd.makeTrainable(['w']);
    assertSameArray(sd.get('w').value(), w);
    sd.get('w').assign(w.multiply(2));
    keptBy(sd, { x }, 'y');
    assertSameArray(sd.get('w').value(), w.multiply(2));
  });

  it('serves a run that also reads it in another way, before or after', () => {
    const readers = [
      (w) => w.take([3, 1], 0),
      (w) => w.matmul(w),
      (w, x) => x.matmul(w.T),
      (w, x) => x.reshape([-1, 128]).matmul(w.reshape([128, 512])),
      (w, x) => w.multiply(x.sum()),
    ];
    for (const read of readers) {
      for (const isFirst of [true, false]) {
        const sd = new nd.SameDiff();
        const x = sd.placeholder('x', { dtype: 'float32', shape: [null, 256] });
        const w = sd.constant('w', normal(256, 256));
        const steps = [() => read(w, x).add(x.sum()), () => x.matmul(w)];
        const fetches = (isFirst ? steps : steps.toReversed()).map((step) => step());
        for (const rows of [1, 9]) keptBy(sd, { x: normal(rows, 256) }, fetches);
      }
    }
  });
});

describe('a large constant of bytes', () => {
  const modelOf = (levels) =>
    nd.importOnnx(dynamicModel({ levels, scales: nd.ones([], 'float32') }));
  const bytes = (shape, dtype) => integers(shape, 0, 256).astype(dtype);

  it('is multiplied exactly without a copy, and keeps its values', async () => {
    for (const [shape, dtype] of [
      [[512, 512], 'int8'],
      [[1283, 213], 'uint8'],
      [[65, 4103], 'int8'],
      [[40001, 7], 'int8'],
    ]) {
      const levels = bytes(shape, dtype);
      const sd = await modelOf(levels);
      for (const rows of [1, 2, 3, 5, 14]) {
        // With both ends of the range, each element is its own level.
        const x = nd.concat(
          [nd.tile(nd.array([[0, 255]]), [rows, 1]), integers([rows, shape[0] - 2], 0, 256)],
          1,
        );
        const feeds = { x: x.astype('float32') };
        assert.ok(keptBy(sd, feeds, 'y') < levels.size / 4, `${shape}`);
        const exact = x.astype('float64').matmul(levels.astype('float64')).astype('float32');
        assertSameArray(sd.output(feeds).y, exact);
      }
      assertSameArray((await nd.SameDiff.load(await sd.save())).get('levels').value(), levels);
    }
  });

  it('serves a run that also fetches it', async () => {
    const levels = bytes([600, 501], 'int8');
    const sd = await modelOf(levels);
    const x = normal(1, 600);
    const { y } = sd.output({ x });
    const both = sd.output({ x }, ['y', 'levels']);
    assertSameArray(sd.output({ x }).y, y);
    assertSameArray(both.y, y);
    assertSameArray(both.levels, levels);
  });
});

it('notices an infinity that is assigned to float16 weights', () => {
  const sd = new nd.SameDiff();
  const w = sd.variable('w', nd.ones([256, 512], 'float16'));
  nd.matmul(sd.placeholder('x', { dtype: 'float32' }), w, { name: 'y' });
  const run = () => sd.output({ x: nd.full([1, 256], 0.5, 'float32') }).y;
  assertSameArray(run(), nd.full([1, 512], 128, 'float32'));
  w.assign(nd.full([256, 512], Infinity, 'float16'));
  assertSameArray(run(), nd.full([1, 512], Infinity, 'float32'));
});

describe('a graph with large float16 constants', () => {
  const half = (...shape) => normal(...shape).astype('float16');
  const [w, b, x] = [half(128, 128), half(128).multiply(100), half(3, 128)];
  function graphOf(finish) {
    const sd = new nd.SameDiff();
    const shift = sd.constant('b', b);
    const product = sd.placeholder('x', { dtype: 'float16' }).matmul(sd.constant('w', w));
    const sum = nd.add(product, shift, { name: 'sum' });
    nd.identity(finish(sum, shift, sd), { name: 'y' });
    return sd;
  }

  it('does not round between arithmetic ops, only at their end', () => {
    const sd = graphOf((sum, shift) => sum.subtract(shift).reshape([-1]));
    const { y } = sd.output({ x }, 'y');
    const exact = numbersOf(x.astype('float64').matmul(w.astype('float64')));
    assert.equal(y.dtype, 'float16');
    assertClose(y, exact, { rtol: 2 ** -11, atol: 1e-4 });
  });

  it('gives float16 to fetches, and to ops of other kinds', () => {
    const readers = [
      (sum) => nd.floor(sum),
      (sum) => sum.reshape([-1]).astype('int32'),
      (sum, shift) => nd.concat([sum, shift.reshape([1, -1])]),
      (sum) => nd.equal(sum, nd.round(sum)),
    ];
    for (const read of readers) {
      const { sum, y } = graphOf(read).output({ x }, ['sum', 'y']);
      assert.equal(sum.dtype, 'float16');
      assertSameArray(y, read(sum, b));
      assertSameArray(graphOf(read).output({ x }, 'y').y, y);
    }
  });
});

it('loses no weights, wherever an allocation fails', () => {
  const { sd, w } = layer(300, 261);
  const x = normal(2, 300);
  const steps = () => {
    const copy = nd.quantize(sd, { bits: 8 });
    try {
      return [
        sd.output({ x }).y,
        sd.get('w').value(),
        ...Object.values(copy.output({ x }, ['y', 'w'])),
      ];
    } finally {
      copy.dispose();
    }
  };
  const expected = steps();
  for (let spared = 0, hasFailed = true; hasFailed; spared++) {
    nd.scope(() => {
      let results = [];
      nd.NDArray.failAllocations(spared, 1);
      try {
        results = steps();
      } catch (error) {
        assert.equal(error.code, 'out_of_memory');
      }
      hasFailed = nd.NDArray.failAllocations(0, 0) === 0;
      results.forEach((y, i) => assert.ok(nd.allclose(y, expected[i], { atol: 1e-4 })));
      assert.ok(nd.arrayEqual(sd.get('w').value(), w));
    });
  }
});

describe('weights that a model widens', () => {
  const [K, N] = [200, 300];
  const raw = (name, x) => tensor(name, x.dtype, x.shape, { raw: x.bytes() });
  function levelsOf(name, dtype, shape) {
    const span = dtype.endsWith('4') ? 16 : 256;
    const low = dtype.startsWith('u') ? 0 : -span / 2;
    const levels = integers(shape, low, low + span);
    if (span === 256) return raw(name, levels.astype(dtype));
    const all = levels.data();
    const pair = (_, i) => (all[2 * i] & 15) | (all[2 * i + 1] << 4);
    return tensor(name, dtype, shape, {
      raw: Uint8Array.from({ length: Math.ceil(all.length / 2) }, pair),
    });
  }

  const USES = {
    product: { shape: [K, N], nodes: [node('MatMul', ['x', 'w'], ['y'])] },
    transposed: { shape: [N, K], nodes: [node('Gemm', ['x', 'w'], ['y'], { transB: { i: 1 } })] },
    tied: {
      shape: [N, K],
      nodes: [
        node('Gather', ['w', 'ids'], ['rows']),
        node('Add', ['rows', 'x'], ['hidden']),
        node('Transpose', ['w'], ['head']),
        node('MatMul', ['hidden', 'head'], ['y']),
      ],
    },
  };

  async function keptFor(use, widening, initializer) {
    const sd = await nd.importOnnx(
      onnxModel({
        node: [widening, ...use.nodes],
        initializer,
        input: [input('x', 'float32', ['m', K]), input('ids', 'int32', ['m'])],
        output: ['y'],
      }),
    );
    const feeds = (m) => ({ x: normal(m, K), ids: integers([m], -N, N) });
    return keptBy(sd, feeds(1)) + keptBy(sd, feeds(7));
  }

  for (const [name, use] of Object.entries(USES)) {
    const summed = use.shape.indexOf(K);
    const dequantized = (dtype, shape, attributes, hasZero) =>
      keptFor(use, node('DequantizeLinear', ['q', 's', hasZero ? 'z' : ''], ['w'], attributes), [
        levelsOf('q', dtype, use.shape),
        raw('s', normal(...shape)),
        levelsOf('z', dtype, shape),
      ]);
    const blocks = (axis, size) => [
      use.shape.with(axis, Math.ceil(use.shape[axis] / size)),
      { axis: { i: axis }, block_size: { i: size } },
    ];

    it(`stay narrow after DequantizeLinear: ${name}`, async () => {
      const scalings = [[[], {}], [[N], { axis: { i: -1 - summed } }], blocks(summed, 32)];
      for (const dtype of ['int8', 'uint8', 'int4', 'uint4']) {
        for (const [shape, attributes] of scalings) {
          for (const hasZero of [true, false]) {
            const kept = await dequantized(dtype, shape, attributes, hasZero);
            assert.ok(kept < 2 * K * N, `${kept} bytes for ${dtype} with scales of [${shape}]`);
          }
        }
      }
    });

    it(`are right with scales that no kernel takes: ${name}`, async () => {
      const scalings = [[[K], { axis: { i: summed } }], blocks(1 - summed, 32), blocks(summed, 24)];
      for (const scaling of scalings) await dequantized('int8', ...scaling, true);
    });

    it(`stay narrow after a Cast of float16: ${name}`, async () => {
      const halves = raw('h', normal(...use.shape).astype('float16'));
      const kept = await keptFor(use, node('Cast', ['h'], ['w'], { to: { i: 1 } }), [halves]);
      assert.ok(kept < (name === 'product' ? 1 : 3) * K * N, `${kept} bytes`);
    });
  }

  it('can still be fetched, fed and differentiated', () => {
    const sd = new nd.SameDiff();
    const halves = normal(K, N).astype('bfloat16');
    const w = nd.astype(sd.constant('h', halves), 'float32', { name: 'w' });
    const x = sd.placeholder('x', { dtype: 'float32', shape: [2, K] });
    nd.matmul(x, w, { name: 'y' });
    const slope = nd.grad((v) => x.matmul(v).sum())(w);
    const feeds = { x: normal(2, K) };
    keptBy(sd, feeds, ['y', slope]);
    assertSameArray(sd.output(feeds, ['y', 'w']).w, halves.astype('float32'));
    keptBy(sd, { ...feeds, w: normal(K, N) }, 'y');
    keptBy(sd, { ...feeds, h: normal(K, N).astype('bfloat16') }, 'y');
  });
});
