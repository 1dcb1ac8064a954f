// The valid files that mutation starts from: the fixtures, and the shared cases if they are there.
import { existsSync, readdirSync } from 'node:fs';
import protobuf from 'protobufjs';
import { maskedChecksum, sortedTable, writeSavedModel } from '../support/checkpoint.js';
import { casePath, readCases, readFixture } from '../support/shared-cases.js';
import { delimited, FIXED32, parseMessage, valuesOf, writeMessage } from './message.js';

/** Larger files are slow, and their mutations land in weights. */
const MAX_BYTES = 12_000;

/** `format` is 'tensorflow', 'onnx' or 'samediff'. */
export function modelSeeds(format, { shared }) {
  const fixtures = readdirSync(new URL(`../fixtures/${format}`, import.meta.url));
  const cases = format === 'samediff' ? 'nd4j/graphs.jsonl.gz' : `${format}-graphs.jsonl.gz`;
  return [
    ...fixtures.flatMap((file) => readFixture(`${format}/${file}`)),
    ...(shared && existsSync(casePath(cases)) ? readCases(cases) : []),
  ]
    .map(({ model }) => Buffer.from(model, 'base64'))
    .filter((model) => model.length <= MAX_BYTES);
}

// A SavedModel is packed as one message, so that one mutator serves all its files and the index's
// checksums can be made afterwards. An entry has its key as field 1 and its value as field 2.
// Field 4, which only the native fuzzer reads, holds bytes to append to the index's block.
const [MODEL, ENTRY, SHARD, LOOSE_ROWS, SIGNATURE] = [1, 2, 3, 4, 5];
const INDEX_PATH = 'variables/variables.index';

function* rowsAt(table, handle) {
  const [offset, size] = [handle.uint32(), handle.uint32()];
  const end = offset + size - 4 * (table.readUInt32LE(offset + size - 4) + 1);
  const reader = protobuf.Reader.create(table.subarray(offset, end));
  const take = (count) => reader.buf.subarray(reader.pos, reader.skip(count).pos);
  for (let key = Buffer.of(); reader.pos < reader.len;) {
    const [shared, unshared, valueSize] = [reader.uint32(), reader.uint32(), reader.uint32()];
    key = Buffer.concat([key.subarray(0, shared), take(unshared)]);
    yield [key, take(valueSize)];
  }
}

function entriesOf(table) {
  const footer = protobuf.Reader.create(table.subarray(-48)).skip().skip();
  return [...rowsAt(table, footer)].flatMap(([, handle]) => [
    ...rowsAt(table, protobuf.Reader.create(handle)),
  ]);
}

function pack(files, signature) {
  const entries = files[INDEX_PATH] ? entriesOf(files[INDEX_PATH]) : [];
  const shards = Object.keys(files).filter((path) => path.includes('.data-'));
  return writeMessage([
    delimited(MODEL, files['saved_model.pb']),
    ...entries.map(([key, value]) =>
      delimited(ENTRY, writeMessage([delimited(1, key), delimited(2, value)])),
    ),
    ...shards.sort().map((path) => delimited(SHARD, files[path])),
    delimited(LOOSE_ROWS, ''),
    delimited(SIGNATURE, signature),
  ]);
}

export function savedModelSeeds() {
  const recorded = readFixture('saved-models.jsonl.gz').flatMap(({ files, signatures }) => {
    const decoded = Object.entries(files).map(([path, text]) => [
      path,
      Buffer.from(text, 'base64'),
    ]);
    return Object.keys(signatures).map((name) => pack(Object.fromEntries(decoded), name));
  });
  const small = writeSavedModel([Float32Array.of(1, 2, 3), Float32Array.of(4, 5, 6)]);
  return [...recorded, pack(small, 'serving_default')];
}

function withChecksum(entry, shards) {
  const fields = parseMessage(entry);
  const [dtype, shard, offset, size] = [1, 3, 4, 5].map((n) => Number(valuesOf(fields, n)[0] ?? 0));
  const isString = dtype === 7;
  if (isString || !shards[shard]) return entry;
  const checksum = maskedChecksum(shards[shard].subarray(offset, offset + size));
  const value = Buffer.from(Uint32Array.of(checksum).buffer);
  return writeMessage([...fields, { number: 6, type: FIXED32, value }]);
}

/** The arguments of importSavedModel. Throws if a mutation has spoilt the packing itself. */
export function unpackSavedModel(packed) {
  const fields = parseMessage(packed);
  const shards = valuesOf(fields, SHARD);
  const entries = valuesOf(fields, ENTRY).map((entry) => {
    const [key, value] = parseMessage(entry).map((field) => field.value);
    return [key, withChecksum(value, shards)];
  });
  const digits = (number) => String(number).padStart(5, '0');
  const files = {
    'saved_model.pb': valuesOf(fields, MODEL)[0],
    [INDEX_PATH]: sortedTable(entries),
  };
  shards.forEach((shard, i) => {
    files[`variables/variables.data-${digits(i)}-of-${digits(shards.length)}`] = shard;
  });
  return [files, { signature: String(valuesOf(fields, SIGNATURE)[0]) }];
}
