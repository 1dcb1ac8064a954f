// Gradients and vmap of ND4J's array ops, on those of their recorded calls that are in float64.
import { describe, it } from 'node:test';
import { assertClose } from '../support/assertions.js';
import { checkGradients } from '../support/gradient-check.js';
import { arrayOf } from '../support/graph-case.js';
import * as nd from '../support/nd.js';
import { execOn, ownRecordings } from '../support/nd4j-call.js';

const isWide = ({ dtype }) => dtype === 'float64';

/** The square U or V of a matrix that is not square is not unique, and has no gradient. */
const isUnique = ({ op, iArgs }) => op !== 'svd' || iArgs[0] === 0;

const CALLS = ['elementwise', 'reduce', 'shape', 'linalg']
  .flatMap(ownRecordings)
  .filter(
    ({ op, inputs, outputs }) =>
      inputs.some(isWide) && outputs?.some(isWide) && op !== 'random_poisson',
  )
  .filter(isUnique);

/** The call as a function of its float64 inputs, and those inputs. */
function functionOf(call) {
  const arrays = call.inputs.map(arrayOf);
  const varied = arrays.filter(isWide);
  const run = (...given) => {
    const results = execOn(
      call,
      arrays.map((x) => given[varied.indexOf(x)] ?? x),
    );
    return nd.concat(results.filter(isWide).map((y) => y.ravel()));
  };
  return [run, varied];
}

describe("the gradients of ND4J's array ops", () => {
  for (const call of CALLS) {
    it(call.name, () =>
      nd.scope(() => {
        const [run, point] = functionOf(call);
        checkGradients(
          run,
          point.map((x) => x.toArray()),
          { rtol: 1e-5, atol: 1e-6 },
        );
      }),
    );
  }
});

describe("vmap of ND4J's array ops", () => {
  for (const call of CALLS) {
    it(call.name, () =>
      nd.scope(() => {
        const [run, first] = functionOf(call);
        const second = first.map((x) => x.multiply(0.99));
        const batched = nd.vmap(run)(...first.map((x, i) => nd.stack([x, second[i]])));
        assertClose(batched, nd.stack([run(...first), run(...second)]), {
          rtol: 1e-10,
          atol: 1e-12,
        });
      }),
    );
  }
});
