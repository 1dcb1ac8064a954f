import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { describe, it } from 'node:test';
import { assertSameArray } from '../support/assertions.js';
import { arrayOf, assertTensors, reloaded } from '../support/graph-case.js';
import * as nd from '../support/nd.js';
import { casePath, needs } from '../support/shared-cases.js';

/** Each file of the folder, with what is expected of it. */
function filesIn(folder) {
  const read = (name) => readFileSync(casePath(`${folder}/${name}`));
  const expectations = JSON.parse(read('expected.json'));
  return readdirSync(casePath(folder))
    .filter((name) => name !== 'expected.json')
    .map((name) => [name, read(name), expectations[name]]);
}

const byName = (values, items) => Object.fromEntries(values.map(({ name }, i) => [name, items[i]]));

describe('arrays that ND4J wrote', needs('nd4j/arrays'), () => {
  for (const [name, file, tensor] of filesIn('nd4j/arrays')) {
    it(name, async () => assertSameArray(await nd.nd4j.read(file), arrayOf(tensor)));
  }
});

describe('archives that DL4J wrote', needs('nd4j/dl4j'), () => {
  for (const [name, file, { inputs, outputs, check, normalizedInput }] of filesIn('nd4j/dl4j')) {
    it(name, async () => {
      for (const sd of await reloaded(await nd.importDl4j(file))) {
        assert.deepEqual([sd.inputs.length, sd.outputs.length], [inputs.length, outputs.length]);
        const expected = byName(sd.outputs, outputs);
        if (normalizedInput) expected['input/normalized'] = normalizedInput;
        const feeds = byName(sd.inputs, inputs.map(arrayOf));
        assertTensors(sd.output(feeds, Object.keys(expected)), expected, check);
        sd.dispose();
      }
    });
  }
});
