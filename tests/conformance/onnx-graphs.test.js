import { describe } from 'node:test';
import { describeCases } from '../support/graph-case.js';
import { needs, readCases } from '../support/shared-cases.js';
import { ONNX_FAILURES } from './onnx-failures.js';

const SUITE = 'onnx-graphs.jsonl.gz';
const MODELS = 'models.jsonl.gz';

describe("ONNX's backend suite", needs(SUITE), () =>
  describeCases(readCases(SUITE), ONNX_FAILURES),
);

describe('whole ONNX models', needs(MODELS), () =>
  describeCases(readCases(MODELS).filter(({ format }) => format === 'onnx')),
);
