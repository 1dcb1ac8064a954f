import { describe, it } from 'node:test';
import { runKernelCase } from '../support/kernel-case.js';
import { needs, readCases } from '../support/shared-cases.js';

const FILE = 'tensorflow-kernels.jsonl.gz';

describe("TensorFlow's recorded kernels", needs(FILE), () => {
  for (const recording of readCases(FILE)) {
    it(recording.name, async () => {
      await runKernelCase(recording, { fed: false });
      await runKernelCase(recording, { fed: true });
    });
  }
});
