// Classical models and their labels. tests/fixtures/onnx has the recordings of single ops.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import {
  assertArray,
  assertClose,
  assertFails,
  assertRejects,
  numbersOf,
} from '../support/assertions.js';
import { reloaded } from '../support/graph-case.js';
import * as nd from '../support/nd.js';
import { graph, input, mlNode, node, onnxModel, tensor } from '../support/onnx-model.js';
import { randomForest } from '../support/random-forest.js';
import { assertRecorded, EXPORTS } from '../support/scikit-learn.js';

const open = (parts) => nd.importOnnx(onnxModel(parts));
const rows = input('x', 'float32', ['rows', 'features']);
const openOne = (type, attributes, output = ['y']) =>
  open({ input: [rows], node: [mlNode(type, ['x'], output, attributes)], output });
const wordsOf = (sd, name, x) => numbersOf(x).map((i) => sd.labels(name)[i]);

describe("skl2onnx's default exports", () => {
  function assertAgrees(sd, { inputs, outputs }) {
    const feeds = Object.entries(inputs).map(([name, { type, shape, data }]) => {
      const values = type === 'string' ? data.map((word) => sd.labels(name).indexOf(word)) : data;
      return [name, nd.array(values, { dtype: sd.get(name).dtype, shape })];
    });
    const results = sd.output(Object.fromEntries(feeds));
    for (const [name, expected] of Object.entries(outputs)) {
      const x = results[name];
      const isText = expected.type === 'string';
      const data = isText ? wordsOf(sd, name, x) : numbersOf(x);
      assertRecorded({ type: isText ? 'string' : x.dtype, shape: x.shape, data }, expected);
      if (!isText) assert.deepEqual(sd.labels(name), expected.labels ?? null);
    }
  }

  for (const recording of EXPORTS) {
    it(recording.name, async () => {
      for (const sd of await reloaded(await nd.importOnnx(recording.model))) {
        assert.deepEqual(sd.unsupported, []);
        nd.scope(() => assertAgrees(sd, recording));
      }
    });
  }

  it('number the text labels as the columns of their scores', async () => {
    for (const { model, outputs } of EXPORTS) {
      if (outputs.output_label?.type !== 'string') continue;
      const sd = await nd.importOnnx(model);
      assert.deepEqual(sd.labels('output_label'), sd.labels('output_probability'));
    }
  });

  it('can be fine-tuned, if they are linear', async () => {
    const sd = await nd.importOnnx(EXPORTS.find(({ name }) => name === 'lasso').model);
    assert.deepEqual(sd.makeTrainable(), ['variable/coefficients', 'variable/intercepts']);
    const gradients = sd.gradients({ X: [[1, 2, 3, 4]] }, 'variable');
    assertArray(gradients['variable/coefficients'], [1, 2, 3, 4]);
  });
});

describe('trees', () => {
  /** One test, x[0] <= 0.5, whose leaves are worth 1 and 2. */
  const stump = (changes) =>
    openOne('TreeEnsembleRegressor', {
      nodes_treeids: { ints: [0, 0, 0] },
      nodes_nodeids: { ints: [0, 1, 2] },
      nodes_featureids: { ints: [0, 0, 0] },
      nodes_modes: { strings: ['BRANCH_LEQ', 'LEAF', 'LEAF'] },
      nodes_values: { floats: [0.5, 0, 0] },
      nodes_truenodeids: { ints: [1, 0, 0] },
      nodes_falsenodeids: { ints: [2, 0, 0] },
      target_treeids: { ints: [0, 0] },
      target_nodeids: { ints: [1, 2] },
      target_ids: { ints: [0, 0] },
      target_weights: { floats: [1, 2] },
      n_targets: { i: 1 },
      ...changes,
    });
  const floats = (values) => ({ t: tensor('', 'float32', [values.length], { floats: values }) });
  /** The same, as a TreeEnsemble. */
  const indexed = (changes) =>
    openOne('TreeEnsemble', {
      tree_roots: { ints: [0] },
      nodes_modes: { t: tensor('', 'uint8', [1], { ints: [0] }) },
      nodes_featureids: { ints: [0] },
      nodes_splits: floats([0.5]),
      nodes_truenodeids: { ints: [0] },
      nodes_falsenodeids: { ints: [1] },
      nodes_trueleafs: { ints: [1] },
      nodes_falseleafs: { ints: [1] },
      leaf_targetids: { ints: [0, 0] },
      leaf_weights: floats([1, 2]),
      n_targets: { i: 1 },
      ...changes,
    });
  const member = { t: tensor('', 'uint8', [1], { ints: [6] }) };
  const column = (values) => ({ x: nd.array(values, { dtype: 'float32' }).reshape([-1, 1]) });

  it('vote as a plain walk does, for any number and layout of rows', async () => {
    const { model, votes } = randomForest({ trees: 8, features: 40, classes: 3, samples: 200 });
    const sd = await nd.importOnnx(model);
    nd.random.seed(1);
    for (const count of [0, 1, 7, 8, 9, 3001]) {
      const x = nd.random.uniform([40, count], -0.5, 0.5).T;
      const { shares } = sd.output({ x });
      assert.deepEqual(shares.multiply(8).toArray(), x.toArray().map(votes));
    }
  });

  it('run inside jit and vmap', async () => {
    const sd = await stump();
    const predict = (x) => sd.output({ x }).y;
    const x = nd.array(
      [
        [[0], [1]],
        [[1], [0]],
      ],
      { dtype: 'float32' },
    );
    assertArray(nd.jit(nd.vmap(predict))(x), [
      [[1], [2]],
      [[2], [1]],
    ]);
  });

  it('find any numbers in a set', async () => {
    const members = [7, -2.5, 1e30, 7, 0, Infinity];
    const sd = await indexed({ nodes_modes: member, membership_values: floats([...members, NaN]) });
    const { y } = sd.output(column([...members, -0, 6.9999, -Infinity, NaN]));
    assert.deepEqual(numbersOf(y), [1, 1, 1, 1, 1, 1, 1, 2, 2, 2]);
  });

  it('transform a single score too', async () => {
    const sd = await stump({ post_transform: { s: 'LOGISTIC' } });
    assertClose(sd.output(column([0])).y, [1 / (1 + Math.exp(-1))], { rtol: 1e-6 });
  });

  it("number their transforms as ONNX's specification does", async () => {
    const first = async (i) => {
      const sd = await indexed({ post_transform: { i }, n_targets: { i: 2 } });
      return sd.output(column([0])).y;
    };
    const high = 1 / (1 + Math.exp(-1));
    assertClose(await first(1), [high, 1 - high], { rtol: 1e-6 });
    assertClose(await first(2), [high, 0.5], { rtol: 1e-6 });
  });

  it('may be very deep, and share their branches', async () => {
    const depth = 50_000;
    const each = (value) => Array.from({ length: depth }, (_, i) => value(i + 1, i + 1 === depth));
    const sd = await indexed({
      nodes_modes: { t: tensor('', 'uint8', [depth], { raw: new Uint8Array(depth) }) },
      nodes_featureids: { ints: each(() => 0) },
      nodes_splits: floats(each(() => 0.5)),
      nodes_truenodeids: { ints: each((next, isLast) => (isLast ? 0 : next)) },
      nodes_falsenodeids: { ints: each((next, isLast) => (isLast ? 1 : next)) },
      nodes_trueleafs: { ints: each((_, isLast) => +isLast) },
      nodes_falseleafs: { ints: each((_, isLast) => +isLast) },
    });
    assertArray(sd.output(column([0, 1])).y, [[1], [2]]);
  });

  const branches = { strings: ['BRANCH_LEQ', 'BRANCH_LEQ', 'LEAF'] };
  for (const [make, changes, message] of [
    [stump, { nodes_truenodeids: { ints: [0, 0, 0] } }, /a tree has a cycle/],
    [stump, { nodes_modes: branches }, /a tree has a cycle/],
    [stump, { nodes_falsenodeids: { ints: [9, 0, 0] } }, /tree 0 has no node of id 9/],
    [stump, { nodes_falsenodeids: { ints: [-1, 0, 0] } }, /tree 0 has no node of id -1/],
    [stump, { nodes_nodeids: { ints: [0, 1, 1] } }, /tree 0 has two nodes of id 1/],
    [stump, { nodes_featureids: { ints: [-1, 0, 0] } }, /a feature's index from 0.*got -1/],
    [stump, { nodes_values: { floats: [1] } }, /expected 3 values for nodes_values, got 1/],
    [stump, { target_treeids: { ints: [0, 4] } }, /tree 4 has no node of id 2/],
    [stump, { target_ids: { ints: [0, 1] } }, /a leaf's target from 0 to 0, got 1/],
    [stump, { n_targets: { i: -1 } }, /it has -1 targets/],
    [stump, { nodes_modes: { strings: [] } }, /it has no trees/],
    [indexed, { nodes_trueleafs: { ints: [0] } }, /a tree has a cycle/],
    [indexed, { nodes_falsenodeids: { ints: [2] } }, /a leaf's index from 0 to 1, got 2/],
    [indexed, { tree_roots: { ints: [1] } }, /a node's index from 0 to 0, got 1/],
    [indexed, { nodes_modes: member }, /membership_values has too few sets/],
    [indexed, { aggregate_function: { i: 4 } }, /AVERAGE SUM MIN MAX, got 4/],
  ]) {
    it(`are refused: ${Object.keys(changes)}, ${message.source}`, () =>
      assertRejects(make(changes), 'format', message));
  }

  it('refuse rows that lack a feature', async () => {
    const sd = await stump({ nodes_featureids: { ints: [2, 0, 0] } });
    assertFails(() => sd.output({ x: [[1, 2]] }), 'shape', /reads feature 2, but the input has 2/);
    assertArray(sd.output({ x: [[1, 2, 0]] }).y, [[1]]);
  });

  it('refuse tables that lead astray', async () => {
    const sd = await stump();
    const table = numbersOf(sd.get('y/nodes').value());
    assert.equal(table.length, 12);
    for (const [place, value] of [
      [11, 0],
      [10, -3],
      [8, 1],
      [1, 2],
      [2, 0],
    ]) {
      const feeds = { x: [[1]], 'y/nodes': table.with(place, value) };
      assertFails(() => sd.output(feeds), 'format', /tables of the trees are damaged/);
    }
  });

  it('name a mode or an attribute that is unknown', async () => {
    const modes = { nodes_modes: { strings: ['BRANCH_ODD', 'LEAF', 'LEAF'] } };
    assert.match((await stump(modes)).unsupported[0].op, /with nodes_modes 'BRANCH_ODD'$/);
    assert.match((await stump({ loudly: { i: 1 } })).unsupported[0].op, /attribute 'loudly'$/);
  });

  it('give no gradient', async () => {
    const sd = await stump();
    assertFails(
      () => sd.gradients({ x: [[1]] }, 'y', ['x']),
      'unsupported',
      /forest has no gradient/,
    );
  });
});

describe('text', () => {
  const words = input('words', 'string', ['count']);
  const feed = (sd, list) => ({ words: list.map((word) => sd.labels('words').indexOf(word)) });

  it('is encoded and decoded', async () => {
    const mapping = { cats_strings: { strings: ['a', 'b'] }, cats_int64s: { ints: [5, 3] } };
    const sd = await open({
      input: [words],
      node: [
        mlNode('CategoryMapper', ['words'], ['codes'], { ...mapping, default_int64: { i: 9 } }),
        mlNode('CategoryMapper', ['codes'], ['again'], { ...mapping, default_string: { s: '?' } }),
        mlNode('LabelEncoder', ['again'], ['places'], { classes_strings: { strings: ['?', 'b'] } }),
        mlNode('LabelEncoder', ['words'], ['long'], {
          keys_strings: { strings: ['b', 'c', 'b'] },
          values_strings: { strings: ['first', 'sea', 'bee'] },
        }),
      ],
      output: ['codes', 'again', 'places', 'long'],
    });
    const { codes, again, places, long } = sd.output(feed(sd, ['b', 'zebra', 'a']));
    assert.deepEqual(numbersOf(codes), [3, 9, 5]);
    assert.deepEqual(wordsOf(sd, 'again', again), ['b', '?', 'a']);
    assert.deepEqual(numbersOf(places), [1, 0, -1]);
    assert.deepEqual(wordsOf(sd, 'long', long), ['bee', '_Unused', '_Unused']);
  });

  it('is joined and compared by its words, whichever list they come from', async () => {
    const sd = await open({
      input: [words],
      initializer: [tensor('known', 'string', [3], { strings: ['x', 'y', 'x'] })],
      node: [
        node('Constant', [], ['one'], { value_string: { s: 'x' } }),
        node('Concat', ['known', 'words'], ['all'], { axis: { i: 0 } }),
        node('Equal', ['all', 'one'], ['same']),
      ],
      output: ['all', 'same'],
    });
    const { all, same } = sd.output(feed(sd, ['y', 'x']));
    assert.deepEqual(wordsOf(sd, 'all', all), ['x', 'y', 'x', 'y', 'x']);
    assertArray(same, [true, false, true, false, true]);
  });

  it('is never taken for numbers', async () => {
    const passOn = { g: graph({ node: [node('Identity', ['words'], ['w'])], output: ['w'] }) };
    const sd = await open({
      input: [words, input('c', 'bool', [])],
      node: [
        node('Cast', ['words'], ['a'], { to: { i: 1 } }),
        node('Gather', ['words', 'words'], ['b']),
        mlNode('OneHotEncoder', ['words'], ['d'], { cats_int64s: { ints: [1] } }),
        mlNode('OneHotEncoder', ['c'], ['e'], { cats_strings: { strings: ['x'] } }),
        node('If', ['c'], ['f'], { then_branch: passOn, else_branch: passOn }),
      ],
      output: ['a', 'b', 'd', 'e', 'f'],
    });
    for (const { name } of sd.outputs) {
      assertFails(() => sd.output({ words: [0], c: true }, [name]), 'unsupported', /text/);
    }
  });

  it("keeps a ZipMap's large integers exact, and checks its width", async () => {
    const sd = await openOne('ZipMap', { classlabels_int64s: { ints: [-4, '9007199254740993'] } });
    assert.deepEqual(sd.labels('y'), [-4, '9007199254740993']);
    assertFails(() => sd.output({ x: [[1, 2, 3]] }), 'shape', /a score for each label/);
    assertFails(() => sd.labels('z'), 'argument', /no value named 'z'/);
  });
});

describe('sequences', () => {
  it('must be of one length in a SequenceMap', async () => {
    const body = graph({ input: [{ name: 'p' }, { name: 'q' }], output: ['p'] });
    const sd = await open({
      input: [rows],
      node: [
        node('SplitToSequence', ['x'], ['a']),
        node('SplitToSequence', ['x'], ['b'], { axis: { i: 1 } }),
        node('SequenceMap', ['a', 'b'], ['c'], { body: { g: body } }),
        node('ConcatFromSequence', ['c'], ['y'], { axis: { i: 0 } }),
      ],
      output: ['y'],
    });
    assertArray(sd.output({ x: [[1]] }).y, [[1]]);
    assertFails(() => sd.output({ x: [[1, 2]] }), 'shape', /one length, got 1 and 2/);
    assertFails(() => sd.output({ x: [[1]] }, ['c']), 'argument', /list of arrays/);
  });
});
