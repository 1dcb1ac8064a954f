// A zip archive's directory. fflate reports too little of it, and writes one only without a pause.
import { fail } from '../core/error.js';

const END = { signature: 0x06054b50, size: 22, count: 10, length: 12, start: 16 };
const LOCATOR = { signature: 0x07064b50, size: 20, end: 8 };
const END_64 = { count: 32, length: 40, start: 48 };
const RECORD = { signature: 0x02014b50, size: 46, checksum: 16, sizes: 20, name: 28, header: 42 };
const HEADER = { signature: 0x04034b50, size: 30, name: 26 };
const ZIP_64_FIELD = 1;
/** In place of a number that is in the record's zip64 field. */
const ELSEWHERE = 0xffffffff;

export interface DirectoryRecord {
  checksum: number;
  /** Where the entry's content begins. */
  start: number;
  /** Whether the entry that it points to has the name that it gives. */
  namesItsEntry: boolean;
}

/** The records in their order. Reading past the archive's end throws a RangeError. */
export function readDirectory(archive: Uint8Array): DirectoryRecord[] {
  const view = new DataView(archive.buffer, archive.byteOffset, archive.length);
  const u16 = (at: number) => view.getUint16(at, true);
  const u32 = (at: number) => view.getUint32(at, true);
  const u64 = (at: number) => Number(view.getBigUint64(at, true));

  function extent(): [count: number, start: number, length: number] {
    let end = archive.length - END.size;
    while (u32(end) !== END.signature) end--;
    if (end < LOCATOR.size || u32(end - LOCATOR.size) !== LOCATOR.signature) {
      return [u16(end + END.count), u32(end + END.start), u32(end + END.length)];
    }
    end = u64(end - LOCATOR.size + LOCATOR.end);
    return [u64(end + END_64.count), u64(end + END_64.start), u64(end + END_64.length)];
  }

  function headerOf(record: number, fields: number): number {
    if (u32(record + RECORD.header) !== ELSEWHERE) return u32(record + RECORD.header);
    while (u16(fields) !== ZIP_64_FIELD) fields += 4 + u16(fields + 2);
    const sizes = [0, 4].filter((offset) => u32(record + RECORD.sizes + offset) === ELSEWHERE);
    return u64(fields + 4 + 8 * sizes.length);
  }

  const [count, start, length] = extent();
  const records: DirectoryRecord[] = [];
  let at = start;
  while (at < start + length && u32(at) === RECORD.signature) {
    const nameEnd = at + RECORD.size + u16(at + RECORD.name);
    const name = archive.subarray(at + RECORD.size, nameEnd);
    const header = headerOf(at, nameEnd);
    records.push({
      checksum: u32(at + RECORD.checksum),
      start: header + HEADER.size + u16(header + HEADER.name) + u16(header + HEADER.name + 2),
      namesItsEntry:
        u32(header) === HEADER.signature &&
        u16(header + HEADER.name) === name.length &&
        name.every((byte, i) => byte === archive[header + HEADER.size + i]),
    });
    // An extra field and a comment follow the name.
    at = nameEnd + u16(at + RECORD.name + 2) + u16(at + RECORD.name + 4);
  }
  if (at !== start + length || records.length !== count) {
    fail(
      'format',
      `the zip archive is damaged: it counts ${count} entries, and lists ${records.length}`,
    );
  }
  return records;
}

export interface PackedEntry {
  readonly name: string;
  readonly isDeflated: boolean;
  readonly checksum: number;
  readonly originalSize: number;
  readonly content: Uint8Array;
}

/** Little-endian. */
const fieldsOf = (width: number, ...values: number[]): number[] =>
  values.flatMap((value) => Array.from({ length: width }, (_, i) => (value >>> (8 * i)) & 255));

/** The pieces of an archive, in order. Every entry has the same date, which is zip's first. */
export function archiveOf(entries: readonly PackedEntry[]): Uint8Array[] {
  const [version, utf8Flag, deflateMethod, firstDay] = [20, 0x800, 8, 0x21];
  const [pieces, directory]: [Uint8Array[], number[][]] = [[], []];
  let size = 0;
  for (const { name, isDeflated, checksum, originalSize, content } of entries) {
    const text = new TextEncoder().encode(name);
    const common = [
      ...fieldsOf(2, version, utf8Flag, isDeflated ? deflateMethod : 0, 0, firstDay),
      ...fieldsOf(4, checksum, content.length, originalSize),
      ...fieldsOf(2, text.length, 0),
    ];
    const lead = [...fieldsOf(4, RECORD.signature), ...fieldsOf(2, version)];
    directory.push([...lead, ...common, ...fieldsOf(2, 0, 0, 0), ...fieldsOf(4, 0, size), ...text]);
    pieces.push(Uint8Array.from([...fieldsOf(4, HEADER.signature), ...common, ...text]), content);
    size += HEADER.size + text.length + content.length;
  }
  const [records, count] = [Uint8Array.from(directory.flat()), entries.length];
  if (count > 0xffff || size + records.length > ELSEWHERE) {
    fail('limit', 'an archive holds at most 65,535 entries and 4 GiB');
  }
  const end = [
    fieldsOf(4, END.signature, 0),
    fieldsOf(2, count, count),
    fieldsOf(4, records.length, size),
    [0, 0],
  ];
  return [...pieces, records, Uint8Array.from(end.flat())];
}
