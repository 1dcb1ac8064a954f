import { describe } from 'node:test';
import { describeCases } from '../support/graph-case.js';
import { describeOptimized } from '../support/optimized-case.js';
import { needs, readCases } from '../support/shared-cases.js';

const SUITE = 'onnx-extended.jsonl.gz';

describe(
  "onnxruntime's op types, 4-bit weights, classical models and sequences",
  needs(SUITE),
  () => describeCases(readCases(SUITE)),
);

describe(`optimised against plain: ${SUITE}`, needs(SUITE), () =>
  describeOptimized(readCases(SUITE)),
);
