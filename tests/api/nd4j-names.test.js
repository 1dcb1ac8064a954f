// The names that nd.exec shares with ND4J: an alias must give ND4J's answer, and a name of our own
// must either give it or be marked as differing.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { ND4J_MEANINGS } from '../../bindings/generator/nd4j-ops.js';
import { assertArray, assertClose, assertFails, assertSameArray } from '../support/assertions.js';
import { arrayOf, assertTensors } from '../support/graph-case.js';
import * as nd from '../support/nd.js';
import { ownRecordings } from '../support/nd4j-call.js';

const ND4J_NAMES = new Set(nd.nd4j.ops());
const ALIASES = nd.ops().flatMap((name) => nd.opInfo(name).aliases);
const RECORDINGS = ownRecordings('aliases');

/** Where ND4J has iArgs, nd.exec has attrs. */
const WITH_ATTRS = {
  cast: [[[1.5, -2.5]], { dtype: 'int8' }, [7]],
  embedding_lookup: [[[1.5, 2.5], Int32Array.of(1, 1, 0)], {}, [0]],
};

describe("nd.exec's aliases", () => {
  for (const { name, op, inputs, outputs, check } of RECORDINGS) {
    it(`give ND4J's answer: ${name}`, () =>
      nd.scope(() => {
        const args = { inputs: inputs.map(arrayOf) };
        assertTensors(nd.exec(op, args), outputs, check);
        if (ND4J_NAMES.has(op)) assertTensors(nd.nd4j.exec(op, args), outputs, check);
      }));
  }

  for (const [op, [inputs, attrs, iArgs]] of Object.entries(WITH_ATTRS)) {
    it(`give ND4J's answer: ${op}`, () =>
      assertSameArray(nd.exec(op, { inputs, attrs })[0], nd.nd4j.exec(op, { inputs, iArgs })[0]));
  }

  it("are all compared, but var, which is NumPy's name for nd.var", () => {
    const compared = new Set([...RECORDINGS.map(({ op }) => op), ...Object.keys(WITH_ATTRS)]);
    assert.deepEqual(
      ALIASES.filter((alias) => ND4J_NAMES.has(alias) && !compared.has(alias)),
      ['var'],
    );
    assertArray(nd.exec('var', { inputs: [[1, 3]] })[0], 1);
  });

  it('point to nd4j.exec for a name that only ND4J has', () => {
    assertFails(() => nd.exec('mean_sqerr_loss'), 'unsupported', /call nd4j\.exec/);
  });
});

describe('the names of our own that ND4J shares', () => {
  it("give ND4J's numbers unless they are marked", () => {
    const unmarked = new Set(nd.ops().filter((name) => !ND4J_MEANINGS.has(name)));
    const calls = ['elementwise', 'reduce', 'shape', 'linalg']
      .flatMap(ownRecordings)
      .filter(({ op, outputs, check }) => unmarked.has(op) && outputs && check.kind === 'close')
      .filter(({ iArgs, tArgs, bArgs }) => [...iArgs, ...tArgs, ...bArgs].length === 0)
      .filter(({ inputs }) => inputs.every(({ dtype }) => dtype === inputs[0].dtype));
    assert.ok(calls.length > 50);
    for (const { op, inputs, outputs, check } of calls) {
      nd.scope(() => {
        const results = nd.exec(op, { inputs: inputs.map(arrayOf) });
        const wide = (x) => x.astype('float64');
        results.forEach((y, i) => assertClose(wide(y), wide(arrayOf(outputs[i])), check));
      });
    }
  });

  it('are marked only if ND4J has them', () => {
    assert.deepEqual(
      [...ND4J_MEANINGS.keys()].filter((name) => !ND4J_NAMES.has(name)),
      [],
    );
  });
});
