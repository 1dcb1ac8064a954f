// The safetensors container: a length, a JSON header, then the tensors' bytes.
import { bitsOf, type DType, DTYPES } from '../core/dtype.js';
import { describe, fail } from '../core/error.js';
import { isList, isPlainObject, type Options } from '../core/options.js';

export interface Tensor {
  readonly dtype: DType;
  readonly shape: readonly number[];
  readonly bytes: Uint8Array;
}

export const METADATA_KEY = '__metadata__';
const LENGTH_BYTES = 8;

const codeOf = (dtype: DType): string =>
  dtype === 'bool'
    ? 'BOOL'
    : `${dtype === 'bfloat16' ? 'BF' : dtype[0]!.toUpperCase()}${bitsOf(dtype)}`;

export function writeSafetensors(
  tensors: ReadonlyMap<string, Tensor>,
  metadata: Readonly<Record<string, string>>,
): Uint8Array<ArrayBuffer> {
  // Widest first, which aligns each without gaps.
  const ordered = [...tensors].sort(([, a], [, b]) => bitsOf(b.dtype) - bitsOf(a.dtype));
  let size = 0;
  const entries = ordered.map(([name, { dtype, shape, bytes }]) => {
    const offsets = [size, (size += bytes.length)];
    return [name, { dtype: codeOf(dtype), shape, data_offsets: offsets }] as const;
  });
  const json = JSON.stringify({ [METADATA_KEY]: metadata, ...Object.fromEntries(entries) });
  const header = new TextEncoder().encode(json);
  const start = LENGTH_BYTES + Math.ceil(header.length / 8) * 8;

  const file = new Uint8Array(start + size);
  new DataView(file.buffer).setBigUint64(0, BigInt(start - LENGTH_BYTES), true);
  file.fill(0x20, LENGTH_BYTES, start).set(header, LENGTH_BYTES);
  ordered.forEach(([, { bytes }], i) => file.set(bytes, start + entries[i]![1].data_offsets[0]!));
  return file;
}

export function corrupted(detail: string): never {
  fail('format', `the file is corrupted: ${detail}`);
}

const isCounts = (value: unknown): value is number[] =>
  isList(value) && value.every((item) => Number.isSafeInteger(item) && (item as number) >= 0);

/** Whether something else stands where the top of the length and the header's brace belong. */
export const isOtherKind = (file: Uint8Array): boolean =>
  file.length > LENGTH_BYTES &&
  (file[LENGTH_BYTES - 1] !== 0 || file[LENGTH_BYTES] !== '{'.charCodeAt(0));

function readHeader(file: Uint8Array): { header: Options; data: Uint8Array } {
  if (file.length <= LENGTH_BYTES) fail('format', `the file is truncated to ${file.length} bytes`);
  if (isOtherKind(file)) {
    const start = describe(new TextDecoder().decode(file.subarray(0, 24)));
    fail('format', `this is not a safetensors file, or it is corrupted: it begins ${start}`);
  }
  const length = new DataView(file.buffer, file.byteOffset).getBigUint64(0, true);
  const start = LENGTH_BYTES + Number(length);
  if (start > file.length) {
    fail('format', `the file is truncated: its header needs ${start} bytes, got ${file.length}`);
  }
  try {
    const text = new TextDecoder().decode(file.subarray(LENGTH_BYTES, start));
    return { header: JSON.parse(text) as Options, data: file.subarray(start) };
  } catch {
    corrupted('its header is not JSON');
  }
}

/** `tensors()` checks and finds the tensors, whose bytes are views of the file. */
export function readSafetensors(file: Uint8Array): {
  metadata: Options;
  tensors: () => Map<string, Tensor>;
} {
  const { header, data } = readHeader(file);
  const { [METADATA_KEY]: metadata, ...entries } = header;
  const tensors = () => {
    let used = 0;
    const found = Object.entries(entries).map(([name, entry]): [string, Tensor] => {
      const {
        dtype: code,
        shape,
        data_offsets: offsets,
      } = isPlainObject(entry) ? entry : ({} as Options);
      const dtype = DTYPES.find((candidate) => codeOf(candidate) === code);
      if (!dtype || !isCounts(shape) || !isCounts(offsets))
        corrupted(`tensor '${name}' is invalid`);
      const [first = 0, end = -1] = offsets;
      if (end - first !== shape.reduce((a, b) => a * b, bitsOf(dtype) / 8)) {
        corrupted(`the size of tensor '${name}' does not match its shape`);
      }
      used = Math.max(used, end);
      return [name, { dtype, shape, bytes: data.subarray(first, end) }];
    });
    if (used > data.length) fail('format', `the file is truncated by ${used - data.length} bytes`);
    if (used < data.length) corrupted(`${data.length - used} bytes follow the last tensor`);
    return new Map(found);
  };
  return { metadata: isPlainObject(metadata) ? metadata : {}, tensors };
}
