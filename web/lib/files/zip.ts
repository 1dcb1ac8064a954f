// Zip archives.
import { fail, NdError, reasonOf } from '../core/error.js';
import { Deflate, Inflate, type UnzipFileInfo, unzipSync } from 'fflate/browser';
import { nextTask, Pacer } from '../core/pacer.js';
import { ByteList } from './byte-list.js';
import { pacedChecksum } from './checksum.js';
import {
  archiveOf,
  type DirectoryRecord,
  type PackedEntry,
  readDirectory,
} from './zip-directory.js';

/** Between pauses. Inflating may make a thousand bytes of one. */
const [INFLATED_PART, DEFLATED_PART, COPIED_PART] = [2 ** 12, 2 ** 14, 2 ** 20];
const STORED_OR_DEFLATED = [0, 8];

export const isZip = (file: Uint8Array): boolean => file[0] === 0x50 && file[1] === 0x4b;

/** What archivers add on their own. */
export const isClutter = (path: string): boolean => /\/$|^__MACOSX\/|(^|\/)\.DS_Store$/.test(path);

function damaged(cause: unknown): never {
  if (cause instanceof NdError) throw cause;
  const message = `the zip archive is damaged or cut short (${reasonOf(cause)})`;
  throw new NdError('format', message, { cause });
}

/** It stops once the content is longer than it should be. */
async function inflate(packed: Uint8Array, size: number, pacer: Pacer): Promise<Uint8Array> {
  const content = new ByteList(size);
  const stream = new Inflate(content.append);
  await pacer.inParts(packed, INFLATED_PART, (part, isLast) => {
    if (content.length <= size) stream.push(part, isLast);
  });
  return content.bytes;
}

/**
 * The files whose names are wanted, each checked against its own record in the directory. Nothing
 * is unpacked if together they would take more than `mostBytes`.
 */
export async function unzip(
  archive: Uint8Array,
  mostBytes: number,
  isWanted: (name: string) => boolean,
): Promise<[name: string, content: Uint8Array][]> {
  const listed: (UnzipFileInfo & { wanted: boolean })[] = [];
  let [packed, unpacked] = [0, 0];
  const survey = (entry: UnzipFileInfo): false => {
    const { name, compression, size, originalSize } = entry;
    if ((packed += size) > archive.length) fail('format', "the zip archive's entries overlap");
    const wanted = isWanted(name);
    listed.push({ ...entry, wanted });
    if (!wanted) return false;
    if (!STORED_OR_DEFLATED.includes(compression)) {
      fail('unsupported', `'${name}' is compressed by zip method ${compression}, not by deflate`);
    }
    if ((unpacked += originalSize) <= mostBytes) return false;
    fail('limit', `with '${name}' it unpacks to ${unpacked} bytes, and maxMemory is ${mostBytes}`);
  };
  let records: DirectoryRecord[];
  try {
    unzipSync(archive, { filter: survey });
    records = readDirectory(archive);
  } catch (cause) {
    damaged(cause);
  }
  if (records.length !== listed.length) fail('format', "the zip archive's directory is damaged");
  const files = listed.filter(({ wanted }) => wanted).map(({ name }) => name);
  if (new Set(files).size < files.length) fail('format', 'two entries have the same name');
  const pacer = new Pacer();
  const contents: [string, Uint8Array][] = [];
  for (const [i, { name, compression, size, originalSize, wanted }] of listed.entries()) {
    const { namesItsEntry, start, checksum } = records[i]!;
    const refuse = (fault: string) => fail('format', `'${name}' is damaged: ${fault}`);
    if (!namesItsEntry) refuse('its entry has another name');
    if (!wanted) continue;
    const stored = archive.subarray(start, start + size);
    const content = compression
      ? await inflate(stored, originalSize, pacer).catch(damaged)
      : stored;
    if (content.length !== originalSize) refuse('wrong size');
    if ((await pacedChecksum(content, pacer)) !== checksum) refuse('bad checksum');
    contents.push([name, content]);
  }
  return contents;
}

async function deflate(content: Uint8Array, pacer: Pacer): Promise<Uint8Array> {
  const packed = new ByteList(content.length);
  const stream = new Deflate(packed.append);
  await pacer.inParts(content, DEFLATED_PART, (part, isLast) => stream.push(part, isLast));
  return packed.bytes;
}

/** The same files always give the same bytes. */
export async function zip(
  files: readonly (readonly [string, Uint8Array])[],
  isDeflated: boolean,
): Promise<Uint8Array<ArrayBuffer>> {
  // Copying the files has used up this turn.
  await nextTask();
  const pacer = new Pacer();
  const entries: PackedEntry[] = [];
  for (const [name, original] of files) {
    const checksum = await pacedChecksum(original, pacer);
    const content = isDeflated ? await deflate(original, pacer) : original;
    entries.push({ name, isDeflated, checksum, originalSize: original.length, content });
  }
  const pieces = archiveOf(entries);
  const archive = new ByteList(pieces.reduce((size, { length }) => size + length, 0));
  for (const piece of pieces) await pacer.inParts(piece, COPIED_PART, archive.append);
  return archive.room as Uint8Array<ArrayBuffer>;
}
