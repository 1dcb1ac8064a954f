import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { runKernelCase } from '../support/kernel-case.js';
import { needs, readCases } from '../support/shared-cases.js';

const FILE = 'tensorflow-kernels.jsonl.gz';
const OPS = ['Lu', 'OneHot', 'Rank', 'RandomPoisson', 'RandomPoissonV2'];

describe("TensorFlow's recorded kernels", needs(FILE), () => {
  const recordings = readCases(FILE).filter(({ op }) => OPS.includes(op));

  it('has cases for every op', () => {
    assert.deepEqual(new Set(recordings.map(({ op }) => op)), new Set(OPS));
  });

  for (const recording of recordings) {
    it(recording.name, async () => {
      await runKernelCase(recording, { fed: false });
      await runKernelCase(recording, { fed: true });
    });
  }
});
