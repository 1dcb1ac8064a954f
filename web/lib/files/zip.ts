// Zip archives.
import { fail, NdError, reasonOf } from '../core/error.js';
import { type UnzipFileInfo, unzipSync, zipSync } from 'fflate/browser';
import { checksumOf } from './checksum.js';
import { type DirectoryRecord, readDirectory } from './zip-directory.js';

const STORED_OR_DEFLATED = [0, 8];

export const isZip = (file: Uint8Array): boolean => file[0] === 0x50 && file[1] === 0x4b;

/** What archivers add on their own. */
export const isClutter = (path: string): boolean => /\/$|^__MACOSX\/|(^|\/)\.DS_Store$/.test(path);

/**
 * The files whose names are wanted, each checked against its own record in the directory. Nothing
 * is unpacked if together they would take more than `mostBytes`.
 */
export function unzip(
  archive: Uint8Array,
  mostBytes: number,
  isWanted: (name: string) => boolean,
): [name: string, content: Uint8Array][] {
  const listed: (UnzipFileInfo & { wanted: boolean })[] = [];
  let [packed, unpacked, count] = [0, 0, 0];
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
  let contents: Record<string, Uint8Array>;
  let records: DirectoryRecord[];
  try {
    unzipSync(archive, { filter: survey });
    records = readDirectory(archive);
    contents = unzipSync(archive, { filter: () => listed[count++]!.wanted });
  } catch (cause) {
    if (cause instanceof NdError) throw cause;
    const message = `the zip archive is damaged or cut short (${reasonOf(cause)})`;
    throw new NdError('format', message, { cause });
  }
  if (records.length !== listed.length) fail('format', "the zip archive's directory is damaged");
  const files = listed.filter(({ wanted }) => wanted).map(({ name }) => name);
  if (new Set(files).size < files.length) fail('format', 'two entries have the same name');
  listed.forEach(({ name, originalSize, wanted }, i) => {
    const refuse = (fault: string) => fail('format', `'${name}' is damaged: ${fault}`);
    if (!records[i]!.namesItsEntry) refuse('its entry has another name');
    if (wanted && checksumOf(contents[name]!) !== records[i]!.checksum) refuse('bad checksum');
    if (wanted && contents[name]!.length !== originalSize) refuse('wrong size');
  });
  return files.map((name) => [name, contents[name]!]);
}

/** The same files always give the same bytes. */
export const zip = (files: Record<string, Uint8Array>, compressed: boolean) =>
  zipSync(files, { level: compressed ? 6 : 0, mtime: new Date(1980, 0, 1) });
