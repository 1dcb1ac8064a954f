// Writes small TensorFlow GraphDefs.
import protobuf from 'protobufjs';

const { root } = protobuf.parse(`
  syntax = "proto3";
  message Dim { int64 size = 1; }
  message Shape { repeated Dim dim = 2; bool unknownRank = 3; }
  message Tensor {
    int32 dtype = 1; Shape shape = 2; bytes content = 4;
    repeated float floats = 5; repeated double doubles = 6; repeated int32 ints = 7;
    repeated bytes strings = 8;
    repeated int64 longs = 10; repeated bool bools = 11; repeated int32 halves = 13;
  }
  message List { repeated int64 i = 3; }
  message Attr {
    oneof value {
      List list = 1; bytes s = 2; int64 i = 3; float f = 4; bool b = 5; int32 type = 6;
      Shape shape = 7; Tensor tensor = 8; Name func = 10;
    }
  }
  message Node { string name = 1; string op = 2; repeated string input = 3; map<string, Attr> attr = 5; }
  message Versions { int32 producer = 1; }
  message Name { string name = 1; }
  message Signature { string name = 1; repeated Name input = 2; repeated Name output = 3; }
  message Function { Signature signature = 1; repeated Node node = 3; map<string, string> ret = 4; }
  message Library { repeated Function functions = 1; }
  message Graph { repeated Node node = 1; Library library = 2; Versions versions = 4; }
`);
const Graph = root.lookupType('Graph');

export const TYPE_CODES = {
  float32: 1,
  float64: 2,
  int32: 3,
  uint8: 4,
  int16: 5,
  int8: 6,
  string: 7,
  int64: 9,
  bool: 10,
  bfloat16: 14,
  uint16: 17,
  float16: 19,
  uint32: 22,
  uint64: 23,
};

export const typeAttr = (dtype) => ({ type: TYPE_CODES[dtype] });
export const intAttr = (value) => ({ i: String(value) });

export const shapeProto = (shape) =>
  shape ? { dim: shape.map((size) => ({ size: size ?? -1 })) } : { unknownRank: true };

export const placeholderNode = (name, dtype, shape) => ({
  name,
  op: 'Placeholder',
  attr: { dtype: typeAttr(dtype), shape: { shape: shapeProto(shape) } },
});

/** `elements` is `{ content: bytes }`, or one of the typed lists such as `{ ints: [1, 2] }`. */
export const constNode = (name, dtype, shape, elements) => ({
  name,
  op: 'Const',
  attr: {
    dtype: typeAttr(dtype),
    value: { tensor: { dtype: TYPE_CODES[dtype], shape: shapeProto(shape), ...elements } },
  },
});

/** A function of `a`, whose one result is the value `result` of its nodes. */
export const functionDef = (name, node, result) => ({
  signature: { name, input: [{ name: 'a' }], output: [{ name: 'r' }] },
  node,
  ret: { r: result },
});

export const graphDef = (nodes, functions) =>
  Graph.encode(Graph.fromObject({ node: nodes, library: functions && { functions } })).finish();
