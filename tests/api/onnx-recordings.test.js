// Models of single ops and of control flow, against what ONNX's own runtimes gave for them.
import { describeFixtures } from '../support/graph-case.js';

describeFixtures('onnx');
