// Zip archives.
import { fail, NdError, reasonOf } from '../core/error.js';
import { unzipSync, zipSync } from 'fflate/browser';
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

/** The files whose names are wanted, each checked against its checksum. */
export function unzip(
  archive: Uint8Array,
  isWanted: (name: string) => boolean,
): [name: string, content: Uint8Array][] {
  let count = 0;
  const filter = ({ name, compression }: { name: string; compression: number }): boolean => {
    count++;
    if (!isWanted(name)) return false;
    if (STORED_OR_DEFLATED.includes(compression)) return true;
    fail('unsupported', `'${name}' is compressed by zip method ${compression}, not by deflate`);
  };
  let files: [string, Uint8Array][];
  try {
    files = Object.entries(unzipSync(archive, { filter }));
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
