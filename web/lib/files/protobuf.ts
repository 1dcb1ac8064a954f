// Streams a protobuf file into the module. Its large tensors each go to an array of their own, and
// the importer parses the rest, in which their fields are empty. This judges nothing: from anything
// unexpected on, the file is passed on as it is.
import type { Handle, StreamedFile } from '../core/native.js';
import { ByteList } from './byte-list.js';
import type { ByteStream } from './loading.js';

/** By their numbers, a message's fields that hold a tensor's elements, or that lead to such. */
export interface Layout {
  [field: number]: Layout | 'elements';
}

interface OpenField {
  readonly layout: Layout;
  /** Its length is written between these places, and its contents follow. */
  readonly lengthStart: number;
  readonly start: number;
  length: number;
}

/** Smaller tensors are copied. It is also how far ahead the file is read. */
const MIN_PART_BYTES = 4096;
const MAX_VARINT_BYTES = 10;
const MAX_DEPTH = 256;
const [VARINT, FIXED64, DELIMITED, FIXED32] = [0, 1, 2, 5];

export async function streamProtobuf(stream: ByteStream, root: Layout): Promise<StreamedFile> {
  const rest = new ByteList();
  const parts: [number, Handle][] = [];
  const open: OpenField[] = [];
  let at = 0;

  /** NaN if it is damaged. */
  const readVarint = (): number => {
    let value = 0;
    for (let i = 0; i < MAX_VARINT_BYTES && at < rest.length; i++) {
      const byte = rest.room[at++]!;
      value += (byte & 127) * 128 ** i;
      if (byte < 128) return value;
    }
    return NaN;
  };

  /** A varint may be longer than it needs to be, so nothing moves. */
  const shorten = (field: OpenField, bytes: number): void => {
    let value = (field.length -= bytes);
    for (let i = field.lengthStart; i < field.start; i++, value = Math.floor(value / 128)) {
      rest.room[i] = (value % 128) + (i + 1 < field.start ? 128 : 0);
    }
  };

  const takeOut = async (length: number): Promise<boolean> => {
    const part = stream.loading.allocate('uint8', [length]);
    const early = rest.length - at;
    part.write(rest.bytes.subarray(at), 0);
    if (!(await stream.read(length - early, (bytes, i) => part.write(bytes, early + i)))) {
      return false;
    }
    rest.length = at;
    parts.push([at, part.finish()]);
    for (const field of open) shorten(field, length);
    return true;
  };

  for (;;) {
    if (rest.length < at + 2 * MAX_VARINT_BYTES) {
      await stream.read(at + MIN_PART_BYTES - rest.length, rest.append);
    }
    let outer = open.at(-1);
    for (; outer && at >= outer.start + outer.length; outer = open.at(-1)) open.pop();
    const key = readVarint();
    const type = key % 8;
    if (type === FIXED64 || type === FIXED32) {
      at += type === FIXED64 ? 8 : 4;
      continue;
    }
    const lengthStart = at;
    const length = readVarint();
    if (type === VARINT && length >= 0) continue;
    const room = outer ? outer.start + outer.length : rest.length + stream.size - stream.position;
    if (type !== DELIMITED || !(at + length <= room) || length >= 2 ** 32) break;
    const layout = (outer?.layout ?? root)[(key - type) / 8];
    if (!layout || length < MIN_PART_BYTES || open.length === MAX_DEPTH) {
      at += length;
      continue;
    }
    open.push({ layout: layout === 'elements' ? {} : layout, lengthStart, start: at, length });
    if (layout === 'elements' && !(await takeOut(length))) break;
  }
  await stream.read(Infinity, rest.append);
  return { bytes: stream.loading.hold(rest.bytes), size: stream.position, parts };
}
