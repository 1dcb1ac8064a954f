import { describe } from 'node:test';
import { describeCases } from '../support/graph-case.js';
import { needs, readCases } from '../support/shared-cases.js';
import { TENSORFLOW_FAILURES } from './tensorflow-failures.js';

const SUITE = 'tensorflow-graphs.jsonl.gz';
const MODELS = 'models.jsonl.gz';

describe("ND4J's TensorFlow import suite", needs(SUITE), () =>
  describeCases(readCases(SUITE), TENSORFLOW_FAILURES),
);

describe('whole TensorFlow models', needs(MODELS), () =>
  describeCases(readCases(MODELS).filter(({ format }) => format === 'tensorflow')),
);
