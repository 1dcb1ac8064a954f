// Keeps a long computation polite: it lets the page paint, and stops when asked to.
import { NdError } from '../core/error.js';

const LONGEST_TURN_MS = 12;

/** A message, unlike a timer, is neither clamped to 4 ms nor throttled in a hidden tab. */
function nextTask(): Promise<void> {
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(undefined);
  });
}

export class Pacer {
  readonly #signal: AbortSignal | undefined;
  #turnStart = performance.now();

  constructor(signal: AbortSignal | undefined) {
    this.#signal = signal;
  }

  /** Await this between steps. */
  async pause(): Promise<void> {
    if (performance.now() - this.#turnStart > LONGEST_TURN_MS) {
      await nextTask();
      this.#turnStart = performance.now();
    }
    if (!this.#signal?.aborted) return;
    throw new NdError('aborted', 'fit: aborted by its signal', { cause: this.#signal.reason });
  }
}
