// onnxruntime-web, held to one thread, running models of a single node.
import * as ort from 'onnxruntime-web';
import protobuf from 'protobufjs';

ort.env.wasm.numThreads = 1;

// The few fields of ONNX's schema that such a model needs.
const Model = protobuf
  .parse(
    `syntax = "proto3";
    message Model { int64 version = 1; Graph graph = 7; repeated Opset opsets = 8; }
    message Opset { int64 version = 2; }
    message Graph { repeated Node nodes = 1; string name = 2; repeated Value inputs = 11; repeated Value outputs = 12; }
    message Node { repeated string inputs = 1; repeated string outputs = 2; string op = 4; }
    message Value { string name = 1; Type type = 2; }
    message Type { Tensor tensor = 1; }
    message Tensor { int32 element = 1; }`,
  )
  .root.lookupType('Model');

const ELEMENT_TYPES = { float32: 1, float64: 11 };

/** A contestant that applies an ONNX op to copies of our arrays, and gives their dtype. */
export async function inOnnxRuntime(op, arrays) {
  const names = arrays.map((_, i) => `x${i}`);
  const value = (name) => ({ name, type: { tensor: { element: ELEMENT_TYPES[arrays[0].dtype] } } });
  const graph = {
    name: op,
    nodes: [{ op, inputs: names, outputs: ['y'] }],
    inputs: names.map(value),
    outputs: [value('y')],
  };
  const model = Model.encode({ version: 8, opsets: [{ version: 17 }], graph }).finish();
  const session = await ort.InferenceSession.create(model);
  // Loading it defines this global, which jax-js takes to mean that it has threads.
  delete globalThis.Worker;
  const feeds = Object.fromEntries(
    arrays.map((x, i) => [names[i], new ort.Tensor(x.dtype, x.data(), x.shape)]),
  );
  return { isAsync: true, run: () => session.run(feeds), read: ({ y }) => y.data };
}
