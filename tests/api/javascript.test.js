// What JavaScript's own syntax and built-ins make of the package's objects.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { inspect } from 'node:util';
import { serialize } from 'node:v8';
import { ALL_DTYPES, assertArray, assertFails } from '../support/assertions.js';
import * as nd from '../support/nd.js';

describe('a question about a whole array', () => {
  it('is answered with a boolean, and leaves no array behind', () => {
    const x = nd.array([1, 0, NaN]);
    const { arrays } = nd.memory();
    assert.deepEqual([x.any(), x.all(), nd.any(0), nd.all([1, 2])], [true, false, false, true]);
    assert.deepEqual([x.any(null), x.all({ keepdims: false })], [true, false]);
    assert.equal(nd.allclose([[1, 2]], [1, 2 + 1e-9]), true);
    assert.equal(nd.allclose([], 1), true);
    assert.deepEqual([nd.allclose(x, x), nd.allclose(x, x, { equalNan: true })], [false, true]);
    assert.equal(nd.memory().arrays, arrays);
  });

  it('gives an array with an axis, keepdims or out, through exec, and in a graph', () => {
    const x = nd.array([1, 0]);
    assertArray(x.any(0), true);
    assertArray(x.all({ keepdims: true }), [false]);
    assertArray(x.any({ out: nd.zeros([], 'bool') }), true);
    assertArray(nd.exec('all', { inputs: [x] })[0], false);
    const node = new nd.SameDiff().placeholder('x', { shape: null });
    assertArray(node.any().value({ x }), true);
    assertArray(nd.allclose(node, x).value({ x }), true);
    assertArray(nd.arrayEqual(node, x).value({ x }), true);
    assertArray(nd.arrayEqual(node, x).value({ x: [[1, 0]] }), false);
  });

  it('arrayEqual compares shapes and exact values', () => {
    assert.equal(nd.arrayEqual([1, 2], Int8Array.of(1, 2)), true);
    assert.equal(nd.arrayEqual([1, 1], 1), false);
    assert.equal(nd.arrayEqual([1, 2], [1, 2, 3]), false);
    assert.equal(nd.arrayEqual([2n ** 53n], [2n ** 53n + 1n]), false);
    assert.equal(nd.arrayEqual([NaN], [NaN]), false);
    assert.equal(nd.arrayEqual([NaN], [NaN], { equalNan: true }), true);
    assert.equal(nd.arrayEqual([], []), true);
  });
});

describe('cloning', () => {
  it('throws, and says what to store instead', () => {
    const sd = new nd.SameDiff();
    for (const [value, advice] of [
      [nd.ones([2]), /NDArray.*data\(\)/],
      [{ weights: [nd.ones([2]).T] }, /NDArray/],
      [sd, /SameDiff.*save\(\)/],
      [sd.constant('c', 1), /SDVariable/],
      [new nd.Generator(1), /Generator.*state/],
      [new nd.Generator(1).spawn(1), /Generator/],
      [new nd.Lu(nd.eye(2)), /op holds/],
    ]) {
      assert.throws(() => structuredClone(value), { name: 'DataCloneError', message: advice });
      assert.throws(() => serialize(value), advice);
    }
  });
});

describe('deep comparison', () => {
  it('sees the dtype, shape and elements of arrays', () => {
    const x = nd.array([1, 2]);
    assert.deepEqual({ x }, { x: nd.array([2, 1]).flip() });
    const others = [nd.array([1, 3]), x.reshape([1, 2]), x.astype('float32'), {}];
    for (const other of others) assert.notDeepEqual(x, other);
    assert.throws(() => assert.deepEqual(x, others[0]), /\[1\., 3\.\]/);
    assert.notDeepEqual(nd.ones([1], 'float16'), nd.ones([1], 'bfloat16'));
    const [a, b] = [x.add(1), x.add(2)];
    for (const array of [a, b]) array.dispose();
    assert.notDeepEqual(a, b);
    assert.equal(inspect({ x }), `{ x: ${inspect(x)} }`);
  });

  it('tells generators, graphs and their values apart', () => {
    assert.deepEqual(new nd.Generator(1), new nd.Generator(1));
    assert.notDeepEqual(new nd.Generator(1), new nd.Generator(2));
    const [sd, other] = [new nd.SameDiff(), new nd.SameDiff()];
    const c = sd.constant('c', 1);
    assert.deepEqual(c, sd.get('c'));
    assert.notDeepEqual(c, other.constant('c', 2));
    assert.notDeepEqual(c, c.add(1));
    assert.notDeepEqual(sd, other);
  });
});

describe('syntax that cannot work on an array', () => {
  const x = nd.keep(nd.array([1, 2, 3]));

  it('setting the shape or the dtype throws with advice, in sloppy code too', () => {
    const set = (name) => () => new Function('x', `x.${name} = 2`)(nd.zeros([2]));
    assertFails(set('shape'), 'argument', /reshape/);
    assertFails(set('dtype'), 'argument', /astype/);
    assertFails(set('length'), 'argument', /slice/);
  });

  it("setting an array's data, a variable's value or a generator's seed throws with advice", () => {
    const variable = new nd.SameDiff().variable('w', [1]);
    assertFails(() => (nd.zeros([1]).data = [2]), 'argument', /assign/);
    assertFails(() => (variable.value = [2]), 'argument', /assign/);
    assertFails(() => (new nd.Generator(1).seed = 2), 'argument', /new Generator/);
    variable.graph.dispose();
  });

  it('[index] throws with advice, in sloppy code too', () => {
    const assignSloppily = new Function('x', 'key', 'x[key] = 5');
    for (const key of [0, 1e9, -1, 0.5, '1:', '...', [0, 1], nd.array(1), x.greater(1)]) {
      assertFails(() => x[key], 'argument', /item\(i/);
      assertFails(() => assignSloppily(x, key), 'argument', /assign/);
    }
    assertFails(() => x.data[0], 'argument', /x\.data\(\)\[i\]/);
    assertFails(() => new Float32Array(3).set(x), 'argument', /x\.data\(\)/);
    const constant = new nd.SameDiff().constant('c', [1]);
    assertFails(() => constant[0], 'argument', /slice/);
    assertArray(x, [1, 2, 3]);
  });

  it('leaves other properties alone', async () => {
    const y = Object.assign(x.copy(), { label: 'y' });
    assert.deepEqual([y.label, y.missing, await y], ['y', undefined, y]);
    assert.ok(y instanceof Object);
  });

  it('length is the first size', () => {
    assert.equal(nd.zeros([4, 2]).length, 4);
    assertFails(() => nd.array(1).length, 'shape', /scalar/);
    const sd = new nd.SameDiff();
    assert.equal(sd.constant('c', x).length, 3);
    assertFails(() => sd.placeholder('p', { shape: [null] }).length, 'shape', /nd\.size/);
  });

  it('operators read one element, and otherwise name the ops', () => {
    assert.equal(x.sum() + x.max(), 9);
    for (const use of [() => x + x, () => x + 1, () => x * 2, () => x > 0, () => Math.abs(x)]) {
      assertFails(use, 'shape', /a\.add\(b\)/);
    }
    assert.equal(`${x}`, '[1. 2. 3.]');
  });
});

describe("NumPy's names", () => {
  it('identity of a number points to eye', () => {
    assertFails(() => nd.identity(3), 'argument', /eye\(n\)/);
    assertArray(nd.identity(nd.array(3)), 3);
  });

  it('include the constants and the dtypes', () => {
    assert.deepEqual([2 * nd.pi, nd.e, -nd.inf, nd.nan], [2 * Math.PI, Math.E, -Infinity, NaN]);
    assert.ok(nd.allclose(nd.digamma(1), -nd.eulerGamma, { rtol: 1e-15, atol: 0 }));
    assert.deepEqual(nd.ones([2]).slice(':', nd.newaxis).shape, [2, 1]);
    for (const dtype of ALL_DTYPES) assert.equal(nd.zeros([1], nd[dtype]).dtype, dtype);
  });
});

for (const size of [8, 2 ** 18]) {
  describe(`the view of withData, of ${size} elements`, () => {
    nd.zeros([16 * size]).dispose(); // room for the arrays that callbacks make

    it('is harmless once its callback has ended, however it ended', () => {
      const kept = [];
      const x = nd.ones([size]);
      const keep = (view) => void kept.push(view, new Uint8Array(view.buffer));
      x.withData(keep);
      x.withData(() => nd.scope(() => nd.ones([size]).withData(keep)));
      assert.throws(() => x.withData((view) => (keep(view), assert.fail('stop'))), /stop/);
      const dropped = x.copy();
      dropped.withData(keep);
      dropped.dispose();
      const others = [0, 1, 2].map(() => nd.ones([size]));
      for (const view of kept) for (let i = 0; i < view.length; i++) view[i] = 255;
      for (const y of [x, ...others]) assert.equal(y.sum().item(), size);
    });

    it('spares other arrays while an outer callback still runs', () => {
      nd.ones([size]).withData(() => {
        let stale;
        nd.scope(() => void nd.ones([size]).withData((view) => void (stale = view)));
        const other = nd.ones([size]);
        stale.fill(7);
        assert.equal(other.sum().item(), size);
      });
    });

    it('is a copy of the elements if it is returned', () => {
      const x = nd.arange(size);
      const copy = x.withData((view) => view);
      assert.deepEqual(copy, x.data());
      assert.deepEqual([...x.withData((view) => view.subarray(1, 3))], [1, 2]);
      copy.fill(9);
      assert.equal(x.slice(1).item(), 1);
    });

    it('and the ops inside its callback see what the other wrote', () => {
      const x = nd.zeros([size]);
      const tail = x.slice('1:');
      x.withData((view) => {
        view[1] = 5;
        assert.equal(tail.sum().item(), 5);
        view[2] = 6;
        tail.add(1, { out: tail });
        assert.deepEqual([...view.subarray(0, 4)], [0, 6, 7, 1]);
        tail.withData((inner) => ((inner[2] = 8), (view[0] = 9)));
        assert.equal(view[3], 8);
      });
      assertArray(x.slice(':5'), [9, 6, 7, 8, 1]);
    });
  });
}
