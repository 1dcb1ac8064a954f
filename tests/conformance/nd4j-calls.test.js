import { describe, it } from 'node:test';
import { runNd4jCall } from '../support/nd4j-call.js';
import { needs, readCases } from '../support/shared-cases.js';

const FILE = 'nd4j/calls.jsonl.gz';

describe("ND4J's recorded calls", needs(FILE), () => {
  for (const recording of readCases(FILE)) it(recording.name, () => runNd4jCall(recording));
});
