// Compiles the module's file, while it downloads if that can be done.
import { describe, fail, NdError, reasonOf } from '../core/error.js';
import { ByteList } from '../files/byte-list.js';
import { checkStatus, localPath, orIoError, readLocation } from '../files/read.js';

/** A memory, with a maximum, of from 64 to 65,536 pages: see CMakeLists.txt. */
const MEMORY_IMPORT = [0x02, 0x01, 0x40, 0x80, 0x80, 0x04];
const SHARED_WITH_MAXIMUM = 0x03;

/** Makes the module import its memory as shared. False if these bytes end before that import. */
function markShared(bytes: Uint8Array): boolean {
  const place = bytes.findIndex((_, i) => MEMORY_IMPORT.every((byte, j) => bytes[i + j] === byte));
  if (place >= 0) bytes[place + 1] = SHARED_WITH_MAXIMUM;
  return place >= 0;
}

function withSharedMemory({ body, headers }: Response): Response {
  let held: ByteList | undefined = new ByteList();
  const marking = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, output) {
      held?.append(chunk);
      if (held && !markShared(held.bytes)) return;
      output.enqueue(held?.bytes ?? chunk);
      held = undefined;
    },
  });
  return new Response(body!.pipeThrough(marking), { headers });
}

/** A response if the engine can compile it as it comes, which only one type allows. */
async function open(location: string): Promise<Response | Uint8Array> {
  if (localPath(location)) return readLocation(location);
  return orIoError(location, async () => {
    const response = checkStatus(await fetch(location));
    const canStream = response.headers.get('content-type') === 'application/wasm';
    return canStream ? response : new Uint8Array(await response.arrayBuffer());
  });
}

function compileWhole(file: Uint8Array, location: string, shared: boolean) {
  if (String.fromCharCode(...file.subarray(0, 4)) !== '\0asm') {
    const start = describe(new TextDecoder().decode(file.subarray(0, 20)));
    fail('format', `${location} is not a WebAssembly file: it begins ${start}`);
  }
  const bytes = new Uint8Array(file);
  if (shared) markShared(bytes);
  return WebAssembly.compile(bytes);
}

export type Compiler = (shared: boolean) => Promise<WebAssembly.Module>;

/** It downloads once, though a start with shared memory may be followed by one without. */
export function compilerOf(location: string): Compiler {
  let opening: ReturnType<typeof open> | undefined;
  return async (shared) => {
    const file = await (opening ??= open(location));
    if (ArrayBuffer.isView(file)) return compileWhole(file, location, shared);
    try {
      return await WebAssembly.compileStreaming(shared ? withSharedMemory(file.clone()) : file);
    } catch (cause) {
      if (cause instanceof WebAssembly.CompileError) throw cause;
      throw new NdError('io', `could not read ${location}: ${reasonOf(cause)}`, { cause });
    }
  };
}
