// Loading the WebAssembly module, and reporting on it.
import { fail, inContext, naming, refuse } from './core/error.js';
import { loaded } from './core/native.js';
import { isPlainObject } from './core/options.js';
import { MIN_MEMORY, load, type Request, type RuntimeInfo, type Variant } from './loading/load.js';

export type { RuntimeInfo };

/** Only the first call that succeeds can set these. */
export interface InitOptions {
  /** Where one of the package's two .wasm files is, if not beside its other files. */
  wasmUrl?: string | URL;
  /** That file as a `WebAssembly.Module`, for a host that compiles nothing while it runs. */
  wasmModule?: object;
  /** By default `'relaxed'`, with fused multiply-add, if the engine has it, and else `'simd'`. */
  variant?: Variant;
  /** How many threads to compute on, from 1, the default, to 64. */
  threads?: number;
  /** The most bytes that the heap may grow to: from 4 MiB to 4 GiB, the default. */
  maxMemory?: number;
}

export interface MemoryInfo {
  /** NDArrays that have not been disposed or collected. */
  readonly arrays: number;
  /** The size of the elements that arrays and graphs keep alive. */
  readonly bytes: number;
  /** The size of the WebAssembly memory, which never shrinks. */
  readonly heapBytes: number;
}

const MAX_MEMORY = 2 ** 32;
const MAX_THREADS = 64; // kMaxThreads in src/kernels/parallel.h
const OPTION_NAMES = ['wasmUrl', 'wasmModule', 'variant', 'threads', 'maxMemory'];

/** The entry points for Cloudflare Workers import the module, and leave it on `init`. */
const BUNDLED_MODULE = Symbol.for('nd4wasm.module');

let first: { request: Request; loading: Promise<RuntimeInfo> } | undefined;
let info: RuntimeInfo | undefined;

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

function requestOf(options: InitOptions): Request {
  checkOptionNames(options);
  const { wasmUrl, variant, threads = 1, maxMemory = MAX_MEMORY } = options;
  if (wasmUrl !== undefined && typeof wasmUrl !== 'string' && !(wasmUrl instanceof URL)) {
    refuse('a string or URL for wasmUrl', wasmUrl);
  }
  const bundled = (init as { [BUNDLED_MODULE]?: object })[BUNDLED_MODULE];
  const { wasmModule = bundled } = options;
  if (wasmModule !== undefined && !(wasmModule instanceof WebAssembly.Module)) {
    refuse('a WebAssembly.Module for wasmModule', wasmModule);
  }
  if (![undefined, 'simd', 'relaxed'].includes(variant)) {
    refuse("'simd' or 'relaxed' for variant", variant);
  }
  if (!Number.isInteger(threads) || threads < 1 || threads > MAX_THREADS) {
    refuse(`from 1 to ${MAX_THREADS} for threads`, threads);
  }
  if (typeof maxMemory !== 'number' || !(maxMemory >= MIN_MEMORY && maxMemory <= MAX_MEMORY)) {
    refuse('a number of bytes from 4 MiB to 4 GiB for maxMemory', maxMemory);
  }
  return { wasmUrl, wasmModule, variant, threads, maxMemory };
}

/** Loads the module; every op is synchronous after that. Further calls wait for the first. */
export async function init(options: InitOptions = {}): Promise<void> {
  try {
    const request = requestOf(options);
    if (!first) {
      first = { request, loading: load(request) };
      first.loading.catch(() => (first = undefined)); // so that a later call can try again
    }
    const settled = first.request;
    info = await first.loading;
    for (const name of ['variant', 'threads', 'maxMemory'] as const) {
      if ([undefined, settled[name], info[name]].includes(options[name])) continue;
      fail('argument', `${name} is already ${info[name]}: only the first call can set it`);
    }
  } catch (error) {
    throw inContext('init', error);
  }
}

/** What really loaded. */
export function runtime(): RuntimeInfo {
  naming('runtime', loaded);
  return { ...info! };
}

export function memory(): MemoryInfo {
  const { module, heap } = naming('memory', loaded);
  return {
    arrays: module.liveHandles(),
    bytes: module.liveBytes(),
    heapBytes: heap.memory.buffer.byteLength,
  };
}
