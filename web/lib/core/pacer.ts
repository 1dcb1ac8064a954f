// Keeps a long computation polite: it lets the page paint, and stops when asked to.
import { NdError, refuse } from './error.js';

const LONGEST_TURN_MS = 12;

/** A message, unlike a timer, is neither clamped to 4 ms nor throttled in a hidden tab. */
export function nextTask(): Promise<void> {
  return new Promise((resolve) => {
    // Cloudflare Workers and jsdom may have no channels.
    if (!globalThis.MessageChannel) return void setTimeout(resolve);
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(undefined);
  });
}

export function checkSignal(signal: unknown): AbortSignal | undefined {
  return signal === undefined || signal instanceof AbortSignal
    ? signal
    : refuse('an AbortSignal', signal);
}

export function throwIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted)
    throw new NdError('aborted', 'aborted by its signal', { cause: signal.reason });
}

export class Pacer {
  readonly #signal: AbortSignal | undefined;
  #turnStart = performance.now();

  constructor(signal?: AbortSignal) {
    this.#signal = signal;
  }

  /** Await this between steps. */
  async pause(): Promise<void> {
    if (performance.now() - this.#turnStart > LONGEST_TURN_MS) {
      await nextTask();
      this.#turnStart = performance.now();
    }
    throwIfAborted(this.#signal);
  }

  /** Passes on the bytes in parts of that size, and at least once. */
  async inParts(
    bytes: Uint8Array,
    size: number,
    use: (part: Uint8Array, isLast: boolean) => unknown,
  ): Promise<void> {
    let at = 0;
    do {
      use(bytes.subarray(at, (at += size)), at >= bytes.length);
      await this.pause();
    } while (at < bytes.length);
  }
}

/** Calls `turn` until it gives a result, letting other tasks run between calls. */
export async function runInTurns<T>(
  signal: AbortSignal | undefined,
  turn: (milliseconds: number) => T | undefined,
): Promise<T> {
  for (;;) {
    throwIfAborted(signal);
    const result = turn(LONGEST_TURN_MS);
    if (result !== undefined) return result;
    await nextTask();
  }
}
