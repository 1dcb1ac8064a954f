import { describe } from 'node:test';
import { describeOptimized } from '../support/optimized-case.js';
import { needs, readCases } from '../support/shared-cases.js';
import { ONNX_FAILURES } from './onnx-failures.js';
import { TENSORFLOW_FAILURES } from './tensorflow-failures.js';

const FAILURES = { ...ONNX_FAILURES, ...TENSORFLOW_FAILURES };

for (const file of ['tensorflow-graphs.jsonl.gz', 'onnx-graphs.jsonl.gz', 'models.jsonl.gz']) {
  describe(`optimised against plain: ${file}`, needs(file), () =>
    describeOptimized(readCases(file).filter(({ name }) => !FAILURES[name])),
  );
}
