// Loading the WebAssembly module, and reporting on it.
import { describe, fail, inContext, naming, NdError, reasonOf, refuse } from './core/error.js';
import { adopt, Heap, loaded, type NativeModule } from './core/native.js';
import { isPlainObject } from './core/options.js';
import { readLocation } from './files/read.js';
import createModule from './wasm/nd4wasm.js';

export interface InitOptions {
  /** Where nd4wasm.wasm is, if not beside the package's own files. */
  wasmUrl?: string | URL;
  /** The build to load. This version has one, `'simd'`. */
  variant?: 'simd' | 'relaxed';
  /** How many threads to compute on. This version has one. */
  threads?: number;
  /** The most bytes that the heap may grow to: from 4 MiB to 4 GiB, the default. */
  maxMemory?: number;
}

export interface RuntimeInfo {
  readonly variant: 'simd' | 'relaxed';
  readonly threads: number;
  readonly maxMemory: number;
}

export interface MemoryInfo {
  /** NDArrays that have not been disposed or collected. */
  readonly arrays: number;
  /** The size of the elements that arrays and graphs keep alive. */
  readonly bytes: number;
  /** The size of the WebAssembly memory, which never shrinks. */
  readonly heapBytes: number;
}

const PAGE = 2 ** 16;
const LEAST_MEMORY = 2 ** 22; // INITIAL_MEMORY in CMakeLists.txt
const MOST_MEMORY = 2 ** 32;
const OPTION_NAMES = ['wasmUrl', 'variant', 'threads', 'maxMemory'];

let loading: Promise<void> | undefined;
let maxMemory = MOST_MEMORY;

/** `checkOptions` needs the module for its suggestions. */
function checkOptionNames(options: unknown): void {
  if (!isPlainObject(options)) refuse('an object of options', options);
  const unknown = Object.keys(options).find((name) => !OPTION_NAMES.includes(name));
  if (unknown === undefined) return;
  const start = unknown.slice(0, 3).toLowerCase();
  const nearest = OPTION_NAMES.find((name) => name.toLowerCase().includes(start));
  const hint = nearest ? `did you mean '${nearest}'?` : `expected ${OPTION_NAMES.join(', ')}`;
  fail('argument', `unknown option '${unknown}'; ${hint}`);
}

function checkInitOptions(options: InitOptions): void {
  checkOptionNames(options);
  const { wasmUrl = '', variant = 'simd', threads = 1, maxMemory: limit = MOST_MEMORY } = options;
  if (typeof wasmUrl !== 'string' && !(wasmUrl instanceof URL)) {
    refuse('a string or URL for wasmUrl', wasmUrl);
  }
  if (variant === 'relaxed') fail('unsupported', "this version has only the 'simd' variant");
  if (variant !== 'simd') refuse("'simd' or 'relaxed' for variant", variant);
  if (!Number.isInteger(threads) || threads < 1) refuse('1 or more for threads', threads);
  if (threads > 1) fail('unsupported', `this version computes on one thread, not ${threads}`);
  if (typeof limit !== 'number' || !(limit >= LEAST_MEMORY && limit <= MOST_MEMORY)) {
    refuse('a number of bytes from 4 MiB to 4 GiB for maxMemory', limit);
  }
}

function instantiate(bytes: Uint8Array, heap: Heap): Promise<NativeModule> {
  return new Promise((resolve, reject) => {
    createModule({
      wasmMemory: heap.memory,
      instantiateWasm(imports, receive) {
        WebAssembly.instantiate(bytes as BufferSource, imports)
          .then(({ instance, module }) => receive(instance, module))
          .catch(reject);
      },
    }).then(resolve, reject);
  });
}

async function load(location: string | URL): Promise<void> {
  const bytes = await readLocation(location);
  if (String.fromCharCode(...bytes.subarray(0, 4)) !== '\0asm') {
    const start = describe(new TextDecoder().decode(bytes.subarray(0, 20)));
    fail('format', `${String(location)} is not a WebAssembly file: it begins ${start}`);
  }
  try {
    const heap = new Heap({ initial: LEAST_MEMORY / PAGE, maximum: Math.floor(maxMemory / PAGE) });
    adopt(await instantiate(bytes, heap), heap);
  } catch (cause) {
    const code = cause instanceof RangeError ? 'out_of_memory' : 'unsupported';
    throw new NdError(code, `could not start ${String(location)}: ${reasonOf(cause)}`, { cause });
  }
}

/** Loads the module; every op is synchronous after that. Further calls wait for the first. */
export async function init(options: InitOptions = {}): Promise<void> {
  try {
    checkInitOptions(options);
    if (!loading) {
      maxMemory = options.maxMemory ?? MOST_MEMORY;
      loading = load(options.wasmUrl ?? new URL('./wasm/nd4wasm.wasm', import.meta.url));
      loading.catch(() => (loading = undefined)); // so that a later call can try again
    } else if ((options.maxMemory ?? maxMemory) !== maxMemory) {
      fail('argument', `maxMemory is already ${maxMemory}: only the first call can set it`);
    }
    await loading;
  } catch (error) {
    throw inContext('init', error);
  }
}

/** What really loaded. */
export function runtime(): RuntimeInfo {
  naming('runtime', loaded);
  return { variant: 'simd', threads: 1, maxMemory };
}

export function memory(): MemoryInfo {
  const { module, heap } = naming('memory', loaded);
  return {
    arrays: module.liveHandles(),
    bytes: module.liveBytes(),
    heapBytes: heap.memory.buffer.byteLength,
  };
}
