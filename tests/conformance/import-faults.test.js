import { describe } from 'node:test';
import { describeCases } from '../support/graph-case.js';
import { needs, readCases } from '../support/shared-cases.js';

const SUITE = 'import-faults.jsonl.gz';

describe('models that are easy to import wrongly', needs(SUITE), () =>
  describeCases(readCases(SUITE)),
);
