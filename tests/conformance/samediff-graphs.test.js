import { describe } from 'node:test';
import { describeCases } from '../support/graph-case.js';
import * as nd from '../support/nd.js';
import { needs, readCases } from '../support/shared-cases.js';

const GRAPHS = 'nd4j/graphs.jsonl.gz';
const CONTROL_FLOW = ['switch', 'merge', 'enter', 'exit', 'next_iteration'];
const known = new Set([...nd.nd4j.ops(), ...CONTROL_FLOW]);
const hasRows = ({ ops }) => ops.every((op) => known.has(op));

describe("ND4J's graphs", needs(GRAPHS), () => describeCases(readCases(GRAPHS).filter(hasRows)));
