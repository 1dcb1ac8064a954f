import protobuf from 'protobufjs';

// The few fields of ONNX's schema that a model of one node needs.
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

/** A model that applies the op to inputs x0, x1 and so on, and gives y. */
export function singleNodeModel(op, dtype, arity) {
  const names = Array.from({ length: arity }, (_, i) => `x${i}`);
  const value = (name) => ({ name, type: { tensor: { element: ELEMENT_TYPES[dtype] } } });
  const graph = {
    name: op,
    nodes: [{ op, inputs: names, outputs: ['y'] }],
    inputs: names.map(value),
    outputs: [value('y')],
  };
  return Model.encode({ version: 8, opsets: [{ version: 17 }], graph }).finish();
}
