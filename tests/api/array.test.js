import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { describe, it } from 'node:test';
import { inspect } from 'node:util';
import { runInNewContext } from 'node:vm';
import {
  ALL_DTYPES,
  assertArray,
  assertFails,
  assertSameArray,
  assertType,
  numbersOf,
} from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { forSeeds } from '../support/random-arrays.js';
import { parseLines } from '../support/shared-cases.js';

describe('array', () => {
  it('takes its dtype from the values', () => {
    assertArray(nd.array([[4], [NaN]]), [[4], [NaN]], 'float64');
    assertArray(nd.array([2n ** 53n + 1n, 1]), [2n ** 53n + 1n, 1n], 'int64');
    assertArray(nd.array(2n ** 64n - 1n, { dtype: 'uint64' }), 2n ** 64n - 1n, 'uint64');
    assertArray(nd.array([true, false]), [true, false], 'bool');
    assertArray(nd.array([Int8Array.of(1), Int8Array.of(2)]), [[1], [2]], 'int8');
    assertArray(nd.array(Uint8ClampedArray.of(9)), [9], 'uint8');
    assertArray(nd.array(runInNewContext('Float32Array.of(1, 2, 3).subarray(1)')), [2, 3]);
    assertType(nd.array([[], []]), 'float64', [2, 0]);
  });

  it('stacks a list that holds arrays', () => {
    const x = nd.array([1, 2], { dtype: 'int8' });
    assert.deepEqual(numbersOf(nd.array([[x], [x]])), [1, 2, 1, 2]);
    assertArray(nd.sum([x, [10, 20]], 0), [11, 22], 'float64');
    assertArray(nd.array([...x]), [1, 2], 'int8');
  });

  it('converts to a dtype and regroups to a shape', () => {
    const shape = nd.array([-1, 1], { dtype: 'int32' });
    assertArray(nd.array(Float32Array.of(1.5, -2.5), { dtype: 'int16', shape }), [[1], [-2]]);
    assertArray(nd.array([0.1, 65520], { dtype: 'float16' }), [0.0999755859375, Infinity]);
    assertArray(nd.array([0.1], { dtype: 'bfloat16' }), [0.10009765625]);
    assertArray(nd.array([0, -3, NaN], { dtype: 'bool' }), [false, true, true]);
    assertArray(nd.array(nd.array([1, 2]), { dtype: 'uint8', shape: [1, 2] }), [[1, 2]], 'uint8');
  });

  it('refuses a value that its integer dtype cannot hold, whatever holds that value', () => {
    const forms = [(data) => data, (data) => nd.array(data), (data) => [nd.array(data)]];
    for (const form of forms) {
      const bytes = (data) => () => nd.array(form(data), { dtype: 'uint8' });
      assertFails(bytes(Int32Array.of(1, 300)), 'dtype', /^array: 300 is out of range for uint8/);
      assertFails(bytes(BigInt64Array.of(-1n, 1n)), 'dtype', /-1n? is out of range/);
      assertFails(bytes(Float32Array.of(1, NaN)), 'dtype', /NaN is out of range/);
      assert.deepEqual(numbersOf(bytes(Float32Array.of(-0.5, 255.5))()), [0, 255]);
      assert.equal(bytes(new Int32Array(0))().size, 0);
    }
  });

  it('names what is wrong with its input', () => {
    assertFails(() => nd.array([[1, 2], [3]]), 'shape', /^array: expected a list of 2 at \[1\]/);
    assertFails(() => nd.array([1, [2]]), 'shape', /at \[1\], got a list/);
    assertFails(() => nd.array([[1, '2']]), 'argument', /at \[0\]\[1\], got '2'/);
    assertFails(() => nd.array([1, null]), 'argument', /got null/);
    assertFails(() => nd.array([256], { dtype: 'uint8' }), 'dtype', /256 is out of range/);
    assertFails(() => nd.array([NaN], { dtype: 'int64' }), 'dtype', /NaN is out of range/);
    assertFails(() => nd.array([2n ** 63n]), 'dtype', /out of range for int64/);
    assertFails(() => nd.array([1n, 0.5]), 'dtype', /mixes bigints and fractions/);
    assertFails(() => nd.array([1], { dtype: 'flaot32' }), 'dtype', /did you mean 'float32'/);
    assertFails(() => nd.array([1], { shap: [1] }), 'argument', /did you mean 'shape'/);
    assertFails(() => nd.array([1, 2, 3], { shape: [2, -1] }), 'shape', /3 elements do not fill/);
    assertFails(() => nd.array(Array(1e5).fill(Array(1e5).fill(0))), 'limit', /TypedArray/);
    assertFails(() => new nd.NDArray(8), 'argument', /nd\.array/);
  });

  it('has up to 32 axes', () => {
    const cycle = [];
    cycle.push(cycle);
    assert.equal(nd.array(nd.ones(Array(32).fill(1)).toArray()).ndim, 32);
    assertFails(() => nd.zeros(Array(33).fill(1)), 'limit', /32/);
    assertFails(() => nd.array(cycle), 'limit', /32/);
  });
});

describe('reading an array', () => {
  it('gives the same elements every way, for any dtype and layout', () => {
    forSeeds(200, (chance) => {
      const x = chance.array(chance.shape(), chance.pick(ALL_DTYPES));
      const view = chance.view(x);
      const { dtype, shape } = x;
      assertSameArray(view, x);
      assertSameArray(nd.fromBytes(view.bytes(), { dtype, shape }), x);
      assertSameArray(nd.array(view.toArray(), { dtype, shape }), x);
      assert.equal(view.size, x.data().length);
    });
  });

  it('copies, or fills the TypedArray given', () => {
    const x = nd.array([1, 2], { dtype: 'float16' });
    const into = new Float32Array(2);
    x.data()[0] = 9;
    assert.equal(x.data(into), into);
    assert.deepEqual([...into], [1, 2]);
    assertFails(() => x.data(new Float64Array(2)), 'dtype', /Float32Array.*Float64Array/);
    assertFails(() => x.data(new Float32Array(3)), 'shape', /2 elements, got 3/);
  });

  it('reads bytes at any alignment', () => {
    const bytes = Uint8Array.of(0, 1, 2, 3, 4).subarray(1);
    assertArray(nd.fromBytes(bytes, { dtype: 'uint16' }), [0x201, 0x403]);
    assertArray(nd.fromBytes(bytes, { dtype: 'bool' }).astype('int8'), [1, 1, 1, 1]);
    assertFails(() => nd.fromBytes(bytes, { dtype: 'float64' }), 'shape', /4 bytes/);
  });

  it('gives its only element', () => {
    assert.equal(nd.array([[true]]).item(), true);
    assert.ok(nd.array(10) > nd.array(9));
    assertFails(() => nd.zeros([2]).item(), 'shape', /one element.*\[2\]/);
  });
});

describe('withData', () => {
  it('reads and writes in place, through views too', () => {
    const x = nd.zeros([2, 2], 'int32');
    x.withData((view) => view.set([1, 2, 3, 4]));
    x.T.withData((view) => (view[1] = 30));
    assert.deepEqual(numbersOf(x), [1, 2, 30, 4]);
  });

  it('keeps other writes made meanwhile, and refuses those to a broadcast view', () => {
    const x = nd.ones([2, 2]);
    x.T.withData((view) => ((view[1] = 5), x.assign(0)));
    assert.deepEqual(numbersOf(x), [0, 0, 5, 0]);
    const wide = x.broadcastTo([1, 2, 2]);
    assert.equal(
      wide.withData((view) => view[2]),
      5,
    );
    assertFails(() => wide.withData((view) => view.fill(9)), 'argument', /^withData: .*read-only/);
    assert.deepEqual(numbersOf(x), [0, 0, 5, 0]);
  });

  it('keeps the view valid when an op inside it would grow the memory', () => {
    const x = nd.zeros([1]);
    x.withData((view) => {
      nd.zeros([nd.memory().heapBytes], 'uint8').dispose();
      view[0] = 5;
    });
    assertArray(x, [5]);
  });
});

describe('views', () => {
  const grid = () => nd.array([...Array(12).keys()], { shape: [3, 4] });

  it('slice as NumPy does', () => {
    assert.deepEqual(numbersOf(grid().slice('1:', '::-2')), [7, 5, 11, 9]);
    assertArray(grid().slice('...', -1, null), [[3], [7], [11]]);
    assertArray(grid().slice(' -1 ,\t1 : 3\r\n'), [9, 10]);
    assertType(grid().slice('5:2'), 'float64', [0, 4]);
    assertFails(() => grid().slice(3), 'argument', /index 3 is out of range/);
    assertFails(() => grid().slice('::0'), 'argument', /step/);
    assertFails(() => grid().slice('1-2'), 'argument', /got '1-2'/);
    assertFails(() => grid().slice(''), 'argument', /got ''/);
    assertFails(() => grid().slice(0.5), 'argument', /got 0.5/);
    assertFails(() => grid().slice(0, 0, 0), 'shape', /at most 2 indices/);
  });

  it('share memory, and outlive their source', () => {
    const x = grid();
    const column = x.reshape([4, -1]).T.slice(0);
    x.slice(0).assign(-1);
    x.dispose();
    assertArray(column, [-1, -1, 6, 9]);
  });

  it('are read-only once broadcast', () => {
    assertFails(() => nd.array(1).broadcastTo([2]).assign(0), 'argument', /read-only/);
  });

  it('are never narrowed into silently', () => {
    assertFails(() => nd.zeros([1], 'int32').assign(0.5), 'dtype', /0\.5/);
    assertFails(() => nd.zeros([1], 'uint8').assign(256), 'dtype', /256/);
    assertArray(nd.zeros([2], 'int32').assign([1, 2]), [1, 2]);
    assertFails(() => nd.zeros([2], 'int32').assign([1, 2.5]), 'dtype', /2\.5/);
  });
});

describe('printing', () => {
  it('matches NumPy', () => {
    const recordings = readFileSync(new URL('../fixtures/printing.jsonl', import.meta.url), 'utf8');
    for (const { dtype, shape, data, text } of parseLines(recordings)) {
      assert.equal(`${nd.fromBytes(Buffer.from(data, 'base64'), { dtype, shape })}`, text);
    }
  });

  it('shows the dtype in consoles, and only the edges of a huge view', () => {
    assert.equal(inspect(nd.ones([2, 1], 'int8')), 'NDArray([[1],\n         [1]], dtype=int8)');
    assert.equal(String(nd.array(1).broadcastTo([1e9])), '[1. 1. 1. ... 1. 1. 1.]');
  });
});
