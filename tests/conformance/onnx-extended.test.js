import { describe } from 'node:test';
import { describeCases } from '../support/graph-case.js';
import { describeOptimized } from '../support/optimized-case.js';
import { needs, readCases } from '../support/shared-cases.js';

const SUITE = 'onnx-extended.jsonl.gz';

// The file's other groups need sequences and the domain ai.onnx.ml.
const supportedCases = () =>
  readCases(SUITE).filter(({ name }) => /^(microsoft|blocked|model)\//.test(name));

describe("onnxruntime's op types and 4-bit weights", needs(SUITE), () =>
  describeCases(supportedCases()),
);

describe(`optimised against plain: ${SUITE}`, needs(SUITE), () =>
  describeOptimized(supportedCases()),
);
