// Calls as NumPy and JavaScript habits write them: each works, or says what to write instead.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertArray, assertFails, assertRejects, assertSameArray } from '../support/assertions.js';
import * as nd from '../support/nd.js';

const cube = nd.keep(nd.arange(24).reshape([2, 3, 4]));

describe('these work', () => {
  it('meshgrid of separate vectors', () => {
    const [x, y] = [[1, 2], nd.array([3, 4, 5])];
    for (const options of [undefined, { indexing: 'ij' }]) {
      const listed = nd.meshgrid([x, y], options);
      assert.equal(JSON.stringify(nd.meshgrid(x, y, options)), JSON.stringify(listed));
    }
    assertArray(nd.meshgrid(y)[0], [3, 4, 5]);
  });

  it('slice by values of a graph', () => {
    const sd = new nd.SameDiff();
    const i = sd.placeholder('i', { dtype: 'int32', shape: [] });
    for (const index of [
      [i],
      [0, i],
      [i, '::-1', i],
      [null, '1:, 0', i],
      ['...', i, null, i],
      [i, '...', i, '1:'],
    ]) {
      const expected = cube.slice(...index.map((item) => (item === i ? -1 : item)));
      for (const x of [cube, nd.identity(cube, { graph: sd })]) {
        const y = x.slice(...index);
        assert.deepEqual(y.shape, expected.shape);
        assertSameArray(y.value({ i: -1 }), expected);
      }
    }
    const row = sd.variable('w', [1, 2]).slice(i, { name: 'row' });
    assertArray(sd.gradients({ i: 1 }, 'row').w, [0, 1]);
    assertFails(() => cube.slice(row.greater(0)), 'argument', /booleanMask/);
    const summary = sd.summary();
    assertFails(() => cube.slice(i, i, i, i), 'shape', /at most 3 indices/);
    assert.equal(sd.summary(), summary);
    const byFraction = cube.slice(row.divide(4));
    assertFails(() => byFraction.value({ i: 1 }), 'dtype', /0\.5/);
  });

  it('bitwise ops of plain numbers', () => {
    const ops = [nd.bitwiseAnd, nd.bitwiseOr, nd.bitwiseXor, nd.leftShift, nd.rightShift];
    ops.forEach((op, i) => assertArray(op(13, 3), [1n, 15n, 14n, 104n, 1n][i], 'int64'));
    assertArray(nd.bitwiseNot(5), -6n);
    assert.equal(nd.bitwiseAnd(5, 3, { graph: new nd.SameDiff() }).dtype, 'int64');
    assertFails(() => nd.bitwiseAnd(5.5, 3), 'dtype', /5\.5/);
  });

  it('JSON of 64-bit integers', () => {
    assert.equal(JSON.stringify({ x: nd.array([[1n, -2n]]) }), '{"x":[[1,-2]]}');
    assert.equal(JSON.stringify(nd.array([1n, 2n ** 53n + 1n])), '["1","9007199254740993"]');
    assert.equal(JSON.stringify(nd.array(7, { dtype: 'uint64' })), '7');
  });

  it('einsum with any white space', () => {
    assertSameArray(nd.einsum('\n\ti j k\r\n->\tk ', cube), cube.sum([0, 1]));
  });
});

describe('these are refused, with advice', () => {
  it('a null axis, where the default is one axis', () => {
    for (const op of [nd.sort, nd.argsort, nd.nn.softmax, nd.nn.logSoftmax, nd.diff]) {
      assertFails(() => op(cube, { axis: null }), 'argument', /axis cannot be null.*ravel/);
    }
    assertFails(() => nd.concat([cube, cube], null), 'argument', /axis cannot be null/);
    assertArray(cube.sum(null), 276);
  });

  it('options where there are none', async () => {
    const sd = new nd.SameDiff();
    const [options, unknown] = [{ where: true }, /unknown option 'where'; there are no options/];
    for (const x of [nd.zeros([1]), sd.variable('w', [0])]) {
      assertFails(() => x.assign([1], options), 'argument', unknown);
    }
    assertFails(() => nd.updaters.sgd().update(nd.ones([]), 1, options), 'argument', unknown);
    assertFails(() => sd.get('w').value({}, options), 'argument', /unknown option/);
    const [file] = await Promise.all([[1]].map(nd.saveNpy));
    await assertRejects(nd.saveNpy([1], options), 'argument', unknown);
    await assertRejects(nd.loadNpy(file, options), 'argument', unknown);
    await assertRejects(sd.save(options), 'argument', /unknown option 'where'/);
    await assertRejects(nd.SameDiff.load(await sd.save(), options), 'argument', /unknown option/);
  });

  it('operators on a value of a graph', () => {
    const x = new nd.SameDiff().placeholder('x');
    for (const use of [() => x > 0, () => x + 1, () => Math.abs(x)]) {
      assertFails(use, 'argument', /'x' is a value of a graph.*greater/);
    }
    assert.match(`${x}`, /^SDVariable\('x'/);
  });

  it('fractions and masks as indices', () => {
    assertFails(() => cube.take(nd.array([0, 0.5])), 'dtype', /0\.5/);
    assertFails(() => cube.take(cube.greater(1)), 'dtype', /booleanMask/);
    for (const index of [cube.greater(1), [0, 1]]) {
      assertFails(() => cube.slice(index), 'argument', /booleanMask .* take/);
    }
  });

  it("other libraries' names of dtypes", () => {
    for (const [name, meant] of Object.entries({
      float: 'float32',
      double: 'float64',
      int: 'int32',
    })) {
      assertFails(() => nd.zeros([1], name), 'dtype', RegExp(`did you mean '${meant}'`));
    }
  });
});
