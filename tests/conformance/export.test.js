// Whole models go out as ONNX, and onnxruntime must give their recorded outputs.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertClose, assertRejects } from '../support/assertions.js';
import { runExported } from '../support/exported.js';
import { arraysOf, assertTensors, importCase } from '../support/graph-case.js';
import * as nd from '../support/nd.js';
import { needs, readCases } from '../support/shared-cases.js';

const MODELS = 'models.jsonl.gz';
const INEXPRESSIBLE = { 'tensorflow/poisson_simulator': /random_poisson/ };

/** With one more row in each input whose first size is open. */
const withLargerBatch = (sd, feeds) =>
  Object.fromEntries(
    Object.entries(feeds).map(([name, x]) => [
      name,
      sd.get(name).shape?.[0] === null ? nd.concat([x, x.slice(':1')]) : x,
    ]),
  );

describe('exported models', needs(MODELS), () => {
  for (const recording of readCases(MODELS)) {
    it(recording.name, async () => {
      const sd = await importCase(recording);
      const [feeds, outputs] = [arraysOf(recording.inputs), Object.keys(recording.outputs)];
      if (recording.name in INEXPRESSIBLE) {
        return assertRejects(nd.exportOnnx(sd), 'unsupported', INEXPRESSIBLE[recording.name]);
      }
      const larger = withLargerBatch(sd, feeds);
      const model = await nd.exportOnnx(sd, { inputs: Object.keys(feeds), outputs });
      const [recorded, other] = await runExported(model, feeds, larger);
      assertTensors(recorded, recording.outputs, recording.check);
      const expected = sd.output(larger, outputs);
      for (const name of outputs) {
        assert.deepEqual(other[name].shape, expected[name].shape);
        assertClose(other[name], expected[name], recording.check);
      }
      sd.dispose();
    });
  }
});
