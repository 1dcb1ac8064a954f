// Outputs that stay in the module's memory until they are read.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { InferenceSession, Tensor } from 'nd4wasm/onnxruntime';
import * as nd from '../support/nd.js';
import { input, node, onnxModel } from '../support/onnx-model.js';

const [HEADS, SIZE] = [2, 64];
const CACHE = ['batch', HEADS, 'tokens', SIZE];

const GROWER = onnxModel({
  input: [input('past', 'float32', CACHE), input('x', 'float32', CACHE)],
  node: [node('Concat', ['past', 'x'], ['present'], { axis: { i: 2 } })],
  output: ['present'],
});
const NEGATER = onnxModel({
  input: [input('x', 'float32')],
  node: [node('Neg', ['x'], ['y'])],
  output: ['y'],
});

/** A cache whose elements tell their head and token. */
function cacheOf(tokens) {
  const heads = Array.from({ length: HEADS }, (_, head) =>
    tokens.flatMap((token) => Array(SIZE).fill(token + head / 2)),
  );
  return new Tensor('float32', heads.flat(), [1, HEADS, tokens.length, SIZE]);
}

const upTo = (count) => Array.from({ length: count }, (_, i) => i);
const grow = async (session, past, token) =>
  (await session.run({ past, x: cacheOf([token]) })).present;

/** The cache at each length up to `count`. */
async function history(session, count) {
  const caches = [cacheOf([])];
  for (const token of upTo(count)) caches.push(await grow(session, caches.at(-1), token));
  return caches;
}

function assertHolds(cache, tokens) {
  const { dims, data } = cacheOf(tokens);
  assert.deepEqual([cache.dims, cache.data], [dims, data]);
}

describe('a cache that is fed back', () => {
  it('is copied out only when it outgrows its room', async (t) => {
    const session = await InferenceSession.create(GROWER);
    const copies = t.mock.method(nd.NDArray.prototype, 'bytes');
    const caches = await history(session, 200);
    assert.ok(copies.mock.callCount() < 20, `${copies.mock.callCount()} copies`);
    assertHolds(caches.at(-1), upTo(200));
  });

  for (const released of [false, true]) {
    it(`keeps each earlier length, ${released ? 'after' : 'before'} release`, async () => {
      const session = await InferenceSession.create(GROWER);
      const caches = await history(session, 80);
      if (released) await session.release();
      caches[70].dispose();
      for (const length of upTo(81).reverse()) {
        if (length === 70) continue;
        assertHolds(caches[length], upTo(length));
        caches[length].data.fill(-1);
      }
    });
  }

  it('can go on from any earlier length, in another session too', async () => {
    const [session, other] = await Promise.all([0, 1].map(() => InferenceSession.create(GROWER)));
    const caches = await history(session, 40);
    for (const length of [40, 40, 39, 20]) {
      for (const each of [other, session]) {
        assertHolds(await grow(each, caches[length], -length), [...upTo(length), -length]);
      }
    }
    assertHolds(caches[40], upTo(40));
  });
});

describe('an output that has not been read', () => {
  const ones = (length) => new Tensor('float32', new Float32Array(length).fill(1));
  const MINUS_ONES = new Float32Array(1000).fill(-1);
  async function negated() {
    const session = await InferenceSession.create(NEGATER);
    return [(await session.run({ x: ones(1000) })).y, session];
  }

  it('acts as any tensor does', async () => {
    for (const read of [
      (y) => y.cpuData,
      (y) => y.getData(),
      (y) => y.reshape([10, 100]).data,
      (y) => structuredClone(y).cpuData,
      (y) => new Proxy(y, {}).data,
      (y) => Object.freeze(y).data,
    ]) {
      const [y] = await negated();
      assert.deepEqual(await read(y), MINUS_ONES);
      assert.equal(y.data, y.data);
      assert.equal(y.location, 'cpu');
    }
    const [y] = await negated();
    y.dispose();
    assert.throws(() => y.data, /disposed/);
  });

  it('is fed with the changes made to its sizes or elements', async () => {
    const [y, session] = await negated();
    y.dims = [10, 100];
    assert.deepEqual((await session.run({ x: y })).y.dims, [10, 100]);
    y.data[0] = 5;
    assert.deepEqual([...(await session.run({ x: y })).y.data.subarray(0, 2)], [-5, 1]);
  });

  it('takes no lasting room in the module, though it is never disposed', async () => {
    const before = nd.memory().bytes;
    const session = await InferenceSession.create(NEGATER);
    const x = ones(2 ** 18);
    let y = x;
    for (let i = 0; i < 40; i++) {
      ({ y } = await session.run({ x: i < 20 ? x : y }));
      assert.ok(nd.memory().bytes - before <= 2 * x.data.byteLength);
    }
    await session.release();
    assert.ok(nd.memory().bytes <= before);
    assert.equal(y.data[0], -1);
  });
});
