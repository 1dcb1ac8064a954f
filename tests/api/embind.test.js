// The bare module, without the wrapper.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { init, NdError } from 'nd4wasm/embind';

const module = await init();
const { NDArray, SameDiff, DynamicCustomOp, OneHot, Rank, Lu, RandomBernoulli, RandomPoisson } =
  module;

/** A block that is allocated anew may have 8 bytes more of padding, but a leak is at least this. */
const MIN_BLOCK = 16;

/** Gives `body` a function that notes an object, or a list of them, to be deleted at the end. */
function owning(body) {
  const owned = [];
  try {
    return body((made) => (owned.push(made), made));
  } finally {
    for (const object of owned.flat()) if (!object.isDeleted()) object.delete();
  }
}

/** The first run builds the module's tables, and the later ones must leave nothing behind. */
const withoutLeaks = (body) => () => {
  owning(body);
  const before = module.allocatedBytes();
  for (let i = 0; i < 3; i++) owning(body);
  assert.equal(module.liveBytes(), 0);
  assert.ok(module.allocatedBytes() - before < MIN_BLOCK, 'it leaked');
};

const contents = (x) => [x.dataType(), x.shape(), Array.from(x.data())];
const run = (own, op) => own(own(op).exec()).map(contents);
const matrix = () => new NDArray(Float32Array.of(1, 2, 4, 2), [2, 2]);

function assertRefuses(body, code, message) {
  assert.throws(body, (error) => {
    assert.ok(error instanceof NdError, error.stack);
    assert.equal(error.code, code, error.message);
    assert.match(error.message, message);
    return true;
  });
}

describe('NDArray', () => {
  it(
    'copies TypedArrays of every kind in and out',
    withoutLeaks((own) => {
      const kinds = [
        Int8Array,
        Int16Array,
        Int32Array,
        Uint8Array,
        Uint16Array,
        Uint32Array,
        Float32Array,
        Float64Array,
      ];
      const samples = [
        ...kinds.map((Kind) => Kind.of(9, 1, 2, 3)),
        BigInt64Array.of(9n, -(2n ** 63n), 1n, 2n),
        BigUint64Array.of(9n, 2n ** 64n - 1n, 1n, 2n),
      ];
      for (const sample of samples) {
        const x = own(new NDArray(sample.subarray(1), [3, 1]));
        assert.deepEqual([x.shape(), x.rank(), x.length()], [[3, 1], 2, 3]);
        x.data().reverse();
        assert.deepEqual(x.data(), sample.slice(1));
      }
    }),
  );

  it(
    'converts, fills, assigns and copies',
    withoutLeaks((own) => {
      assert.deepEqual(contents(own(new NDArray(3))), ['float64', [], [3]]);
      assert.deepEqual(contents(own(new NDArray([1, 0], [2], 'bool'))), ['bool', [2], [1, 0]]);
      assert.deepEqual(own(new NDArray([0.5], [], 'float16')).data(), Float32Array.of(0.5));
      const x = own(new NDArray('int32', [1, 2]));
      const copies = own([x.dup(), new NDArray(x)]);
      assert.deepEqual(contents(x.assign([5, 6])), ['int32', [1, 2], [5, 6]]);
      for (const copy of copies) assert.deepEqual(copy.data(), new Int32Array(2));
    }),
  );

  it('takes data for which the memory must grow', () => {
    const data = new Float32Array(2 ** 22).fill(7);
    assert.deepEqual(
      owning((own) => own(new NDArray(data)).data()),
      data,
    );
  });
});

function runFiveOps(own) {
  const a = own(matrix());
  assert.deepEqual(run(own, new OneHot(Int32Array.of(2, 0), 3, -1, 1, 0)), [
    ['float32', [2, 3], [0, 0, 1, 1, 0, 0]],
  ]);
  assert.deepEqual(run(own, new Rank(a)), [['int32', [], [2]]]);
  assert.deepEqual(run(own, new Lu(a)), [
    ['float32', [2, 2], [4, 2, 0.25, 1.5]],
    ['int32', [2], [1, 0]],
  ]);
  assert.deepEqual(run(own, new RandomBernoulli([3], null, 1)), [['float32', [3], [1, 1, 1]]]);
  const [[, shape, counts]] = run(own, new RandomPoisson([400], Float32Array.of(20), 5, 6));
  assert.deepEqual(shape, [400, 1]);
  assert.ok(Math.abs(counts.reduce((sum, count) => sum + count) / 400 - 20) < 1);
}

function trainOneStep(own) {
  const sd = own(new SameDiff());
  const node = (name, ...inputs) => own(new DynamicCustomOp(name, sd, inputs));
  const x = sd.placeholder('x', 'float32', [null, 2]);
  const w = sd.variable('w', own(new NDArray([1, -1], [2, 1], 'float32')));
  const y = node('matmul', x, w).outputVariable('y');
  const loss = node('reduce_sum', node('square', 'y').outputVariable())
    .addIArgument(0, 1)
    .outputVariable();
  assert.deepEqual([y.name, y.dtype, y.shape], ['y', 'float32', [null, 1]]);
  const feeds = { x: own(matrix()) };
  assert.deepEqual(own(sd.output(feeds, ['y', loss])).map(contents), [
    ['float32', [2, 1], [-1, 2]],
    ['float32', [], [5]],
  ]);
  const [gradient] = own(sd.calculateGradients(feeds, loss, [w]));
  assert.deepEqual(contents(gradient), ['float32', [2, 1], [14, 4]]);
  assert.deepEqual(
    own(sd.assign(w, gradient).output(feeds, [y]))[0].data(),
    Float32Array.of(22, 64),
  );
}

describe('the op classes', () => {
  it('run the five ops, and leak nothing', withoutLeaks(runFiveOps));

  it(
    'are Embind classes that inherit from DynamicCustomOp',
    withoutLeaks((own) => {
      for (const Class of [OneHot, Rank, Lu, RandomBernoulli, RandomPoisson]) {
        const op = own(new Class());
        assert.ok(op instanceof Class && op instanceof DynamicCustomOp);
        assert.equal(own(op.clone()).opName(), op.opName());
      }
      class Negative extends DynamicCustomOp {
        constructor(x) {
          super('neg', [x]);
        }
      }
      assert.ok(own(new Negative(1)) instanceof Negative);
      assert.deepEqual(run(own, new Negative(1)), [['float64', [], [-1]]]);
    }),
  );

  it(
    'run any op by name, into outputs too',
    withoutLeaks((own) => {
      const [a, out] = own([matrix(), new NDArray('float32', [2, 1])]);
      const sum = own(new DynamicCustomOp('reduce_sum'))
        .addInputArgument(a)
        .addIArgument(1)
        .addBArgument(true);
      assert.deepEqual(
        [sum.calculateOutputShape(), sum.calculateOutputDataTypes()],
        [[[2, 1]], ['float32']],
      );
      own(sum.exec());
      assert.deepEqual(own(sum.getOutputArgument(0)).data(), Float32Array.of(3, 6));
      own(
        sum
          .addOutputArgument(out)
          .setInputArgument(0, own(a.dup()).assign([1, 1, 2, 2]))
          .exec(),
      );
      assert.deepEqual(out.data(), Float32Array.of(2, 4));
      assert.deepEqual([sum.iArgs(), sum.bArgs(), sum.numOutputArguments()], [[1], [true], 1]);
      assert.equal(sum.clearArrays().getInputArgument(0), null);
    }),
  );

  it(
    'keep their inputs alive',
    withoutLeaks((own) => {
      const op = own(owning((inner) => new Rank(inner(matrix()))));
      assert.deepEqual(own(op.inputArguments()).map(contents), [['float32', [2, 2], [1, 2, 4, 2]]]);
    }),
  );

  it(
    'repeat their draws after setSeed',
    withoutLeaks((own) => {
      const draw = () => run(own, new RandomBernoulli([64], null, 0.5));
      const [first, second] = [1, 2].map(() => (module.setSeed(7), draw()));
      assert.deepEqual(first, second);
      assert.notDeepEqual(first, draw());
    }),
  );
});

describe('SameDiff', () => {
  it('builds and runs a graph, with gradients', withoutLeaks(trainOneStep));

  it(
    'takes the graph forms of the classes',
    withoutLeaks((own) => {
      const sd = own(new SameDiff());
      const [, p] = own(new Lu(sd, sd.constant('a', own(matrix())))).outputVariables();
      const hot = own(new OneHot(sd, p, 2));
      assert.deepEqual(sd.getVariable('lu:1'), p);
      assert.deepEqual(own(sd.output({}, [hot.outputVariable(), ...hot.doDiff()])).map(contents), [
        ['float32', [2, 2], [0, 1, 1, 0]],
        ['int32', [2], [0, 0]],
      ]);
    }),
  );
});

describe('a mistake', () => {
  it(
    'in the arguments is named, and the module carries on',
    withoutLeaks((own) => {
      const [a, sd, other, op] = own([
        matrix(),
        new SameDiff(),
        new SameDiff(),
        new DynamicCustomOp('add'),
      ]);
      const x = sd.placeholder('x', 'float32', [2]);
      const circle = [];
      circle.push(circle);
      const detached = new Float32Array(1);
      structuredClone(detached, { transfer: [detached.buffer] });
      for (const [body, code, message] of [
        [() => new NDArray(), 'argument', /at least 1 arguments/],
        [
          () => new NDArray([1, 2, 3], [2, 2]),
          'shape',
          /3 elements do not fill the shape \[2, 2\]/,
        ],
        [() => new NDArray([[1], [2]]), 'argument', /flat list of numbers for data, got a list/],
        [() => new NDArray([1], [-1]), 'argument', /sizes of 0 or more/],
        [() => new NDArray([1], [1], 'float'), 'argument', /dtype .* got 'float'/],
        [() => new NDArray([300], [1], 'uint8'), 'dtype', /uint8 can hold/],
        [() => new NDArray('int8', [2 ** 40]), 'limit', /./],
        [() => new NDArray('float64', [2 ** 30]), 'out_of_memory', /./],
        [() => new NDArray(detached), 'argument', /detached/],
        [() => new NDArray(circle), 'argument', /fewer lists/],
        [() => new NDArray(new Map()), 'argument', /got a Map/],
        [() => new NDArray(Symbol('s')), 'argument', /got Symbol\(s\)/],
        [() => a.assign([1]), 'shape', /do not fill/],
        [() => new DynamicCustomOp(), 'argument', /op's name, got undefined/],
        [() => new DynamicCustomOp('matmull'), 'unsupported', /did you mean 'matmul'/],
        [() => new OneHot(a), 'argument', /no constructor takes these 1 arguments/],
        [() => new OneHot(a, [0], 3), 'argument', /NDArray for outputs/],
        [() => new Lu(x), 'argument', /has no SameDiff/],
        [() => new Lu(sd, [1, 2]), 'shape', /./],
        [() => new Lu(other, x), 'argument', /'x' belongs to another graph/],
        [() => new Lu(sd, { ...x, name: 'x:3', output: 3 }), 'argument', /no output 3/],
        [() => new RandomBernoulli([1], null, NaN), 'argument', /p from 0 to 1/],
        [() => run(own, new Lu(own(new NDArray('float32', [2, 2])))), 'singular', /lu/],
        [() => run(own, new Rank(sd, x)), 'argument', /this op is a node/],
        [() => own(new Rank(sd, x)).addIArgument(1), 'argument', /cannot change/],
        [() => op.exec(), 'argument', /expected more inputs/],
        [() => op.addIArgument(1, 1.5), 'argument', /whole number.* for iArgs, got 1.5/],
        [() => op.addIArgument(2n ** 64n), 'argument', /within 64 bits/],
        [() => op.addTArgument('1'), 'argument', /number for tArgs, got '1'/],
        [() => op.addBArgument(1), 'argument', /true or false for bArgs/],
        [() => op.addInputArgument(a, null), 'argument', /for inputs, got null/],
        [() => op.addInputArgument(op), 'argument', /NDArray or SameDiff/],
        [() => op.getIArgument(0), 'argument', /index in \[0, 0\)/],
        [() => op.outputVariables(), 'argument', /not made in a graph/],
        [() => sd.placeholder('x', 'int8'), 'argument', /already has a node named 'x'/],
        [() => sd.output({}, ['x']), 'argument', /'x'/],
        [() => sd.output([a], ['x']), 'argument', /object of arrays by name/],
        [() => sd.output({ x: a }, ['x']), 'shape', /\[2, 2\]/],
        [() => sd.output({}, 'x'), 'argument', /list of variables or names for fetches/],
        [() => sd.getVariable('_constant'), 'argument', /no value named/],
      ]) {
        assertRefuses(body, code, message);
      }
      const trap = {
        get x() {
          throw new RangeError('mine');
        },
      };
      assert.throws(() => sd.output(trap, ['x']), RangeError);
      assert.deepEqual([op.numInputArguments(), op.numIArguments()], [0, 0]);
      runFiveOps(own);
    }),
  );

  it(
    'of using what was deleted is an error',
    withoutLeaks((own) => {
      const [a, sd, op] = [matrix(), new SameDiff(), new Lu()];
      const node = own(new Rank(sd, a));
      for (const object of [a, sd, op]) object.delete();
      assertRefuses(() => a.data(), 'disposed', /the NDArray has been deleted/);
      assertRefuses(() => new Lu(a), 'disposed', /the NDArray has been deleted/);
      assertRefuses(() => own(new SameDiff()).output({ x: a }, []), 'disposed', /NDArray/);
      assertRefuses(() => op.exec(), 'disposed', /the Lu has been deleted/);
      assertRefuses(() => new Rank(sd, 1), 'disposed', /the SameDiff has been deleted/);
      assertRefuses(() => node.outputVariables(), 'argument', /the SameDiff has been deleted/);
      assert.throws(() => a.delete(), /already deleted/);
      trainOneStep(own);
    }),
  );
});
