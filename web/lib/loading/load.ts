// Choosing, fetching and starting the WebAssembly module.
import { fail, NdError, reasonOf } from '../core/error.js';
import { adopt, Heap, type NativeModule } from '../core/native.js';
import createModule from '../wasm/nd4wasm.js';
import { type Compiler, compilerOf } from './compile.js';
import { type CodeInstaller, codeInstaller } from './install-code.js';
import { missingModuleAdvice, moduleLocation } from './package-files.js';
import { requireSharedMemory, Workers } from './threads.js';

export type Variant = 'simd' | 'relaxed';

export interface RuntimeInfo {
  readonly variant: Variant;
  readonly threads: number;
  /** Less than was asked for, if the engine refused that much. */
  readonly maxMemory: number;
  /** Why there is one thread, if `init` asked for more. */
  readonly threadsReason?: string;
}

export interface Request {
  readonly wasmUrl: string | URL | undefined;
  readonly wasmModule: object | undefined;
  readonly variant: Variant | undefined;
  readonly threads: number;
  readonly maxMemory: number;
}

const PAGE = 2 ** 16;
export const MIN_MEMORY = 2 ** 22; // INITIAL_MEMORY in CMakeLists.txt
/** Threads are not worth a smaller heap than this. */
const MIN_SHARED_MEMORY = 2 ** 26;

/** A module of one function, which passes its vector thrice to f32x4.relaxed_madd. */
const RELAXED_PROBE = [
  0, 97, 115, 109, 1, 0, 0, 0, 1, 6, 1, 96, 1, 123, 1, 123, 3, 2, 1, 0, 10, 13, 1, 11, 0, 32, 0, 32,
  0, 32, 0, 253, 133, 2, 11,
];

async function locate({ wasmUrl, variant }: Request): Promise<string> {
  const hasRelaxed = WebAssembly.validate(Uint8Array.from(RELAXED_PROBE));
  if (variant === 'relaxed' && !hasRelaxed) {
    fail('unsupported', "this engine has no relaxed SIMD; leave variant out, or ask for 'simd'");
  }
  return wasmUrl?.toString() ?? moduleLocation(hasRelaxed && variant !== 'simd');
}

/** A phone may refuse to reserve addresses for the maximum, and grant half of that. */
function reserve(maxMemory: number, shared: boolean): [Heap, number] {
  try {
    const maximum = Math.floor(maxMemory / PAGE);
    return [new Heap({ initial: MIN_MEMORY / PAGE, maximum, shared }), maxMemory];
  } catch (error) {
    const half = Math.floor(maxMemory / 2);
    if (half < (shared ? MIN_SHARED_MEMORY : MIN_MEMORY)) throw error;
    return reserve(half, shared);
  }
}

function instantiate(code: WebAssembly.Module, heap: Heap): Promise<NativeModule> {
  return new Promise((resolve, reject) => {
    let install: CodeInstaller;
    createModule({
      wasmMemory: heap.memory,
      // Emscripten would otherwise need the script's own address, for a file that it never reads.
      locateFile: String,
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

interface Started extends Omit<RuntimeInfo, 'variant'> {
  readonly module: NativeModule;
  readonly heap: Heap;
  readonly workers: Workers;
}

async function start(compile: Compiler, request: Request): Promise<Started> {
  const { threads, wasmModule } = request;
  const shared = threads > 1;
  const workers = new Workers();
  try {
    if (shared && wasmModule) throw new Error('a module that is compiled already shares no memory');
    if (shared) requireSharedMemory();
    const code = wasmModule ?? (await compile(shared));
    const [heap, maxMemory] = reserve(request.maxMemory, shared);
    if (shared) await workers.instantiate(threads - 1, { module: code, memory: heap.memory });
    const module = await instantiate(code, heap);
    module.setUpHeap(maxMemory, () => heap.holds > 0);
    module.setUpCode(shared);
    if (!module.reserveThreads(threads))
      throw new Error(`maxMemory has no room for ${threads} threads`);
    return { module, heap, workers, threads, maxMemory };
  } catch (cause) {
    if (!shared) throw cause;
    workers.terminate();
    // On new memory, which a late worker cannot write to.
    const single = await start(compile, { ...request, threads: 1 });
    return { ...single, threadsReason: reasonOf(cause) };
  }
}

function failureToStart(cause: unknown, location: string, request: Request): NdError {
  if (cause instanceof NdError) {
    const isLeftBehind = !request.wasmUrl && /status 404|it begins/.test(cause.message);
    if (!isLeftBehind) return cause;
    return new NdError(cause.code, `${cause.message}; ${missingModuleAdvice()}`, { cause });
  }
  const code = cause instanceof RangeError ? 'out_of_memory' : 'unsupported';
  return new NdError(code, `could not start ${location}: ${reasonOf(cause)}`, { cause });
}

export async function load(request: Request): Promise<RuntimeInfo> {
  const location = request.wasmModule ? 'wasmModule' : await locate(request);
  const { module, heap, workers, ...granted } = await start(compilerOf(location), request).catch(
    (cause: unknown) => Promise.reject(failureToStart(cause, location, request)),
  );
  const variant = module.isRelaxed() ? 'relaxed' : 'simd';
  if (variant !== (request.variant ?? variant)) {
    workers.terminate();
    fail('argument', `${location} is the '${variant}' variant, not '${request.variant}'`);
  }
  workers.serve({ serve: module.serveIndex(), abandon: module.abandonIndex() });
  adopt(module, heap);
  return { variant, ...granted };
}
