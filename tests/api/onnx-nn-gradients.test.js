// The gradient of each neural-network op type for each input, against central differences.
import { it } from 'node:test';
import { assertCaseSlopes } from '../support/case-slopes.js';
import { readFixture } from '../support/shared-cases.js';

for (const recording of readFixture('onnx-nn-gradients.jsonl.gz')) {
  it(`differentiates ${recording.name}`, () =>
    assertCaseSlopes(recording, { dtype: 'float64', step: 1e-6, tolerance: 1e-6 }));
}
