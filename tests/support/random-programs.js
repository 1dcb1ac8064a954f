// Seeded random functions of arrays, and the check that compiling one changes nothing.
import assert from 'node:assert/strict';
import { ALL_DTYPES, assertClose, assertSameArray, assertType } from './assertions.js';
import * as nd from './nd.js';

/** Tiny ones, short last axes, long rows, and enough for two threads. */
const SHAPES = [
  [],
  [3],
  [2, 3],
  [4, 4],
  [37],
  [70, 3],
  [9, 40],
  [5, 7, 2],
  [6, 50, 3],
  [3, 130],
  [2500],
  [40, 33, 4],
  [300, 260],
];
const WRAP = { overflow: 'wrap' };

const isFloat = ({ dtype }) => dtype.includes('float');
const floats = (x) => (isFloat(x) ? x : x.astype('float32'));
const numbers = (x) => (x.dtype === 'bool' ? x.astype('int8') : x);
const anyAxis = (chance, x) => chance.integer(0, x.ndim - 1);
const along = (axis, slice) => [...Array(axis).fill(':'), slice];
/** Whole numbers, whose sums are the same in any order. */
const whole = (x) =>
  nd
    .clip(nd.rint(nd.nanToNum(floats(x))), -3, 3)
    .astype(x.dtype === 'float64' ? x.dtype : 'float32');

const UNARY =
  'abs negative square sqrt rsqrt reciprocal exp log tanh sin floor ceil trunc rint sign isnan isinf isfinite'.split(
    ' ',
  );
const BINARY =
  'maximum minimum divide less lessEqual equal notEqual logicalAnd logicalOr logicalXor fmax'.split(
    ' ',
  );

/** Each gives a new array of the same shape as `a`, given a second like it and a source of choices. */
const STEPS = [
  (c, a) => nd[c.pick(UNARY)](floats(a)),
  (c, a, b) => nd[c.pick(BINARY)](a, b),
  (c, a, b) => nd[c.pick(['add', 'subtract', 'multiply'])](numbers(a), numbers(b), WRAP),
  (c, a, b) => nd[c.pick(['add', 'subtract', 'multiply'])](floats(a), b),
  (c, a) =>
    nd[c.pick(['add', 'multiply', 'power', 'maximum'])](
      floats(a),
      c.pick([0.5, 2, 3, -1, 1.25, 1.5, -1.5]),
    ),
  (c, a, b) => nd.where(a.greater(0), a, b),
  (c, a) => nd.logicalNot(a),
  (c, a) => nd.clip(floats(a), -1.5, 2),
  (c, a) => nd.nn[c.pick(['relu', 'gelu', 'relu6'])](floats(a)),
  (c, a) => a.astype(c.pick(ALL_DTYPES)),
  (c, a) => a.astype(c.pick(['float32', 'float64', 'int32', 'bool'])),
  (c, a) => nd.zerosLike(a),
  (c, a) => a.copy(),
];

/** These need an axis. */
const MOVES = [
  (c, a) => nd.roll(a, c.integer(-3, 3), anyAxis(c, a)),
  (c, a) => nd.roll(a, [1, -1], [0, -1]),
  (c, a) => nd.flip(a, anyAxis(c, a)),
  (c, a) => a.T.copy().T,
  (c, a) => nd.negative(floats(a).T).T,
  (c, a) => a.T.reshape(a.shape),
  (c, a, b) => nd.maximum(a, b.slice(...along(anyAxis(c, a), ':1'))),
  (c, a, b) => nd.minimum(a, nd.abs(floats(b.slice(...along(anyAxis(c, a), '-1:'))))),
  (c, a) => {
    const mode = c.pick(['constant', 'edge', 'wrap', 'reflect', 'symmetric']);
    const padded = nd.pad(
      a,
      a.shape.map(() => [1, 1]),
      mode,
    );
    const window = () =>
      padded.slice(
        ...a.shape.map((size) => ((start) => `${start}:${start + size}`)(c.integer(0, 2))),
      );
    return nd.maximum(window(), window());
  },
  (c, a, b) => {
    const [axis, cut] = [anyAxis(c, a), c.integer(0, 2)];
    return nd.concat(
      [a.slice(...along(axis, `${cut}:`)), b.slice(...along(axis, `:${cut}`))],
      axis,
    );
  },
  (c, a, b) => nd[c.pick(['max', 'min'])](b, anyAxis(c, a), { keepdims: true }).equal(a),
  (c, a, b) => floats(a).subtract(whole(b).sum(anyAxis(c, a), { keepdims: true })),
  (c, a, b) => floats(a).add(whole(b).sum(-1, { keepdims: true }).multiply(0.5)),
  (c, a, b) => floats(a).add(whole(b).sum()),
  (c, a, b) => nd.logicalAnd(a, nd[c.pick(['any', 'all'])](b, anyAxis(c, a), { keepdims: true })),
  (c, a, b) => nd.take(a.ravel(), nd.abs(whole(b)).astype('int32').remainder(a.size)),
  (c, a) => nd.take(a, nd.arange(a.shape.at(-1) - 1, -1, -1).astype('int32'), -1),
  (c, a) => nd.matmul(whole(a), nd.tril(nd.ones([a.shape.at(-1), a.shape.at(-1)], 'float32'))),
];

/** These overwrite an array, which other values may be views of. */
const WRITES = [
  (c, a, b) => a.assign(b.astype(a.dtype)),
  (c, a, b) => (a.ndim > 0 ? a.slice(0).assign(b.slice(-1).astype(a.dtype)) : a),
  (c, a) => nd.maximum(a, a.ndim > 0 ? nd.flip(a, 0) : a, { out: a }),
];

/** Makes the same choices each time that it is called. */
function randomFunction(chance, captured) {
  const [start, length, writes] = [chance.state, chance.integer(1, 14), chance.next() < 0.3];
  return (...args) => {
    const c = Object.assign(Object.create(chance), { state: start });
    const values = [...args, captured];
    for (let i = 0; i < length; i++) {
      const [a, b] = [c.pick(values.slice(-2)), c.pick(values)];
      if (writes && c.next() < 0.25) c.pick(WRITES)(c, c.pick(values), b);
      const moves = a.ndim > 0 && a.shape.at(-1) < 500 && c.next() < 0.4;
      values.push(c.pick(moves ? MOVES : STEPS)(c, a, b));
    }
    return [values.at(-1), c.pick(values), whole(c.pick(values)).sum()];
  };
}

/** Of a zero that a fold or a maximum gives, the sign depends on the order. */
function assertAgree(actual, expected) {
  if (!isFloat(expected)) return assertSameArray(actual, expected);
  assertType(actual, expected.dtype, expected.shape);
  assertClose(actual, expected, {});
}

/** Runs a random function eagerly, interpreted and emitted. Arrays that it writes must agree too. */
export function checkRandomProgram(chance, { maxSize = Infinity } = {}) {
  const shape = chance.pick(SHAPES.filter((sizes) => sizes.reduce((a, b) => a * b, 1) <= maxSize));
  const dtype = () => chance.pick(chance.next() < 0.4 ? ALL_DTYPES : ['float32', 'float64']);
  const rng = new nd.Generator(chance.integer(0, 1e9));
  const draw = (like) => nd.random.integers(shape, -12, 12, { rng }).divide(4).astype(like);
  const dtypes = [dtype(), dtype(), dtype()];
  const rounds = [0, 1].map(() => dtypes.map(draw));
  const [layout, isAliased] = [chance.state, chance.next() < 0.15];

  const outcome = (emitAfter) => {
    const c = Object.assign(Object.create(chance), { state: layout });
    const [x, y, captured] = rounds[0].map((values) =>
      c.next() < 0.4 ? c.view(values) : values.copy(),
    );
    const f = randomFunction(c, captured);
    const run = emitAfter === undefined ? f : nd.jit(f);
    if (emitAfter !== undefined) nd.SameDiff.emitAfter(emitAfter);
    try {
      // The second round finds the trace, and a capture that has changed.
      return rounds.flatMap((values) => {
        [x, y, captured].forEach((array, i) => array.assign(values[i]));
        return [...run(x, isAliased ? x : y), x, y, captured].map((array) => array.copy());
      });
    } finally {
      run.dispose?.();
    }
  };
  const [eager, interpreted, emitted] = [undefined, Infinity, 0].map(outcome);
  eager.forEach((expected, i) => {
    assertAgree(interpreted[i], expected);
    // As numbers, since WebAssembly leaves the bits of a NaN open.
    assert.deepEqual(
      [...emitted[i].data()],
      [...interpreted[i].data()],
      'emitted against interpreted',
    );
  });
}
