// Writes small ONNX models.
import protobuf from 'protobufjs';

const { root } = protobuf.parse(`
  syntax = "proto2";
  message Entry { optional string key = 1; optional string value = 2; }
  message Tensor {
    repeated int64 dims = 1; optional int32 dtype = 2; repeated float floats = 4 [packed = true];
    repeated int32 ints = 5; repeated string strings = 6; repeated int64 longs = 7;
    optional string name = 8;
    optional bytes raw = 9; repeated double doubles = 10; repeated uint64 naturals = 11;
    repeated Entry external = 13; optional int32 place = 14;
  }
  message Sparse { optional Tensor values = 1; optional Tensor indices = 2; repeated int64 dims = 3; }
  message Attribute {
    optional string name = 1; optional float f = 2; optional int64 i = 3; optional string s = 4;
    optional Tensor t = 5; optional Graph g = 6; repeated float floats = 7;
    repeated int64 ints = 8; repeated string strings = 9; optional int32 type = 20;
  }
  message Node {
    repeated string input = 1; repeated string output = 2; optional string op = 4;
    repeated Attribute attribute = 5; optional string domain = 7;
  }
  message Dim { optional int64 size = 1; optional string symbol = 2; }
  message Shape { repeated Dim dim = 1; }
  message TensorType { optional int32 dtype = 1; optional Shape shape = 2; }
  message Type { optional TensorType tensor = 1; optional Shape sequence = 4; }
  message Value { optional string name = 1; optional Type type = 2; }
  message Graph {
    repeated Node node = 1; repeated Tensor initializer = 5; repeated Value input = 11;
    repeated Value output = 12; repeated Sparse sparse = 15;
  }
  message Opset { optional string domain = 1; optional int64 version = 2; }
  message Function {
    optional string name = 1; repeated string input = 4; repeated string output = 5;
    repeated Node node = 7; optional string domain = 10;
  }
  message Model {
    optional int64 version = 1; optional Graph graph = 7; repeated Opset opset = 8;
    repeated Function functions = 25;
  }
`);
const Model = root.lookupType('Model');

export const TYPE_CODES = {
  float32: 1,
  uint8: 2,
  int8: 3,
  uint16: 4,
  int16: 5,
  int32: 6,
  int64: 7,
  string: 8,
  bool: 9,
  float16: 10,
  float64: 11,
  uint32: 12,
  uint64: 13,
  bfloat16: 16,
  float8e4m3fn: 17,
  uint4: 21,
  int4: 22,
};

const ATTRIBUTE_TYPES = { f: 1, i: 2, s: 3, t: 4, g: 5, floats: 6, ints: 7, strings: 8 };

/** Each attribute is written by its field, as in `{ axis: { i: 1 } }`. */
export const node = (op, input, output, attributes = {}) => ({
  op,
  input,
  output,
  attribute: Object.entries(attributes).map(([name, value]) => ({
    name,
    type: ATTRIBUTE_TYPES[Object.keys(value)[0]],
    ...value,
  })),
});

/** The same, of the domain of classical models. */
export const mlNode = (...parts) => ({ ...node(...parts), domain: 'ai.onnx.ml' });

/** A size is a number or a symbol. */
export function input(name, dtype, shape) {
  const dim = shape?.map((size) => (typeof size === 'string' ? { symbol: size } : { size }));
  return { name, type: { tensor: { dtype: TYPE_CODES[dtype], shape: dim && { dim } } } };
}

/** `elements` is `{ raw: bytes }`, or one of the typed lists such as `{ floats: [1, 2] }`. */
export const tensor = (name, dtype, dims, elements) => ({
  name,
  dtype: TYPE_CODES[dtype],
  dims,
  ...elements,
});

/** An output is a name, or has a type as an input does. */
export const graph = ({ output, ...parts }) => ({
  ...parts,
  output: output.map((value) => (typeof value === 'string' ? { name: value } : value)),
});

export function onnxModel(parts, { opset = 21, functions = [] } = {}) {
  const model = { version: 10, graph: graph(parts), opset: [{ version: opset }], functions };
  if (parts.node?.some(({ domain }) => domain === 'ai.onnx.ml')) {
    model.opset.push({ domain: 'ai.onnx.ml', version: 3 });
  }
  return Model.encode(Model.fromObject(model)).finish();
}
