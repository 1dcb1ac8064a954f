// Gets the bytes of a file in any of the forms that readers accept.
import { fail, inContext, NdError, reasonOf, refuse } from '../core/error.js';
import { importFromNode, inNode } from '../core/host.js';
import { asBytes } from '../core/typed-array.js';

export type FileSource = Uint8Array | ArrayBuffer | Blob | Response | URL;

async function readLocalFile(location: URL | string): Promise<Uint8Array> {
  const fs = await importFromNode<{ readFile(path: URL | string): Promise<Uint8Array> }>(
    'fs/promises',
  );
  return fs.readFile(location);
}

export function checkStatus(response: Response): Response {
  if (response.ok) return response;
  fail('io', `${response.url || 'the response'} answered with HTTP status ${response.status}`);
}

const readResponse = async (response: Response): Promise<Uint8Array> =>
  new Uint8Array(await checkStatus(response).arrayBuffer());

export async function orIoError<T>(what: string, read: () => Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (cause) {
    if (cause instanceof NdError) throw cause;
    throw new NdError('io', `could not read ${what}: ${reasonOf(cause)}`, { cause });
  }
}

/** Undefined if it must be fetched. In Node, text that is no absolute URL is a path. */
export function localPath(location: string): URL | string | undefined {
  if (!inNode()) return undefined;
  if (location.startsWith('file:')) return new URL(location);
  return /^[a-z][a-z\d+.-]+:/i.test(location) ? undefined : location;
}

export function readLocation(location: URL | string): Promise<Uint8Array> {
  const text = String(location);
  return orIoError(text, async () => {
    const path = localPath(text);
    return path === undefined ? readResponse(await fetch(text)) : readLocalFile(path);
  });
}

export const refuseSource: (source: unknown) => never = (source) =>
  refuse('a Uint8Array, ArrayBuffer, Blob, Response or URL', source);

export async function readBytes(source: unknown): Promise<Uint8Array> {
  // First, since Node takes a tenth of a second to load Response.
  const bytes = asBytes(source);
  // Browsers decode no text in shared memory, which could also change while it is parsed.
  if (bytes)
    return bytes.buffer[Symbol.toStringTag] === 'SharedArrayBuffer' ? bytes.slice() : bytes;
  if (source instanceof URL) return readLocation(source);
  if (source instanceof Response) return orIoError('the response', () => readResponse(source));
  if (source instanceof Blob) {
    return orIoError('the blob', async () => new Uint8Array(await source.arrayBuffer()));
  }
  refuseSource(source);
}

/** Reads and parses a file for the public function of that name. */
export async function readFile<T>(
  reader: string,
  source: unknown,
  parse: (bytes: Uint8Array) => T | Promise<T>,
): Promise<T> {
  try {
    return await parse(await readBytes(source));
  } catch (error) {
    throw inContext(reader, error);
  }
}

/** `write` must read its arrays before it first waits, since they may change after that. */
export async function writeFile<T>(writer: string, write: () => T | Promise<T>): Promise<T> {
  try {
    return await write();
  } catch (error) {
    throw inContext(writer, error);
  }
}
