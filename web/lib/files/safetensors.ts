// The safetensors container: a length, a JSON header, then the tensors' bytes.
import { bitsOf, type DType, DTYPES } from '../core/dtype.js';
import { describe, fail } from '../core/error.js';
import type { Handle } from '../core/native.js';
import { isList, isPlainObject, type Options } from '../core/options.js';
import { runningChecksum } from './checksum.js';
import { ByteList } from './byte-list.js';
import type { ByteStream } from './loading.js';

export interface Tensor {
  readonly dtype: DType;
  readonly shape: readonly number[];
}

/** Its bytes lie between these places of the file. */
export interface StoredTensor {
  /** Undefined for one of the format's that we lack, such as an 8-bit float. */
  readonly dtype: DType | undefined;
  readonly code: string;
  readonly shape: readonly number[];
  readonly name: string;
  readonly start: number;
  readonly end: number;
}

export const METADATA_KEY = '__metadata__';
const LENGTH_BYTES = 8;

const codeOf = (dtype: DType): string =>
  dtype === 'bool'
    ? 'BOOL'
    : `${dtype === 'bfloat16' ? 'BF' : dtype[0]!.toUpperCase()}${bitsOf(dtype)}`;

const bytesFor = ({ dtype, shape }: Tensor): number =>
  shape.reduce((a, b) => a * b, bitsOf(dtype) / 8);

/** `write` copies a tensor's bytes to their place in the file. */
export function writeSafetensors<T extends Tensor>(
  tensors: ReadonlyMap<string, T>,
  metadata: Readonly<Record<string, string>>,
  write: (tensor: T, target: Uint8Array) => void,
): Uint8Array<ArrayBuffer> {
  // Widest first, which aligns each without gaps.
  const ordered = [...tensors].sort(([, a], [, b]) => bitsOf(b.dtype) - bitsOf(a.dtype));
  let size = 0;
  const entries = ordered.map(([name, { dtype, shape }]) => {
    const offsets = [size, (size += bytesFor({ dtype, shape }))];
    return [name, { dtype: codeOf(dtype), shape, data_offsets: offsets }] as const;
  });
  const json = JSON.stringify({ [METADATA_KEY]: metadata, ...Object.fromEntries(entries) });
  const header = new TextEncoder().encode(json);
  const start = LENGTH_BYTES + Math.ceil(header.length / 8) * 8;

  const file = new Uint8Array(start + size);
  new DataView(file.buffer).setBigUint64(0, BigInt(start - LENGTH_BYTES), true);
  file.fill(0x20, LENGTH_BYTES, start).set(header, LENGTH_BYTES);
  ordered.forEach(([, tensor], i) =>
    write(tensor, file.subarray(...entries[i]![1].data_offsets.map((at) => start + at))),
  );
  return file;
}

/** The new metadata must be no longer than the old. */
export function replaceMetadata(
  file: Uint8Array,
  metadata: Readonly<Record<string, string>>,
): void {
  const length = Number(new DataView(file.buffer).getBigUint64(0, true));
  const header = file.subarray(LENGTH_BYTES, LENGTH_BYTES + length);
  const entries = JSON.parse(new TextDecoder().decode(header)) as Options;
  const json = JSON.stringify({ ...entries, [METADATA_KEY]: metadata });
  header.fill(0x20).set(new TextEncoder().encode(json));
}

export function corrupted(detail: string): never {
  fail('format', `the file is corrupted: ${detail}`);
}

const isCounts = (value: unknown): value is number[] =>
  isList(value) && value.every((item) => Number.isSafeInteger(item) && (item as number) >= 0);

/** Whether something else stands where the top of the length and the header's brace belong. */
const isOtherKind = (file: Uint8Array): boolean =>
  file.length > LENGTH_BYTES &&
  (file[LENGTH_BYTES - 1] !== 0 || file[LENGTH_BYTES] !== '{'.charCodeAt(0));

async function readHeader(stream: ByteStream, refuseKind: (file: Uint8Array) => void) {
  const head = new ByteList();
  if (!(await stream.read(LENGTH_BYTES + 1, head.append))) {
    fail('format', `the file is truncated to ${head.length} bytes`);
  }
  if (isOtherKind(head.bytes)) {
    await stream.read(Infinity, head.append);
    refuseKind(head.bytes);
    const start = describe(new TextDecoder().decode(head.bytes.subarray(0, 24)));
    fail('format', `this is not a safetensors file, or it is corrupted: it begins ${start}`);
  }
  const end = LENGTH_BYTES + Number(new DataView(head.room.buffer).getBigUint64(0, true));
  if (end > head.length && !(await stream.read(end - head.length, head.append))) {
    fail('format', `the file is truncated: its header needs ${end} bytes, got ${head.length}`);
  }
  try {
    return JSON.parse(new TextDecoder().decode(head.bytes.subarray(LENGTH_BYTES, end))) as Options;
  } catch {
    corrupted('its header is not JSON');
  }
}

/** Fails unless the file has that many bytes, if its size is known yet. */
function checkEnd({ size }: ByteStream, used: number): void {
  if (used > size) fail('format', `the file is truncated by ${used - size} bytes`);
  if (used < size && size < Infinity) corrupted(`${size - used} bytes follow the last tensor`);
}

/**
 * Reads up to the first tensor. `tensors()` checks them, and lists them in the file's order.
 * `refuseKind` may say what a file of another format is.
 */
export async function openSafetensors(
  stream: ByteStream,
  refuseKind: (file: Uint8Array) => void,
): Promise<{ metadata: Options; tensors: () => StoredTensor[] }> {
  const { [METADATA_KEY]: metadata, ...entries } = await readHeader(stream, refuseKind);
  const { position } = stream;
  const tensorOf = ([name, entry]: [string, unknown]): StoredTensor => {
    const {
      dtype: code,
      shape,
      data_offsets: offsets,
    } = isPlainObject(entry) ? entry : ({} as Options);
    const dtype = DTYPES.find((candidate) => codeOf(candidate) === code);
    if (typeof code !== 'string' || !isCounts(shape) || !isCounts(offsets)) {
      corrupted(`tensor '${name}' is invalid`);
    }
    const [first = 0, end = -1] = offsets;
    if (dtype ? end - first !== bytesFor({ dtype, shape }) : end < first) {
      corrupted(`the size of tensor '${name}' does not match its shape`);
    }
    return { name, dtype, code, shape, start: position + first, end: position + end };
  };
  return {
    metadata: isPlainObject(metadata) ? metadata : {},
    tensors: () =>
      Object.entries(entries)
        .map(tensorOf)
        .sort((a, b) => a.start - b.start || a.end - b.end),
  };
}

/** Reads the rest of the file. The arrays are the loading's. `sums` has any checksums to check. */
export async function readTensors(
  stream: ByteStream,
  stored: readonly StoredTensor[],
  isWanted: (name: string) => boolean,
  sums?: ReadonlyMap<string, number>,
): Promise<Map<string, Handle>> {
  const used = stored.reduce((last, { end }) => Math.max(last, end), stream.position);
  checkEnd(stream, used);
  const wanted = stored.filter(({ name }) => isWanted(name));
  const foreign = wanted.find(({ dtype }) => !dtype);
  if (foreign) fail('unsupported', `tensor '${foreign.name}' has the dtype ${foreign.code}`);
  const arrays = new Map<string, Handle>();
  for (const { name, dtype, shape, start, end } of wanted) {
    if (start < stream.position && start < end) corrupted(`tensor '${name}' overlaps another`);
    await stream.read(start - stream.position);
    const array = stream.loading.allocate(dtype!, shape);
    const addToSum = sums && runningChecksum();
    let sum = 0;
    const isWhole = await stream.read(end - start, (part, offset) => {
      array.write(part, offset);
      if (addToSum) sum = addToSum(part);
    });
    if (!isWhole) break;
    if (sums && sum !== sums.get(name)) corrupted(`tensor '${name}' fails its checksum`);
    arrays.set(name, array.finish());
  }
  await stream.read(Infinity);
  checkEnd(stream, used);
  return arrays;
}
