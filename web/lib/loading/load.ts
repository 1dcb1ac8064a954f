// Choosing, fetching and starting the WebAssembly module.
import { describe, fail, NdError, reasonOf } from '../core/error.js';
import { adopt, Heap, type NativeModule } from '../core/native.js';
import { readLocation } from '../files/read.js';
import createModule from '../wasm/nd4wasm.js';
import { type CodeInstaller, codeInstaller } from './install-code.js';
import { moduleUrl } from './package-files.js';
import { requireSharedMemory, withSharedMemory, Workers } from './threads.js';

export type Variant = 'simd' | 'relaxed';

export interface RuntimeInfo {
  readonly variant: Variant;
  readonly threads: number;
  readonly maxMemory: number;
  /** Why there is one thread, if `init` asked for more. */
  readonly threadsReason?: string;
}

export interface Request {
  readonly wasmUrl: string | URL | undefined;
  readonly variant: Variant | undefined;
  readonly threads: number;
  readonly maxMemory: number;
}

const PAGE = 2 ** 16;
export const MIN_MEMORY = 2 ** 22; // INITIAL_MEMORY in CMakeLists.txt

/** A module of one function, which passes its vector thrice to f32x4.relaxed_madd. */
const RELAXED_PROBE = [
  0, 97, 115, 109, 1, 0, 0, 0, 1, 6, 1, 96, 1, 123, 1, 123, 3, 2, 1, 0, 10, 13, 1, 11, 0, 32, 0, 32,
  0, 32, 0, 253, 133, 2, 11,
];

function locate({ wasmUrl, variant }: Request): string | URL {
  const hasRelaxed = WebAssembly.validate(Uint8Array.from(RELAXED_PROBE));
  if (variant === 'relaxed' && !hasRelaxed) {
    fail('unsupported', "this engine has no relaxed SIMD; leave variant out, or ask for 'simd'");
  }
  if (wasmUrl !== undefined) return wasmUrl;
  return moduleUrl(hasRelaxed && variant !== 'simd');
}

async function readModule(location: string | URL): Promise<Uint8Array> {
  const file = await readLocation(location);
  if (String.fromCharCode(...file.subarray(0, 4)) === '\0asm') return file;
  const start = describe(new TextDecoder().decode(file.subarray(0, 20)));
  fail('format', `${String(location)} is not a WebAssembly file: it begins ${start}`);
}

function instantiate(code: WebAssembly.Module, heap: Heap): Promise<NativeModule> {
  return new Promise((resolve, reject) => {
    let install: CodeInstaller;
    createModule({
      wasmMemory: heap.memory,
      installCode: (address, size, slot) => install(address, size, slot),
      instantiateWasm(imports, receive) {
        WebAssembly.instantiate(code, imports)
          .then((instance) => {
            install = codeInstaller(instance, heap.memory);
            receive(instance, code);
          })
          .catch(reject);
      },
    }).then(resolve, reject);
  });
}

interface Started {
  readonly module: NativeModule;
  readonly heap: Heap;
  readonly workers: Workers;
  readonly threads: number;
  readonly threadsReason?: string;
}

async function start(file: Uint8Array, request: Request): Promise<Started> {
  const { threads, maxMemory } = request;
  const shared = threads > 1;
  const workers = new Workers();
  try {
    if (shared) requireSharedMemory();
    const code = await WebAssembly.compile(
      (shared ? withSharedMemory(file) : file) as BufferSource,
    );
    const maximum = Math.floor(maxMemory / PAGE);
    const heap = new Heap({ initial: MIN_MEMORY / PAGE, maximum, shared });
    if (shared) await workers.instantiate(threads - 1, { module: code, memory: heap.memory });
    const module = await instantiate(code, heap);
    module.setUpHeap(maxMemory, () => heap.holds > 0);
    module.setUpCode(shared);
    if (!module.reserveThreads(threads))
      throw new Error(`maxMemory has no room for ${threads} threads`);
    return { module, heap, workers, threads };
  } catch (cause) {
    if (!shared) throw cause;
    workers.terminate();
    // On new memory, which a late worker cannot write to.
    return { ...(await start(file, { ...request, threads: 1 })), threadsReason: reasonOf(cause) };
  }
}

export async function load(request: Request): Promise<RuntimeInfo> {
  const location = locate(request);
  const { module, heap, workers, ...threading } = await start(
    await readModule(location),
    request,
  ).catch((cause: unknown) => {
    const code = cause instanceof RangeError ? 'out_of_memory' : 'unsupported';
    throw new NdError(code, `could not start ${String(location)}: ${reasonOf(cause)}`, { cause });
  });
  const variant = module.isRelaxed() ? 'relaxed' : 'simd';
  if (variant !== (request.variant ?? variant)) {
    workers.terminate();
    fail('argument', `${String(location)} is the '${variant}' variant, not '${request.variant}'`);
  }
  workers.serve({ serve: module.serveIndex(), abandon: module.abandonIndex() });
  adopt(module, heap);
  return { variant, ...threading, maxMemory: request.maxMemory };
}
