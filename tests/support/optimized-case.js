// Compares a recorded model's optimised runs with its plain ones.
import assert from 'node:assert/strict';
import { it } from 'node:test';
import { assertClose, assertSameArray } from './assertions.js';
import { arraysOf, importCase } from './graph-case.js';
import * as nd from './nd.js';

// The cases are far too small to be worth emitting code for.
nd.SameDiff.emitAfter(0);

const TOLERANCES = { float64: 1e-12, float32: 1e-5 };

/** Fusing moves roundings, so errors are measured against the largest element. */
export function assertSameUpToRounding(actual, expected) {
  const tolerance = TOLERANCES[expected.dtype];
  if (!tolerance) return assertSameArray(actual, expected);
  assert.deepEqual([actual.dtype, actual.shape], [expected.dtype, expected.shape]);
  const sizes = expected.data().filter(Number.isFinite).map(Math.abs);
  assertClose(actual, expected, { atol: tolerance * sizes.reduce((a, b) => Math.max(a, b), 0) });
}

/** Those of the values that a run can give: not lists, nor values in a branch or loop. */
function fetchable(sd, feeds, names) {
  return names.flatMap((name) => {
    try {
      return Object.entries(sd.output(feeds, [name], { optimize: false }));
    } catch (error) {
      if (error.code === 'argument' || error.code === 'unsupported') return [];
      throw error;
    }
  });
}

async function compare(recording) {
  const [scout, plain, optimized] = await Promise.all([0, 1, 2].map(() => importCase(recording)));
  nd.scope(() => {
    const inputs = arraysOf(recording.inputs);
    const outputs = Object.keys(recording.outputs);
    const floats = scout.nodes.filter(({ outputs }) => outputs[0]?.dtype?.includes('float'));
    const named = (nodes) => nodes.map(({ name }) => name);
    const constants = fetchable(scout, {}, named(floats.filter(({ op }) => op === 'constant')));
    const everySeventh = floats.filter((_, i) => i % 7 === 6).slice(0, 20);
    const inner = fetchable(scout, inputs, named(everySeventh)).map(([name]) => name);
    const allFed = { ...Object.fromEntries(constants), ...inputs };
    // Both graphs make the same runs, so their random nodes keep in step.
    for (const feeds of [allFed, inputs, inputs]) {
      for (const fetches of [outputs, [...inner, ...outputs]]) {
        const expected = plain.output(feeds, fetches, { optimize: false });
        const actual = optimized.output(feeds, fetches);
        for (const name of fetches) assertSameUpToRounding(actual[name], expected[name]);
      }
    }
  });
  for (const sd of [scout, plain, optimized]) sd.dispose();
}

export function describeOptimized(recordings) {
  const repeatable = recordings.filter(({ error, check }) => !error && check.kind !== 'shape');
  for (const recording of repeatable) it(recording.name, () => compare(recording));
}
