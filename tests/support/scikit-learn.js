// The recordings of scripts/fixtures/scikit_learn.py.
import assert from 'node:assert/strict';
import { assertClose } from './assertions.js';
import { readFixture } from './shared-cases.js';

/** JSON has null for NaN. */
function restored(tensors) {
  const entries = Object.entries(tensors).map(([name, x]) => {
    return [name, { ...x, data: x.data.map((value) => value ?? NaN) }];
  });
  return Object.fromEntries(entries);
}

export const EXPORTS = readFixture('scikit-learn.jsonl.gz').map((recording) => ({
  name: recording.name,
  model: Buffer.from(recording.model, 'base64'),
  inputs: restored(recording.inputs),
  outputs: restored(recording.outputs),
}));

/** The elements are strings or plain numbers. */
export function assertRecorded({ type, shape, data }, expected) {
  assert.deepEqual({ type, shape }, { type: expected.type, shape: expected.shape });
  if (type.startsWith('float')) assertClose(data, expected.data, { rtol: 1e-4, atol: 1e-5 });
  else assert.deepEqual(data, expected.data);
}
