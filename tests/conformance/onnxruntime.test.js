// One program, on onnxruntime-web and on nd4wasm/onnxruntime, which must be imported second.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import * as theirs from 'onnxruntime-web';
import * as ours from 'nd4wasm/onnxruntime';
import { arrayOf, assertTensors } from '../support/graph-case.js';
import { needs, readCases } from '../support/shared-cases.js';

const MODELS = 'models.jsonl.gz';
/** onnxruntime-web reads -1, for a size without a name, as unsigned. */
const UNNAMED = 2 ** 32 - 1;

theirs.env.wasm.numThreads = 1;

const mapValues = (object, map) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, map(value)]));

async function program(ort, { model, inputs }) {
  const options = { executionProviders: ['wasm'], logSeverityLevel: 3 };
  const session = await ort.InferenceSession.create(Buffer.from(model, 'base64'), options);
  const feeds = mapValues(inputs, (x) => new ort.Tensor(x.dtype, arrayOf(x).data(), x.shape));
  const results = await session.run(feeds);
  const metadata = [session.inputMetadata, session.outputMetadata].map((list) =>
    list.map((each) => ({ ...each, shape: each.shape.map((n) => (n === UNNAMED ? -1 : n)) })),
  );
  await session.release();
  const recorded = ({ type, dims, data }) => ({
    dtype: type,
    shape: dims,
    data: Buffer.from(data.buffer, data.byteOffset, data.byteLength).toString('base64'),
  });
  const kinds = Object.entries(results).map(([name, { data }]) => [name, data.constructor]);
  return { metadata, kinds, tensors: mapValues(results, recorded) };
}

describe('whole ONNX models on both runtimes', needs(MODELS), () => {
  for (const recording of readCases(MODELS).filter(({ format }) => format === 'onnx')) {
    it(recording.name, async () => {
      const [expected, actual] = [await program(theirs, recording), await program(ours, recording)];
      assert.deepEqual([actual.metadata, actual.kinds], [expected.metadata, expected.kinds]);
      const arrays = mapValues(actual.tensors, arrayOf);
      assertTensors(arrays, expected.tensors, recording.check);
      assertTensors(arrays, recording.outputs, recording.check);
    });
  }
});
