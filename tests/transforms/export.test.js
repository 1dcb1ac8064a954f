// Walks the registry: each op and its gradient export to a model with the same results, or are refused.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { CASES } from '../gradients/cases.js';
import { assertClose, assertType } from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { Chance, sizeOf } from '../support/random-arrays.js';
import { OTHER_CASES } from './cases.js';

/** ONNX's samplers draw values of their own. */
const DRAWS = /random\.|initializers\.|dropout/i;

const functionAt = (path) => path.split('.').reduce((space, key) => space[key], nd);

const gradientOf = (f) => (arrays) =>
  nd.grad((xs) =>
    f(xs)
      .map((y) => nd.arcsinh(y).sum())
      .reduce((a, b) => a.add(b)),
  )(arrays);

let exported = 0;

async function assertExportsOrRefuses(f, inputs) {
  const chance = new Chance(inputs.length + 40);
  const filled = (shape) => Array.from({ length: sizeOf(shape) }, () => 0.2 + 0.6 * chance.next());
  const arrays = inputs.map((x) =>
    'length' in x ? nd.array(filled(x), { shape: x }) : nd.array(x.values, { dtype: x.dtype }),
  );
  const sd = new nd.SameDiff();
  const placeholders = arrays.map(({ dtype, shape }, i) =>
    sd.placeholder(`x${i}`, { dtype, shape }),
  );
  const feeds = Object.fromEntries(arrays.map((x, i) => [`x${i}`, x]));
  const outputs = f(placeholders).map((y, i) => nd.identity(y, { name: `y${i}`, graph: sd }).name);
  const model = await nd.exportOnnx(sd, { inputs: placeholders, outputs }).catch((error) => {
    assert.equal(error.code, 'unsupported', error.message);
  });
  if (!model) return;
  exported++;
  const [actual, expected] = [await nd.importOnnx(model), sd].map((graph) =>
    graph.output(feeds, outputs),
  );
  for (const [name, y] of Object.entries(expected)) {
    assertType(actual[name], y.dtype, y.shape);
    // onnxruntime has some ops only in float32, which the exporter then uses.
    assertClose(actual[name], y, { rtol: 1e-4, atol: 1e-5 });
  }
}

describe('exporting each op', () => {
  for (const [paths, inputs, call = (f, ...xs) => f(...xs)] of [...CASES, ...OTHER_CASES]) {
    for (const path of paths
      .trim()
      .split(/\s+/)
      .filter((name) => !DRAWS.test(name))) {
      const f = (arrays) => [call(functionAt(path), ...arrays)].flat();
      it(path, () => assertExportsOrRefuses(f, inputs));
      if (!CASES.some(([, shapes]) => shapes === inputs)) continue;
      const floats = (arrays) => f(arrays).filter(({ dtype }) => dtype === 'float64');
      it(`the gradient of ${path}`, () =>
        assertExportsOrRefuses(
          (xs) => (floats(xs).length > 0 ? gradientOf(floats)(xs) : xs),
          inputs,
        ));
    }
  }

  it('succeeds for most', () => assert.ok(exported > 500, `${exported}`));
});
