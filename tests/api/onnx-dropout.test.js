import assert from 'node:assert/strict';
import { it } from 'node:test';
import { assertClose } from '../support/assertions.js';
import { importCase } from '../support/graph-case.js';
import * as nd from '../support/nd.js';
import { readFixture } from '../support/shared-cases.js';

const recordings = readFixture('onnx/nn-edges.jsonl.gz');
const modelNamed = (name) => importCase(recordings.find((recording) => recording.name === name));

// Both models have a ratio of 0.25. The bound on what is kept is five standard errors.
const feeds = { in0: nd.ones([10, 10, 10, 10], 'float32') };
function assertDropped(y, mask) {
  const kept = mask.astype('float32');
  assert.ok(Math.abs(kept.mean().item() - 0.75) < 0.022);
  assertClose(y, kept.divide(0.75), { rtol: 1e-6 });
}

it('drops what the mask says, and scales the rest', async () => {
  const sd = await modelNamed('a constant ratio');
  const { out0, out1 } = sd.output(feeds);
  assertDropped(out0, out1);
  sd.dispose();
});

it('drops at opset 10 only while the graph runs in training', async () => {
  const sd = await modelNamed("dropout by the run's mode");
  assertClose(sd.output(feeds).out0, feeds.in0, {});
  const { out0 } = sd.output(feeds, ['out0'], { training: true });
  assertDropped(out0, out0.greater(0));
  sd.dispose();
});
