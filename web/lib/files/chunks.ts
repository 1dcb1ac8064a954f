// Reads a file a chunk at a time, in any of the forms that readers accept.
import { importFromNode } from '../core/host.js';
import { asBytes } from '../core/typed-array.js';
import { checkStatus, localPath, refuseSource } from './read.js';

export interface Chunks {
  /** For messages. */
  readonly name: string;
  /** Set once it is known. */
  size?: number;
  /** A server's word for the size, which is good only for showing progress. */
  statedSize?: number;
  /** Undefined at the end. A chunk is valid until the next call. */
  next(): Promise<Uint8Array | undefined> | Uint8Array | undefined;
}

interface FileHandle {
  stat(): Promise<{ size: number }>;
  read(target: Uint8Array): Promise<{ bytesRead: number }>;
  close(): Promise<void>;
}

const CHUNK_BYTES = 2 ** 20;

/** Lets go of a file or connection, whose failure to close concerns nobody. */
function releaseOn(stop: AbortSignal, release: () => Promise<unknown>): void {
  const run = () => void release().catch(() => undefined);
  if (stop.aborted) run();
  else stop.addEventListener('abort', run);
}

/** The length of a compressed body says little about what comes out of it. */
const statedSizeOf = ({ headers }: Response): number | undefined =>
  headers.has('content-encoding') ? undefined : Number(headers.get('content-length')) || undefined;

function readResponse(chunks: Chunks, response: Response, stop: AbortSignal): void {
  if (response.bodyUsed) throw new TypeError('its body has already been read');
  const reader = response.body?.getReader();
  if (reader) releaseOn(stop, () => reader.cancel());
  chunks.statedSize = statedSizeOf(checkStatus(response));
  chunks.next = async () => {
    const { done, value } = (await reader?.read()) ?? { done: true };
    if (done) return undefined;
    const bytes = asBytes(value);
    if (!bytes) throw new TypeError('its body is not a stream of bytes');
    return bytes;
  };
}

async function readLocalFile(chunks: Chunks, path: URL | string, stop: AbortSignal) {
  const fs = await importFromNode<{ open(path: URL | string): Promise<FileHandle> }>('fs/promises');
  const file = await fs.open(path);
  releaseOn(stop, () => file.close());
  // A pipe has no size.
  const { size } = await file.stat();
  if (size > 0) chunks.size = size;
  const buffer = new Uint8Array(Math.min(size || CHUNK_BYTES, CHUNK_BYTES));
  chunks.next = async () => {
    const { bytesRead } = await file.read(buffer);
    return bytesRead > 0 ? buffer.subarray(0, bytesRead) : undefined;
  };
}

/** It is opened when its first chunk is wanted. */
function opening(name: string, open: (chunks: Chunks) => unknown): Chunks {
  const chunks: Chunks = {
    name,
    async next() {
      await open(chunks);
      return chunks.next();
    },
  };
  return chunks;
}

/** `stop` ends a read that is waiting, and closes what is open. */
export const chunksAt = (location: string, stop: AbortSignal): Chunks =>
  opening(location, async (chunks) => {
    const path = localPath(location);
    if (path !== undefined) return readLocalFile(chunks, path, stop);
    readResponse(chunks, await fetch(location, { signal: stop }), stop);
  });

export function chunksOf(source: unknown, stop: AbortSignal): Chunks {
  // First, since Node takes a tenth of a second to load Response.
  const bytes = asBytes(source);
  if (bytes) {
    const left = [bytes];
    return { name: 'the bytes', size: bytes.length, next: () => left.pop() };
  }
  if (source instanceof URL) return chunksAt(source.href, stop);
  if (source instanceof Response) {
    const chunks = opening('the response', () => readResponse(chunks, source, stop));
    chunks.statedSize = statedSizeOf(source);
    return chunks;
  }
  if (!(source instanceof Blob)) refuseSource(source);
  let start = 0;
  // A blob's stream() may copy all of it at once.
  const next = async () =>
    start < source.size
      ? new Uint8Array(await source.slice(start, (start += CHUNK_BYTES)).arrayBuffer())
      : undefined;
  return { name: 'the blob', size: source.size, next };
}
