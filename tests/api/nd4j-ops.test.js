// The table of ND4J's ops, against the answers that scripts/fixtures/nd4j-calls.js has recorded.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { describe, it } from 'node:test';
import * as nd from '../support/nd.js';
import { ownRecordings, runNd4jCall } from '../support/nd4j-call.js';

const FAMILIES = [
  'elementwise',
  'reduce',
  'shape',
  'linalg',
  'layers',
  'windows',
  'recurrent',
  'losses',
  'images',
];

for (const family of FAMILIES) {
  describe(`ND4J's answers: ${family}`, () => {
    for (const recording of ownRecordings(family)) it(recording.name, () => runNd4jCall(recording));
  });
}

describe('nd.nd4j.ops', () => {
  it("has every op that SameDiff's namespaces reach", () => {
    const list = new URL('../fixtures/nd4j/namespace-ops.txt', import.meta.url);
    const reached = readFileSync(list, 'utf8').trim().split('\n');
    const names = nd.nd4j.ops();
    assert.equal(reached.length, 328);
    assert.deepEqual(
      reached.filter((name) => !names.includes(name)),
      [],
    );
    assert.deepEqual(names, [...new Set(names)].sort());
  });
});
