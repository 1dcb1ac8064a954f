// What JavaScript lets a caller pass, and the limits on it.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { zipSync } from 'fflate';
import { assertArray, assertFails, assertRejects } from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { runFresh } from '../support/subprocess.js';

const nested = (depth, wrap, leaf) => Array.from({ length: depth }).reduce(wrap, leaf);

describe('lists', () => {
  it('name a hole', () => {
    const holed = Object.assign([], { 0: 1, 2: 3 });
    assertFails(() => nd.array(holed), 'argument', /at \[1\], got undefined/);
    assertFails(() => nd.zeros(holed), 'argument', /shape, got undefined/);
    assertFails(() => nd.stack(holed), 'argument', /\[1\].*got undefined/);
  });

  it('are refused at once if too long to copy', () => {
    const long = new Array(2 ** 32 - 1);
    const sd = new nd.SameDiff();
    for (const use of [nd.array, nd.concat, nd.zeros, nd.grad(nd.sum), (x) => sd.output({}, x)]) {
      assertFails(() => use(long), 'limit', /at most 67108864 items/);
    }
    assertFails(() => nd.broadcastTo(0, [2 ** 24, 1, 1]).toArray(), 'limit', /use data\(\)/);
    assertFails(() => nd.ones([1]).slice(':'.repeat(2 ** 21)), 'limit', /too long/);
  });

  it('never overflow the stack, however deep', () => {
    for (const leaf of [1, nd.array(1)]) {
      const deep = nested(1e5, (item) => [item], leaf);
      for (const use of [nd.array, nd.exp, nd.stack, nd.grad(nd.sum)]) {
        assertFails(() => use(deep), 'limit', /deep/);
      }
    }
    const chain = (leaf) => nested(1e5, (next) => ({ next }), leaf);
    assertFails(() => nd.grad(nd.sum)(chain(1)), 'limit', /100 deep/);
    let link = nd.scope(() => chain(nd.array(4)));
    while (link.next) link = link.next;
    assertArray(link, 4);
  });
});

describe('sizes', () => {
  it('are whole, and their product cannot overflow', () => {
    const sd = new nd.SameDiff();
    for (const make of [
      (shape) => nd.zeros(shape),
      (shape) => nd.ones([2]).reshape(shape),
      (shape) => nd.array([1, 2], { shape }),
      (shape) => nd.random.uniform(shape),
      (shape) => sd.placeholder('x', { shape }),
    ]) {
      for (const size of [NaN, 1.5, Infinity, -2, '2']) {
        assert.throws(() => make([size]), { name: 'NdError', message: new RegExp(size) });
      }
    }
    for (const shape of [
      [2 ** 32],
      [2 ** 16, 2 ** 16],
      [2 ** 32, 2 ** 32],
      [0, 2 ** 40, 2 ** 40],
    ]) {
      assertFails(() => nd.zeros(shape, 'uint8'), 'limit', /too large/);
    }
    assertFails(() => nd.zeros([2 ** 29 + 1]), 'out_of_memory', /4294967304 bytes/);
  });
});

describe('buffers', () => {
  const placed = (Buffer, bytes) => {
    const view = new Uint8Array(new Buffer(bytes.length + 5), 3, bytes.length);
    view.set(bytes);
    return view;
  };

  it('are read from their offset, shared or not', async () => {
    const sd = new nd.SameDiff();
    sd.constant('c', [1, 2]);
    const [npy, npz, saved] = [
      await nd.saveNpy([1, 2]),
      await nd.saveNpz({ c: [1, 2] }),
      await sd.save(),
    ];
    for (const kind of [ArrayBuffer, SharedArrayBuffer]) {
      const { buffer } = placed(kind, [1, 2]);
      assertArray(nd.array(Buffer.from(buffer, 3, 2)), [1, 2], 'uint8');
      assertArray(nd.fromBytes(new DataView(buffer, 3, 2), { dtype: 'uint16' }), [0x201]);
      nd.array(Uint8Array.of(8, 9)).data(new Uint8ClampedArray(buffer, 4, 2));
      assert.deepEqual([...new Uint8Array(buffer, 3)], [1, 8, 9, 0]);
      assertArray(await nd.loadNpy(placed(kind, npy)), [1, 2]);
      assertArray((await nd.loadNpz(placed(kind, npz))).c, [1, 2]);
      assertArray((await nd.SameDiff.load(placed(kind, saved))).get('c').value(), [1, 2]);
    }
  });

  it('never pass for empty once detached', async () => {
    const gone = Int32Array.of(1, 2);
    structuredClone(gone, { transfer: [gone.buffer] });
    for (const use of [
      () => nd.array(gone),
      () => nd.array([gone]),
      () => nd.array(1, { shape: gone }),
      () => nd.zeros(gone),
      () => nd.sum(gone),
      () => nd.fromBytes(gone.buffer, { dtype: 'int32' }),
      () => nd.zeros([2], 'int32').data(gone),
      () => nd.random.uniform([1], { seeds: gone }),
    ]) {
      assertFails(use, 'argument', /detached/);
    }
    await assertRejects(nd.importOnnx(gone.buffer), 'argument', /detached/);
  });
});

describe('names', () => {
  it('may be those of inherited properties, or in any script', () => {
    const sd = new nd.SameDiff();
    for (const name of ['__proto__', 'constructor', 'وزن', '🙂', 'a\0b', 'x'.repeat(1e6)]) {
      const x = sd.placeholder(name);
      assert.equal(x.name, name);
      assertArray(x.value({ [name]: 2 }), 2);
      const gradients = sd.gradients({ [name]: 2 }, x.multiply(3), [name]);
      assert.deepEqual(Object.keys(gradients), [name]);
      assertArray(gradients[name], 3);
    }
    assertFails(() => sd.get('toString'), 'argument', /no value named 'toString'/);
    assertFails(() => nd.exec('__proto__'), 'unsupported', /no op named/);
    assertFails(() => nd.sum(1, { ['__proto__']: 1 }), 'argument', /unknown option/);
    assertFails(() => sd.placeholder('half \ud83d'), 'argument', /surrogate/);
  });
});

describe('zip entries', () => {
  it('are not unpacked beyond maxMemory', () => {
    const output = runFresh(`
      import { zipSync } from 'fflate';
      await nd.init({ maxMemory: 2 ** 22 });
      const big = new Uint8Array(3e6);
      const file = zipSync({ 'a.npy': big, 'b.npy': big, 'c.npy': await nd.saveNpy(1) });
      await assert.rejects(nd.loadNpz(file), { code: 'limit', message: /'b.npy'.*maxMemory/ });
      console.log(String((await nd.loadNpz(file, { names: ['c'] })).c));`);
    assert.equal(output, '1.0');
  });

  it('cannot share their bytes', async () => {
    const file = Buffer.from(
      zipSync({ a: new Uint8Array(999), b: new Uint8Array(1) }, { level: 0 }),
    );
    const [first, second] = [file.indexOf('PK\x01\x02'), file.lastIndexOf('PK\x01\x02')];
    file.copy(file, second, first, first + 46); // all of a record but its name
    await assertRejects(nd.loadNpz(file), 'format', /overlap/);
  });
});

describe('the package', () => {
  it('installs no global handlers', () => {
    const output = runFresh(`
      const state = () => String([Reflect.ownKeys(globalThis).map(String), process.eventNames().map((name) => [String(name), process.listenerCount(name)])]);
      const before = state();
      const copy = await import('./dist/index.js?again');
      await copy.init();
      assert.throws(() => copy.zeros([-1]));
      console.log(state() === before);`);
    assert.equal(output, 'true');
  });
});
