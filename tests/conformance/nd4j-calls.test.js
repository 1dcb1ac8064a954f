import { describe, it } from 'node:test';
import * as nd from '../support/nd.js';
import { runNd4jCall } from '../support/nd4j-call.js';
import { needs, readCases } from '../support/shared-cases.js';

const FILE = 'nd4j/calls.jsonl.gz';

describe("ND4J's recorded calls", needs(FILE), () => {
  const names = new Set(nd.nd4j.ops());
  for (const recording of readCases(FILE)) {
    if (names.has(recording.op)) it(recording.name, () => runNd4jCall(recording));
  }
});
