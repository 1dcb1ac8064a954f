// Zip archives.
import { fail, NdError, reasonOf } from '../core/error.js';
import { type UnzipFileInfo, unzipSync, zipSync } from 'fflate/browser';
import { checksumOf } from './checksum.js';

const DIRECTORY_RECORD = 0x02014b50;
const STORED_OR_DEFLATED = [0, 8];
const RECORD_SIZE = 46;
const CHECKSUM_OFFSET = 16;

/** fflate neither checks nor reports these, and damage to stored numbers shows in no other way. */
function recordedChecksums(archive: Uint8Array, count: number): Set<number> {
  const view = new DataView(archive.buffer, archive.byteOffset, archive.length);
  const checksums: number[] = [];
  for (let at = archive.length - RECORD_SIZE; at >= 0 && checksums.length < count; at--) {
    if (view.getUint32(at, true) !== DIRECTORY_RECORD) continue;
    checksums.push(view.getUint32(at + CHECKSUM_OFFSET, true));
  }
  return new Set(checksums);
}

/**
 * The files whose names are wanted, each checked against its checksum. Nothing is unpacked if
 * together they would take more than `mostBytes`.
 */
export function unzip(
  archive: Uint8Array,
  mostBytes: number,
  isWanted: (name: string) => boolean,
): [name: string, content: Uint8Array][] {
  const wanted: boolean[] = [];
  let [packed, unpacked, count] = [0, 0, 0];
  const survey = ({ name, compression, size, originalSize }: UnzipFileInfo): false => {
    if ((packed += size) > archive.length) fail('format', "the zip archive's entries overlap");
    wanted.push(isWanted(name));
    if (!wanted.at(-1)) return false;
    if (!STORED_OR_DEFLATED.includes(compression)) {
      fail('unsupported', `'${name}' is compressed by zip method ${compression}, not by deflate`);
    }
    if ((unpacked += originalSize) <= mostBytes) return false;
    fail('limit', `with '${name}' it unpacks to ${unpacked} bytes, and maxMemory is ${mostBytes}`);
  };
  let files: [string, Uint8Array][];
  try {
    unzipSync(archive, { filter: survey });
    files = Object.entries(unzipSync(archive, { filter: () => wanted[count++]! }));
  } catch (cause) {
    if (cause instanceof NdError) throw cause;
    const message = `the zip archive is damaged or cut short (${reasonOf(cause)})`;
    throw new NdError('format', message, { cause });
  }
  const checksums = recordedChecksums(archive, count);
  for (const [name, content] of files) {
    if (!checksums.has(checksumOf(content))) fail('format', `'${name}' is damaged: bad checksum`);
  }
  return files;
}

/** The same files always give the same bytes. */
export const zip = (files: Record<string, Uint8Array>, compressed: boolean) =>
  zipSync(files, { level: compressed ? 6 : 0, mtime: new Date(1980, 0, 1) });
