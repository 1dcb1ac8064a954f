// Walks the registry: for each op, jit, vmap and jvp agree with eager calls, a loop and differences.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { asPairs, CASES } from '../gradients/cases.js';
import { assertClose, assertType } from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { Chance, sizeOf } from '../support/random-arrays.js';
import { OTHER_CASES, UNTRACEABLE } from './cases.js';

const EXAMPLES = 3;
const STEP = 1e-6;

const pathsIn = (text) => text.trim().split(/\s+/);
const functionAt = (path) => path.split('.').reduce((space, key) => space[key], nd);

function assertAgree(actual, expected, tolerance = { rtol: 1e-10, atol: 1e-12 }) {
  assert.equal(actual.length, expected.length);
  expected.forEach((y, i) => {
    assertType(actual[i], y.dtype, y.shape);
    assertClose(actual[i], y, y.dtype === 'float32' ? { rtol: 1e-5, atol: 1e-6 } : tolerance);
  });
}

/** Arrays near each other, so that a case with fixed values keeps its meaning. */
function examplesFor(inputs) {
  const chance = new Chance(inputs.length + 40);
  const filled = (shape) => Array.from({ length: sizeOf(shape) }, () => 0.2 + 0.6 * chance.next());
  const first = inputs.map((x) =>
    'length' in x ? nd.array(filled(x), { shape: x }) : nd.array(x.values, { dtype: x.dtype }),
  );
  const near = (x, i) =>
    x.dtype === 'float64' ? x.multiply(1 - i / 100) : x.ndim > 0 ? nd.roll(x, i, 0) : x;
  return Array.from({ length: EXAMPLES }, (_, i) => first.map((x) => near(x, i)));
}

const stacked = (lists) => lists[0].map((_, i) => nd.stack(lists.map((list) => list[i])));

function checkJit(f, examples) {
  const compiled = nd.jit(f);
  for (const arrays of examples) assertAgree(compiled(...arrays), f(...arrays));
  compiled.dispose();
}

/** With all the arguments batched, and then with each alone. */
function checkVmap(f, examples) {
  const count = examples[0].length;
  for (const only of count > 1 ? [-1, ...examples[0].keys()] : count > 0 ? [-1] : []) {
    const varies = (i) => only === -1 || i === only;
    const each = examples.map((arrays) => arrays.map((x, i) => (varies(i) ? x : examples[0][i])));
    const args = stacked(each).map((x, i) => (varies(i) ? x : examples[0][i]));
    const batched = nd.vmap(f, { inAxes: args.map((_, i) => (varies(i) ? 0 : null)) });
    assertAgree(batched(...args), stacked(each.map((arrays) => f(...arrays))));
  }
}

function checkJvp(f, [point]) {
  const tangent = point.map((x) => nd.cos(nd.arange(x.size).add(1)).reshape(x.shape));
  const at = (step) => f(...point.map((x, i) => x.add(tangent[i].multiply(step))));
  const floats = (arrays) => arrays.filter(({ dtype }) => dtype === 'float64');
  const [ahead, behind] = [at(STEP), at(-STEP)].map(floats);
  const slopes = ahead.map((y, i) => y.subtract(behind[i]).divide(2 * STEP));
  const push = (...arrays) => floats(nd.jvp((xs) => f(...xs), arrays, tangent)[1]);
  assertAgree(push(...point), slopes, { rtol: 1e-5, atol: 1e-6 });
  checkJit(push, [point]);
}

function gradientOf(f) {
  const total = (xs) =>
    nd.sum(
      f(...xs)
        .filter(({ dtype }) => dtype === 'float64')
        .map((y) => nd.arcsinh(y).sum()),
    );
  return (...arrays) => nd.grad(total)(arrays);
}

function checkAll(op, inputs, call = (f, ...arrays) => f(...arrays), isDifferentiable) {
  const f = (...arrays) => [call(op, ...arrays)].flat(Infinity).map(asPairs);
  const examples = examplesFor(inputs);
  for (const each of isDifferentiable ? [f, gradientOf(f)] : [f]) {
    checkJit(each, examples);
    checkVmap(each, examples);
  }
  if (!isDifferentiable) return;
  checkJvp(f, examples);
  const ofBatch = gradientOf(nd.vmap(f))(...stacked(examples));
  assertAgree(ofBatch, stacked(examples.map((arrays) => gradientOf(f)(...arrays))), {
    rtol: 1e-9,
    atol: 1e-11,
  });
}

function checkRefusal(op, inputs, call = (f, ...arrays) => f(...arrays)) {
  const examples = examplesFor(inputs);
  const f = (...arrays) => call(op, ...arrays);
  const refusal = { code: 'trace', message: /shape of its result depends on the elements/ };
  assert.throws(() => nd.jit(f)(...examples[0]), refusal);
  assert.throws(() => nd.vmap(f)(...stacked(examples)), refusal);
}

describe('jit, vmap and jvp', () => {
  for (const { function: path, name } of nd.ops().map(nd.opInfo)) {
    const of = (cases) => cases.filter(([paths]) => pathsIn(paths).includes(path));
    it(path, () => {
      // On arrays, the typed function of a question gives a boolean.
      const op = /^(any|all|allclose|arrayEqual)$/.test(path)
        ? (...inputs) => nd.exec(name, { inputs })
        : functionAt(path);
      const refused = of(UNTRACEABLE);
      assert.ok(
        [CASES, OTHER_CASES, UNTRACEABLE].flatMap(of).length > 0,
        'it has no case in tests/transforms/cases.js',
      );
      for (const [, inputs, call] of refused) nd.scope(() => checkRefusal(op, inputs, call));
      for (const [, inputs, call] of of(OTHER_CASES))
        nd.scope(() => checkAll(op, inputs, call, false));
      for (const [, inputs, call] of refused.length > 0 ? [] : of(CASES))
        nd.scope(() => checkAll(op, inputs, call, true));
    });
  }
});
