// Gets the files of a model's folder, in any of the forms that a program or a page has them.
import { fail, inContext, refuse } from '../core/error.js';
import { isPlainObject } from '../core/options.js';
import { asBytes } from '../core/typed-array.js';
import { inNode } from '../core/host.js';
import type { Loading } from './loading.js';
import { type FileSource, orIoError } from './read.js';

/** Files by path, the files or handle of a folder pick, or the folder's address. */
export type FolderSource =
  | Readonly<Record<string, FileSource>>
  | ReadonlyMap<string, FileSource>
  | Iterable<File>
  | ArrayLike<File>
  | { readonly kind: 'directory' }
  | URL
  | string;

/** Reads a file by its path from the folder. */
export type Folder = (path: string) => Promise<Uint8Array>;

type Entry = readonly [path: string, file: unknown];

const LISTED_NAMES = 5;

const nameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

function listed(paths: readonly string[]): string {
  const shown = paths.slice(0, LISTED_NAMES).map((path) => `'${path}'`);
  return (paths.length > LISTED_NAMES ? [...shown, '…'] : shown).join(', ') || 'no files';
}

/** The address may be that of the main file. Its query, such as a token, goes with each request. */
function folderAt(location: URL | string, mainFile: string, loading: Loading): Folder {
  // A path may hold '?' or '#'; a URL has them escaped.
  const isPath = typeof location === 'string' && !location.includes('://') && inNode();
  const [, address = '', query = ''] = (isPath ? /(.*)/s : /([^?#]*)([^#]*)/).exec(
    String(location),
  )!;
  const base = address.endsWith(mainFile)
    ? address.slice(0, -mainFile.length)
    : address.replace(/(?<=[^/])$/, '/');
  return (path) => loading.readAllAt(base + path + query);
}

async function entriesUnder(folder: FileSystemDirectoryHandle, prefix = ''): Promise<Entry[]> {
  const entries: Entry[] = [];
  for await (const [name, handle] of folder) {
    if (handle.kind === 'file') entries.push([prefix + name, await handle.getFile()]);
    else for (const entry of await entriesUnder(handle, `${prefix}${name}/`)) entries.push(entry);
  }
  return entries;
}

function entryOf(item: unknown): Entry {
  if (Array.isArray(item) && typeof item[0] === 'string') return [item[0], item[1]];
  const { webkitRelativePath, name } = (item instanceof Blob ? item : {}) as Partial<File>;
  return [webkitRelativePath || name || refuse('a File, or a path and its file', item), item];
}

async function entriesOf(source: unknown, mainFile: string): Promise<Entry[]> {
  if (source instanceof Blob || source instanceof Response || asBytes(source)) {
    return [[mainFile, source]];
  }
  if (isPlainObject(source)) return Object.entries(source);
  const { kind, [Symbol.iterator]: iterator } = Object(source) as Record<PropertyKey, unknown>;
  if (kind === 'directory') {
    return orIoError('the folder', () => entriesUnder(source as FileSystemDirectoryHandle));
  }
  if (iterator) return Array.from(source as Iterable<unknown>, entryOf);
  refuse("files by path, a list of Files, a directory handle or the folder's URL", source);
}

/** The path of the main file that is least deep. A lone file is tried, to learn what it is. */
function mainPathAmong(paths: readonly string[], mainFile: string): string {
  const depthOf = (path: string) => path.split('/').length;
  const found = paths.filter((path) => nameOf(path) === mainFile);
  const least = found.reduce((depth, path) => Math.min(depth, depthOf(path)), Infinity);
  const nearest = found.filter((path) => depthOf(path) === least);
  if (nearest.length > 1) fail('argument', `expected one model, got ${listed(nearest)}`);
  return (
    nearest[0] ??
    paths.find((path) => paths.length === 1 || nameOf(path) === `${mainFile}txt`) ??
    fail('format', `${mainFile} is missing: got ${listed(paths)}`)
  );
}

/** The folder is the one that holds `mainFile`, which may be inside the one that was given. */
export async function openFolder(
  source: unknown,
  mainFile: string,
  loading: Loading,
): Promise<Folder> {
  if (typeof source === 'string' || source instanceof URL)
    return folderAt(source, mainFile, loading);
  const entries = await entriesOf(source, mainFile);
  const files = new Map(entries.map(([path, file]) => [path.replaceAll('\\', '/'), file]));
  const main = mainPathAmong([...files.keys()], mainFile);
  const root = main.slice(0, main.lastIndexOf('/') + 1);
  return async (path) => {
    // Files that were picked one by one have lost their folders.
    const places = path === mainFile ? [main] : [root + path, root + nameOf(path)];
    const place = places.find((candidate) => files.has(candidate));
    if (place === undefined) fail('format', `${path} is missing: give all of the model's folder`);
    try {
      return await loading.readAll(files.get(place));
    } catch (error) {
      throw inContext(place, error);
    }
  };
}
