// Replays the calls that scripts/fixtures/recorded_calls.py recorded: at once, compiled, and in graphs.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { arrayOf, assertInferred, assertTensors } from '../support/graph-case.js';
import * as nd from '../support/nd.js';
import { readFixture } from '../support/shared-cases.js';

const TOLERANCES = { float64: 1e-11, float32: 1e-6, complex128: 1e-11, complex64: 1e-6 };

/** The elements of their arrays decide the shapes or the number of their results. */
const UNTRACEABLE = /^(uniqueValues|delete|insert|histogram2d|roots)$/;

/** Calls the function, with `convert(tensor, i)` for the i-th recorded array. */
function callWith({ path, arguments: given, options }, convert) {
  let count = 0;
  const decode = (value) =>
    value?.tensor
      ? convert(value.tensor, count++)
      : Array.isArray(value)
        ? value.map(decode)
        : value;
  const leading = decode(given);
  const named = Object.entries(options).map(([key, value]) => [key, decode(value)]);
  return path.split('.').reduce((space, key) => space[key], nd)(
    ...leading,
    Object.fromEntries(named),
  );
}

function assertResults({ path, results }, actual) {
  assert.equal(Array.isArray(actual), Array.isArray(results), 'whether it gives a list');
  const [got, want] = [[actual].flat(), [results].flat()];
  assert.equal(got.length, want.length);
  want.forEach(({ tensor }, i) => {
    const tolerance = path === 'nextafter' ? 0 : TOLERANCES[tensor.dtype];
    const check = { kind: 'close', rtol: tolerance, atol: tolerance };
    assertTensors({ y: got[i] }, { y: tensor }, check);
  });
}

function replayInGraph(call, shapeOf) {
  const sd = new nd.SameDiff();
  try {
    const feeds = {};
    const actual = callWith(call, (tensor, i) => {
      feeds[`x${i}`] = arrayOf(tensor);
      return sd.placeholder(`x${i}`, { dtype: tensor.dtype, shape: shapeOf(tensor.shape) });
    });
    const variables = [actual].flat();
    variables.forEach((y, i) => assertInferred(y, [call.results].flat()[i].tensor));
    const values = variables.map((y) => y.value(feeds));
    assertResults(call, Array.isArray(actual) ? values : values[0]);
  } finally {
    sd.dispose();
  }
}

function replay(call) {
  if (!call.results) {
    const isRefusal = (error) => error instanceof nd.NdError && error.code !== 'internal';
    return assert.throws(() => callWith(call, arrayOf), isRefusal);
  }
  const arrays = [];
  assertResults(
    call,
    callWith(call, (tensor, i) => (arrays[i] = arrayOf(tensor))),
  );
  if (arrays.length === 0) return;
  replayInGraph(call, (shape) => shape);
  replayInGraph(call, (shape) => shape.map(() => null));
  if (UNTRACEABLE.test(call.path) || call.options.full) return;
  const compiled = nd.jit((...traced) => callWith(call, (_, i) => traced[i]));
  assertResults(call, compiled(...arrays));
  compiled.dispose();
}

const summary = (call) =>
  JSON.stringify([...call.arguments, call.options], (_, value) =>
    value?.tensor ? `${value.tensor.dtype}[${value.tensor.shape}]` : value,
  ).replaceAll('"', '');

for (const file of ['numpy-calls.jsonl.gz', 'complex-calls.jsonl.gz']) {
  describe(file, () => {
    for (const call of readFixture(file)) {
      it(`${call.path} ${summary(call)}`, () => nd.scope(() => replay(call)));
    }
  });
}
