// The wrapper's op classes. embind.test.js has the C++ classes that they are built on.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import {
  assertArray,
  assertFails,
  assertSameArray,
  assertType,
  numbersOf,
} from '../support/assertions.js';
import * as nd from '../support/nd.js';

const { DynamicCustomOp } = nd;
const FIVE = [nd.OneHot, nd.Rank, nd.Lu, nd.RandomBernoulli, nd.RandomPoisson];
const MATRIX = nd.array([1, 2, 4, 2], { shape: [2, 2] });

const first = (op) => nd.exec(op)[0];
const listsOf = (op) => [op.iArgs(), op.tArgs(), op.bArgs(), op.dArgs()];

describe('the constructors', () => {
  it('mirror the forms of OneHot, with axis 0 for (indices, depth)', () => {
    const labels = [0, 1, 2, 0];
    const out = nd.zeros([4, 3]);
    assertType(first(new nd.OneHot(labels, 3)), 'float32', [3, 4]);
    assert.equal(first(new nd.OneHot(labels, out, 3)), out);
    assert.deepEqual(numbersOf(out), numbersOf(nd.oneHot(labels, 3)));
    assertArray(first(new nd.OneHot(labels, out, 3, 1, 7, 2)).slice(0), [7, 2, 2]);
    assertArray(first(new nd.OneHot(0, 2, -1, 7, 2)), [7, 2], 'float32');
    assertArray(first(new nd.OneHot(0, 2, -1, 7, 2, 'int8')), [7, 2], 'int8');
    assertFails(() => new nd.OneHot(labels, 3, 1, 1), 'argument', /no constructor/);
  });

  it('mirror the other array forms', () => {
    assertArray(first(new nd.Rank(MATRIX)), 2);
    assertArray(nd.exec(new nd.Lu(MATRIX))[1], [1, 0]);
    assertArray(first(new nd.RandomBernoulli([1], nd.zeros([1]), 1)), [1], 'float64');
    assertFails(() => new nd.RandomBernoulli([1], null, 1.5), 'argument', /p from 0 to 1/);
    assertSameArray(
      first(new nd.RandomPoisson([9], [20], 5, 6)),
      nd.random.poisson([9], [20], { seeds: [5, 6] }),
    );
    assert.deepEqual(new nd.RandomPoisson([9], [20]).calculateOutputShape(), [[9, 1]]);
  });

  it('add a node in their graph forms', () => {
    const sd = new nd.SameDiff();
    const x = sd.placeholder('x', { shape: [2, 2] });
    const made = [
      [new nd.OneHot(sd, x, 3), ['float32'], [[2, 2, 3]]],
      [new nd.OneHot(sd, x, 3, 0, 1, 0, 'int16'), ['int16'], [[3, 2, 2]]],
      [new nd.Rank(sd, x, false), ['int32'], [[]]],
      [new nd.Lu(sd, x), ['float64', 'int32'], [[2, 2], [2]]],
      [new nd.RandomBernoulli(sd, [5], 0.5), ['float32'], [[5]]],
      [new nd.RandomPoisson(sd, [5], x, 1, 2), ['float32'], [[5, 2, 2]]],
    ];
    for (const [op, dtypes, shapes] of made) {
      assert.deepEqual(
        [op.calculateOutputDataTypes(), op.calculateOutputShape()],
        [dtypes, shapes],
      );
      op.outputVariables().forEach((y, i) =>
        assertType(y.value({ x: MATRIX }), dtypes[i], shapes[i]),
      );
    }
  });

  it('describe themselves when empty', () => {
    const empty = FIVE.map((C) => new C());
    assert.deepEqual(
      empty.map((op) => op.opName()),
      ['onehot', 'rank', 'lu', 'random_bernoulli', 'random_poisson'],
    );
    assert.deepEqual(empty[0].tensorflowNames(), ['OneHot']);
    assert.deepEqual(
      empty.flatMap((op) => op.calculateOutputDataTypes(['float64'])),
      ['float32', 'int32', 'float64', 'int32', 'float32', 'float32'],
    );
    assertFails(() => nd.exec(empty[2]), 'argument', /without inputs/);
  });
});

describe('the five classes', () => {
  it("fill their lists as ND4J's do", () => {
    for (const [op, inputs, lists] of [
      [new nd.OneHot([1], 3), 1, [[0, 3], [1, 0], [], []]],
      [new nd.OneHot([1], 3, -1, 5, 2, 'int8'), 1, [[-1, 3], [5, 2], [], ['int8']]],
      [new nd.Lu(MATRIX), 1, [[], [], [], []]],
      [new nd.RandomBernoulli([2], null, 0.25), 1, [[], [0.25], [], []]],
      [new nd.RandomPoisson([2], [1]), 2, [[0, 0], [], [], []]],
      [new nd.RandomPoisson([2], [1], [7, 2n ** 60n]), 2, [[7, 2n ** 60n], [], [], []]],
    ]) {
      assert.ok(op instanceof DynamicCustomOp);
      assert.deepEqual([op.numInputArguments(), listsOf(op)], [inputs, lists]);
    }
  });

  it('can be filled in after they are made', () => {
    assertArray(nd.exec(new nd.Lu().addInputArgument(MATRIX).addIArgument(10))[1], [1n, 0n]);
    assertArray(first(new nd.OneHot().addInputArgument([1]).addIArgument(-1, 2)), [[0, 1]]);
    assert.deepEqual(new nd.OneHot([1], nd.zeros([1, 2]), 2).calculateOutputDataTypes(['int8']), [
      'float64',
    ]);
    assertType(first(new nd.RandomPoisson([2], 3).addDArgument('float64')), 'float64', [2]);
  });

  it('keep all 64 bits of values and seeds', () => {
    const [large, seeds] = [2n ** 63n + 1n, [2n ** 64n - 3n, -5]];
    assertArray(first(new nd.OneHot(0, 2, -1, large, 0, 'uint64')), [large, 0n]);
    assertSameArray(
      first(new nd.RandomPoisson([9], [20], seeds)),
      nd.random.poisson([9], [20], { seeds }),
    );
  });

  it('take variables for sizes', () => {
    const sd = new nd.SameDiff();
    const n = sd.placeholder('n', { dtype: 'int32', shape: [] });
    assertArray(new nd.OneHot(sd, 1, n).outputVariable().value({ n: 3 }), [0, 1, 0]);
    assertArray(new nd.RandomBernoulli(sd, [n, 1], 1).outputVariable().value({ n: 2 }), [[1], [1]]);
  });

  it("have ND4J's names for TensorFlow, and none for ONNX", () => {
    const ops = FIVE.map((Class) => new Class());
    assert.deepEqual(
      ops.slice(0, 3).map((op) => op.tensorflowName()),
      ['OneHot', 'Rank', 'Lu'],
    );
    assertFails(() => ops[3].tensorflowName(), 'unsupported', /no TensorFlow op/);
    assertFails(() => ops[4].tensorflowName(), 'unsupported', /tensorflowNames/);
    for (const op of ops) {
      assert.deepEqual(op.tensorflowNames(), nd.opInfo(op.opName()).tensorflow);
      assertFails(() => op.onnxName(), 'unsupported', /no ONNX op/);
    }
  });

  it("have ND4J's doDiff", () => {
    const sd = new nd.SameDiff();
    const [sizes, a] = [sd.constant('sizes', Int32Array.of(1, 2)), sd.constant('a', MATRIX)];
    for (const op of [
      new nd.OneHot(sd, sizes, 3),
      new nd.Rank(sd, sizes),
      new nd.RandomBernoulli(sd, sizes, 0.5),
    ]) {
      const [gradient, ...others] = op.doDiff(op.outputVariables());
      assertArray(gradient.value(), [0, 0], 'int32');
      assert.deepEqual(others, []);
    }
    for (const op of [
      new nd.Lu(sd, a),
      new nd.RandomPoisson(sd, sizes, a),
      new DynamicCustomOp('neg', sd, a),
    ]) {
      assertFails(() => op.doDiff([a]), 'gradient', /no doDiff/);
    }
    assertFails(() => new nd.Rank(MATRIX).doDiff([]), 'argument', /not made in a graph/);
  });
});

describe('DynamicCustomOp', () => {
  it("runs an op with ND4J's meaning, however it was made", () => {
    const [a, b] = [Int32Array.of(7, -7), nd.array(Int32Array.of(2, 2))];
    const [expected] = nd.nd4j.exec('divide', { inputs: [a, b] });
    assert.equal(expected.dtype, 'int32');
    for (const op of [
      new DynamicCustomOp('divide').addInputArgument(a).addInputArgument(b),
      new DynamicCustomOp('divide').addInputArgument([nd.array(a), b]),
      new DynamicCustomOp('divide', [a, b]),
      DynamicCustomOp.builder('divide').addInputs(a, b).build(),
    ]) {
      assertSameArray(first(op), expected);
    }
  });

  it('gives back its arguments', () => {
    const op = new DynamicCustomOp('add', MATRIX, null, [0.5], [1]).addInputArgument([[1, 2]]);
    op.addIArgument([2, 3n], Int32Array.of(4))
      .addTArgument(NaN)
      .addBArgument(true, false)
      .addDArgument('bool');
    op.iArgs().pop();
    assert.deepEqual(listsOf(op), [[1, 2, 3, 4], [0.5, NaN], [true, false], ['bool']]);
    assert.deepEqual(
      [op.numIArguments(), op.numTArguments(), op.numBArguments(), op.numDArguments()],
      [4, 2, 2, 1],
    );
    assert.deepEqual(
      [op.getIArgument(3), op.getTArgument(0), op.getBArgument(1), op.getDArgument(0)],
      [4, 0.5, false, 'bool'],
    );
    assert.equal(op.inputArguments()[0], MATRIX);
    assertArray(op.getInputArgument(1), [[1, 2]]);
    assert.deepEqual(
      [op.getInputArgument(2), op.getOutputArgument(0), `${op}`],
      [null, null, 'add'],
    );
    assert.equal(op.clearArrays().numInputArguments(), 0);
  });

  it('writes its outputs, or remembers its results', () => {
    const op = new DynamicCustomOp('neg', [[1, 2]]);
    const [before, after] = [first(op), first(op.setInputArgument(0, [3, 4]))];
    assertArray(before, [-1, -2]);
    assert.equal(op.getOutputArgument(0), after);
    const out = nd.zeros([2]);
    assert.equal(first(op.addOutputArgument(out)), out);
    assertArray(out, [-3, -4]);
    const builder = DynamicCustomOp.builder('reduce_sum').addInputs(MATRIX).addIntegerArguments(0);
    assert.equal(first(builder.addBooleanArguments(false).addOutputs(out).build()), out);
    assertArray(out, [5, 4]);
  });

  it('becomes a node once, which trains and is saved', async () => {
    const sd = new nd.SameDiff();
    const op = new DynamicCustomOp('multiply').addInputArgument(sd.variable('w', [1, 2]), [3, 4]);
    assert.deepEqual(op.calculateOutputShape(), [[2]]);
    assert.equal(sd.nodes.length, 1);
    assert.equal(op.outputVariable('y'), op.outputVariables()[0]);
    assertArray((await nd.SameDiff.load(await sd.save())).gradients({}, 'y').w, [3, 4]);
    assertFails(() => op.addIArgument(1), 'argument', /cannot change/);
    assertFails(() => op.outputVariable('z'), 'argument', /the node 'y' already/);
    assertFails(() => nd.exec(op), 'argument', /this op is a node/);
  });

  it('runs under grad, jit and vmap', () => {
    const f = (x) => first(new DynamicCustomOp('multiply', [x, x])).sum();
    assertArray(nd.grad(f)(nd.array([1, 2])), [2, 4]);
    const compiled = nd.jit(f);
    for (const n of [2, 3]) assertArray(compiled(nd.array([n])), n * n);
    assertArray(nd.vmap(f)(MATRIX), [5, 20]);
  });

  it('holds no memory of the module', () => {
    const make = () =>
      nd.scope(() => {
        const op = new nd.Lu([
          [1, 2],
          [3, 4],
        ]).addIArgument(9);
        nd.exec(op);
        return op;
      });
    make();
    const before = [nd.memory().arrays, nd.NDArray.allocatedBytes()];
    const ops = Array.from({ length: 20 }, make);
    assert.equal(nd.memory().arrays, before[0]);
    assert.ok(nd.NDArray.allocatedBytes() - before[1] < 16);
    assertArray(nd.exec(ops[0])[1], [1, 0]);
  });

  it('names a mistake, and is then as it was', () => {
    const [sd, other, x] = [new nd.SameDiff(), new nd.SameDiff(), nd.ones([2])];
    const stranger = other.constant('c', 1);
    const op = new DynamicCustomOp('neg', [x]);
    assertFails(() => new DynamicCustomOp('negg'), 'unsupported', /did you mean 'neg'/);
    assertFails(() => op.addIArgument(1, 0.5), 'argument', /^nd4j.neg: expected a whole number/);
    assertFails(() => op.addInputArgument(x, 'text'), 'argument', /'text'/);
    assertFails(() => op.addOutputArgument([1, 2]), 'argument', /NDArray for outputs/);
    assertFails(() => op.setInputArgument(1, x), 'argument', /index in \[0, 1\)/);
    assertFails(() => op.getInputArgument(-1), 'argument', /index of 0 or more/);
    assertFails(() => new nd.Lu(sd, [1, 2]), 'shape', /^Lu: /);
    assertFails(() => new nd.Lu(sd, stranger), 'argument', /another graph/);
    assert.deepEqual(sd.nodes, []);
    assertFails(() => first(new nd.Lu(nd.ones([2, 2]))), 'singular', /^lu: /);
    assertFails(() => first(new nd.RandomPoisson(3, [5])), 'argument', /list for the shape/);
    assertFails(() => first(new nd.Rank(x).addTArgument(1)), 'argument', /at most 0 tArgs/);
    assertArray(first(op), [-1, -1]);
    assertFails(() => nd.exec(op.addIArgument(1)), 'argument', /at most 0 iArgs/);
    x.dispose();
    assertFails(() => nd.exec(op), 'disposed', /neg: the array has been disposed/);
  });
});
