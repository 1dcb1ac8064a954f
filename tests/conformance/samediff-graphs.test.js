import { describe } from 'node:test';
import { describeCases } from '../support/graph-case.js';
import { needs, readCases } from '../support/shared-cases.js';

const GRAPHS = 'nd4j/graphs.jsonl.gz';

describe("ND4J's graphs", needs(GRAPHS), () => describeCases(readCases(GRAPHS)));
