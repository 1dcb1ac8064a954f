// The gradients of ND4J's layers, losses and image ops, on the inputs of their recorded calls.
import { describe, it } from 'node:test';
import { numbersOf } from '../support/assertions.js';
import { checkGradients } from '../support/gradient-check.js';
import { arrayOf } from '../support/graph-case.js';
import * as nd from '../support/nd.js';
import { execOn, ownRecordings } from '../support/nd4j-call.js';

/** These draw at random, or give only indices. */
const WITHOUT_GRADIENT = /^(dropout|random_crop|non_max_suppression)/;
/** These compute in float32. They are linear, so a long step does no harm. */
const IN_FLOAT32 = /^(image_resize|resize_bicubic)/;

const isFloat = ({ dtype }) => dtype.startsWith('float');

/** The inputs to vary. A weight of 0, and rows without variance, lie on a discontinuity. */
function variedInputs({ op, inputs }) {
  return inputs.flatMap((tensor, i) => {
    const values = nd.scope(() => numbersOf(arrayOf(tensor)));
    const total = values.reduce((a, b) => a + b, 0);
    const isCounted = op.endsWith('loss') && i === 1 && (values.includes(0) || total === 0);
    const isMask = op.endsWith('attention') && values.includes(0);
    const isFlat = op === 'layer_norm' && values[0] === values[1];
    return isFloat(tensor) && !isCounted && !isMask && !isFlat ? [i] : [];
  });
}

for (const family of ['layers', 'windows', 'recurrent', 'losses', 'images']) {
  describe(`the gradients of ND4J's ${family}`, () => {
    for (const call of ownRecordings(family)) {
      const { name, op, inputs } = call;
      if (WITHOUT_GRADIENT.test(op) || !inputs.some(isFloat)) continue;
      it(name, () =>
        nd.scope(() => {
          const arrays = inputs.map(arrayOf).map((x) => (isFloat(x) ? x.astype('float64') : x));
          const varied = variedInputs(call);
          const run = (...given) => {
            const all = arrays.map((x, i) => given[varied.indexOf(i)] ?? x);
            const results = execOn(call, all);
            return nd.concat(results.filter(isFloat).map((y) => y.astype('float64').ravel()));
          };
          const point = varied.map((i) => arrays[i].toArray());
          if (!IN_FLOAT32.test(op)) checkGradients(run, point, { rtol: 1e-5, atol: 1e-6 });
          else checkGradients(run, point, { rtol: 1e-5, atol: 1e-5, step: 1 });
        }),
      );
    }
  });
}
