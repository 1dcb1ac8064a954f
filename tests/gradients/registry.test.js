// Walks the registry: every op that could have a gradient is checked against finite differences.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import * as nd from '../support/nd.js';
import { Chance, sizeOf } from '../support/random-arrays.js';
import { asPairs, CASES, FIRST_ORDER_ONLY, WITHOUT_SLOPE } from './cases.js';

const TOLERANCE = { rtol: 1e-5, atol: 1e-6 };

const pathsIn = (text) => text.trim().split(/\s+/);
const functionAt = (path) => path.split('.').reduce((space, key) => space[key], nd);

function couldHaveGradient({ differentiable, inputs, outputs }) {
  const givesFloats = outputs.some(({ dtype }) => !/^(bool|u?int\d+)$/.test(dtype));
  return differentiable && givesFloats && inputs.some(({ type }) => /^arrays?$/.test(type));
}

/** One number from all the float arrays, with unequal weights, and curved so as to test more. */
function summed(results) {
  const floats = [results]
    .flat(Infinity)
    .map(asPairs)
    .filter(({ dtype }) => dtype === 'float64');
  assert.ok(floats.length > 0, 'there is no float64 result');
  const terms = floats.map((y, k) => {
    const weights = nd.cos(nd.arange(y.size).add(k + 1)).reshape(y.shape);
    return nd.arcsinh(y).multiply(weights).sum();
  });
  return nd.sum(terms);
}

function checkBothOrders(op, inputs, call = (f, ...arrays) => f(...arrays)) {
  const chance = new Chance(inputs.length + 40);
  const filled = (shape) => Array.from({ length: sizeOf(shape) }, () => 0.2 + 0.6 * chance.next());
  const point = inputs.map((x) =>
    'length' in x ? nd.array(filled(x), { shape: x }) : nd.array(x.values),
  );
  const first = (arrays) => summed(call(op, ...arrays));
  const second = (arrays) => summed(nd.grad(first)(arrays));
  const isLimited = call === FIRST_ORDER_ONLY;
  if (isLimited) assert.throws(() => nd.grad(second)(point), { code: 'unsupported' });
  for (const [order, f] of Object.entries(isLimited ? { first } : { first, second })) {
    const { ok, worst } = nd.checkGradient(f, point, TOLERANCE);
    assert.ok(ok, `${order} order: ${JSON.stringify(worst)}`);
  }
}

describe('first and second derivatives', () => {
  for (const info of nd.ops().map(nd.opInfo)) {
    const path = info.function;
    const cases = CASES.filter(([paths]) => pathsIn(paths).includes(path));
    const isExempt = Object.keys(WITHOUT_SLOPE).flatMap(pathsIn).includes(path);
    if (cases.length === 0 && (isExempt || !couldHaveGradient(info))) continue;
    it(path, () => {
      assert.ok(cases.length > 0, 'it has no case in tests/gradients/cases.js');
      for (const [, inputs, call] of cases)
        nd.scope(() => checkBothOrders(functionAt(path), inputs, call));
    });
  }

  it('have no case for an op that does not exist', () => {
    const known = nd.ops().map((name) => nd.opInfo(name).function);
    const named = [...CASES.map(([paths]) => paths), ...Object.keys(WITHOUT_SLOPE)].flatMap(
      pathsIn,
    );
    assert.deepEqual(
      named.filter((path) => !known.includes(path)),
      [],
    );
  });
});
