// One call's reading of a model's files: its progress, its signal, and the memory that it holds.
import { codeOf, type DType } from '../core/dtype.js';
import { inContext, refuse } from '../core/error.js';
import { writeFrame } from '../core/frame.js';
import { checked, type Handle, native, type NativeArray } from '../core/native.js';
import { checkOptions, type Options } from '../core/options.js';
import { checkSignal, Pacer, throwIfAborted } from '../core/pacer.js';
import { asBytes, bytesOf } from '../core/typed-array.js';
import { ByteList } from './byte-list.js';
import { type Chunks, chunksAt, chunksOf } from './chunks.js';
import { orIoError, readBytes } from './read.js';

export interface LoadProgress {
  /** The bytes read so far, of all the files. */
  readonly loaded: number;
  /** Undefined while the size of any file is not known. */
  readonly total: number | undefined;
}

export interface LoadOptions {
  /** Called as bytes arrive, and awaited. What it throws ends the loading. */
  onProgress?: (progress: LoadProgress) => unknown;
  signal?: AbortSignal;
}

type UseBytes = (part: Uint8Array, offset: number) => void;

/** The most that is passed on between two chances to pause. */
const PART_BYTES = 2 ** 20;

/** A file that is read once, from its start. */
export class ByteStream {
  readonly loading: Loading;
  /** How many bytes have been read. */
  position = 0;
  /** How many have arrived. */
  received = 0;
  /** Is shown each chunk as it arrives. */
  watch?: UseBytes;
  readonly #chunks: Chunks;
  #chunk: Uint8Array | undefined = new Uint8Array();

  constructor(loading: Loading, chunks: Chunks) {
    this.loading = loading;
    this.#chunks = chunks;
  }

  /** Infinity until it is certain. */
  get size(): number {
    return this.#chunks.size ?? Infinity;
  }

  /** NaN if nothing is known. */
  get expectedSize(): number {
    const { size, statedSize = NaN } = this.#chunks;
    const expected = size ?? statedSize;
    return expected >= this.received ? expected : NaN;
  }

  /** Passes on the next bytes in parts. False if the file ends before that many. */
  async read(count: number, use?: UseBytes): Promise<boolean> {
    let done = 0;
    while (done < count && this.#chunk) {
      if (this.#chunk.length === 0) {
        await this.#receive();
        continue;
      }
      await this.loading.pacer.pause();
      this.loading.check();
      const part = this.#chunk.subarray(0, Math.min(count - done, PART_BYTES));
      this.#chunk = this.#chunk.subarray(part.length);
      use?.(part, done);
      done += part.length;
      this.position += part.length;
    }
    return done === count;
  }

  async #receive(): Promise<void> {
    const chunks = this.#chunks;
    let chunk: Uint8Array | undefined;
    try {
      chunk = await orIoError(chunks.name, async () => chunks.next());
    } finally {
      // An abort also makes the read fail or end.
      this.loading.check();
    }
    this.#chunk = chunk;
    if (chunk) this.watch?.(chunk, this.received);
    this.received += chunk?.length ?? 0;
    if (!chunk) chunks.size = this.received;
    await this.loading.report();
  }
}

export class Loading {
  readonly pacer = new Pacer();
  readonly #signal: AbortSignal | undefined;
  readonly #onProgress: LoadOptions['onProgress'];
  readonly #stop = new AbortController();
  readonly #streams: ByteStream[] = [];
  readonly #arrays: NativeArray[] = [];
  readonly #handles: Handle[] = [];
  #reported: LoadProgress | undefined;

  constructor({ signal, onProgress }: Options) {
    if (onProgress !== undefined && typeof onProgress !== 'function') {
      refuse('a function for onProgress', onProgress);
    }
    this.#onProgress = onProgress as LoadOptions['onProgress'];
    this.#signal = checkSignal(signal);
    this.#signal?.addEventListener('abort', () => this.#stop.abort(), {
      signal: this.#stop.signal,
    });
  }

  /** Fails once it has been aborted or has ended, as when another of its files failed. */
  check(): void {
    throwIfAborted(this.#signal);
    throwIfAborted(this.#stop.signal);
  }

  open(source: unknown): ByteStream {
    return this.#add(chunksOf(source, this.#stop.signal));
  }

  #add(chunks: Chunks): ByteStream {
    this.check();
    const stream = new ByteStream(this, chunks);
    this.#streams.push(stream);
    return stream;
  }

  /** For a format that must be whole before it can be read. */
  async readAll(source: unknown): Promise<Uint8Array> {
    const stream = this.open(source);
    if (!asBytes(source)) return gather(stream);
    await stream.read(Infinity);
    return readBytes(source);
  }

  readAllAt(location: string): Promise<Uint8Array> {
    return gather(this.#add(chunksAt(location, this.#stop.signal)));
  }

  async report(): Promise<void> {
    const onProgress = this.#onProgress;
    if (!onProgress) return;
    let [loaded, sum] = [0, 0];
    for (const stream of this.#streams) {
      loaded += stream.received;
      sum += stream.expectedSize;
    }
    const total = Number.isNaN(sum) ? undefined : sum;
    if (loaded === this.#reported?.loaded && total === this.#reported.total) return;
    this.#reported = { loaded, total };
    await onProgress({ loaded, total });
    this.check();
  }

  /** An array that lives until the loading ends, unless a graph takes it over. */
  allocate(dtype: DType, shape: readonly number[]): { write: UseBytes; finish: () => Handle } {
    this.check();
    writeFrame([codeOf(dtype), shape.length, ...shape]);
    const array = checked(native().NDArray.allocate());
    this.#arrays.push(array);
    return {
      // The heap may grow, and the array move, between two parts.
      write: (part, offset) => bytesOf(array.elements()).set(part, offset),
      finish: () => {
        this.check();
        this.#handles.push(checked(array.finish(codeOf(dtype))));
        return this.#handles.at(-1)!;
      },
    };
  }

  /** Copies bytes into such an array. */
  hold(bytes: Uint8Array): Handle {
    const array = this.allocate('uint8', [bytes.length]);
    array.write(bytes, 0);
    return array.finish();
  }

  end(): void {
    this.#stop.abort();
    for (const array of this.#arrays) array.delete();
    for (const handle of this.#handles) native().release(handle);
  }
}

async function gather(stream: ByteStream): Promise<Uint8Array> {
  let list: ByteList | undefined;
  await stream.read(Infinity, (part) =>
    (list ??= new ByteList(stream.size < 2 ** 32 ? stream.size : 0)).append(part),
  );
  return list?.bytes ?? new Uint8Array();
}

/** Runs the public function of that name, which has these options beside LoadOptions. */
export async function load<T>(
  reader: string,
  options: unknown,
  known: readonly string[],
  read: (loading: Loading, options: Options) => Promise<T>,
): Promise<T> {
  let loading: Loading | undefined;
  try {
    const given = checkOptions(options, [...known, 'onProgress', 'signal']);
    loading = new Loading(given);
    return await read(loading, given);
  } catch (error) {
    throw inContext(reader, error);
  } finally {
    loading?.end();
  }
}

/** For a reader that may be a callback of `map`, which passes an index too. */
export const unlessIndex = (options: unknown): unknown =>
  typeof options === 'number' ? undefined : options;
