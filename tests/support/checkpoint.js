// Writes SavedModels in TensorFlow 1's form, of any size and with faults that TensorFlow never writes.
import protobuf from 'protobufjs';
import { constNode, graphDef, shapeProto, TYPE_CODES, typeAttr } from './graph-def.js';

const { root } = protobuf.parse(`
  syntax = "proto3";
  message Dim { int64 size = 1; }
  message Shape { repeated Dim dim = 2; }
  message Extent { int64 start = 1; optional int64 length = 2; }
  message Slice { repeated Extent extent = 1; }
  message Header { int32 shards = 1; }
  message Entry {
    int32 dtype = 1; Shape shape = 2; int64 shard = 3; int64 offset = 4; int64 size = 5;
    fixed32 checksum = 6; repeated Slice slices = 7;
  }
  message Value { string name = 1; }
  message Signature { map<string, Value> outputs = 2; }
  message Saver { string restore = 3; }
  message MetaGraph { bytes graph = 2; Saver saver = 3; map<string, Signature> signatures = 5; }
  message SavedModel { repeated MetaGraph graphs = 2; }
`);

const encode = (name, object) => {
  const type = root.lookupType(name);
  return type.encode(type.fromObject(object)).finish();
};
const varints = (...numbers) =>
  numbers.reduce((writer, number) => writer.uint32(number), protobuf.Writer.create()).finish();
const words = (...numbers) => Buffer.from(Uint32Array.from(numbers).buffer);

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, crc) => {
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0x82f63b78 : 0);
  return crc;
});

export function maskedChecksum(bytes) {
  const crc = ~bytes.reduce((sum, byte) => (sum >>> 8) ^ CRC_TABLE[(sum ^ byte) & 0xff], -1);
  return (((crc >>> 15) | (crc << 17)) + 0xa282ead8) >>> 0;
}

/** `pack` gives a block as it is stored, and then the byte that names its compression. */
export function sortedTable(entries, pack = (block) => [block, Buffer.of(0)]) {
  const parts = [];
  let offset = 0;
  const addBlock = (items) => {
    const rows = items.flatMap(([key, value]) => {
      return [varints(0, key.length, value.length), Buffer.from(key), value];
    });
    const block = Buffer.concat(pack(Buffer.concat([...rows, words(0, 1)])));
    parts.push(block, words(maskedChecksum(block)));
    const handle = varints(offset, block.length - 1);
    offset += block.length + 4;
    return handle;
  };
  const data = addBlock(entries);
  const handles = Buffer.concat([addBlock([]), addBlock([['~', data]])], 40);
  return Buffer.concat([...parts, handles, words(0x8b80fb57, 0xdb477524)]);
}

function modelOf(names, vectors) {
  const strings = names.map((name) => Buffer.from(name));
  const variables = names.flatMap((name, i) => {
    const attr = { dtype: typeAttr('float32'), shape: { shape: shapeProto([vectors[i].length]) } };
    const assign = { name: `${name}/assign`, op: 'Assign', input: [name, `saved:${i}`] };
    return [{ name, op: 'VariableV2', attr }, assign];
  });
  const graph = graphDef([
    ...variables,
    constNode('keys', 'string', [names.length], { strings }),
    constNode('empty', 'string', [names.length], {}),
    { name: 'saved', op: 'RestoreV2', input: ['empty', 'keys', 'empty'] },
    { name: 'restore', op: 'NoOp', input: names.map((name) => `^${name}/assign`) },
    { name: 'sum', op: 'AddN', input: names },
  ]);
  const signatures = { serving_default: { outputs: { y: { name: 'sum:0' } } } };
  return encode('SavedModel', { graphs: [{ graph, saver: { restore: 'restore' }, signatures }] });
}

/**
 * Its output `y` is the sum of the Float32Arrays. `overrides` replace fields of each entry, and
 * `pack` is sortedTable's.
 */
export function writeSavedModel(vectors, overrides = {}, pack = undefined) {
  const names = vectors.map((_, i) => `w${String(i).padStart(6, '0')}`);
  const contents = vectors.map(({ buffer }) => Buffer.from(buffer));
  let end = 0;
  const entries = contents.map((bytes, i) => {
    const place = { offset: end, size: bytes.length, checksum: maskedChecksum(bytes) };
    const type = { dtype: TYPE_CODES.float32, shape: shapeProto([vectors[i].length]) };
    end += bytes.length;
    return [names[i], encode('Entry', { ...type, ...place, ...overrides })];
  });
  return {
    'saved_model.pb': modelOf(names, vectors),
    'variables/variables.index': sortedTable(
      [['', encode('Header', { shards: 1 })], ...entries],
      pack,
    ),
    'variables/variables.data-00000-of-00001': Buffer.concat(contents),
  };
}
