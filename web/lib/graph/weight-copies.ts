// Copies a graph's arrays into a file that is being saved, without blocking the page for long.
import { NDArray } from '../array/ndarray.js';
import { keepAnywhere } from '../array/ownership.js';
import type { Pacer } from '../core/pacer.js';

const PART_BYTES = 2 ** 22;

interface Copy {
  readonly source: NDArray;
  readonly target: Uint8Array;
  done: number;
}

const unfinished = new Set<Copy>();

/** Does nothing if the copy is complete. */
function advance(copy: Copy, count: number): void {
  if (!unfinished.has(copy)) return;
  const { source, target, done } = copy;
  NDArray.withBytes(source, (bytes) => target.set(bytes.subarray(done, done + count), done));
  copy.done += count;
  if (copy.done >= target.length) unfinished.delete(copy);
}

/** Must precede whatever lets a constant change. */
export function finishCopies(): void {
  for (const copy of unfinished) advance(copy, Infinity);
}

export class WeightCopies {
  readonly #later: Copy[] = [];

  /** An array that may change is copied at once. This takes over any other. */
  add(source: NDArray, target: Uint8Array, isConstant: boolean): void {
    if (!isConstant) return NDArray.withBytes(source, (bytes) => target.set(bytes));
    this.#later.push({ source: keepAnywhere(source), target, done: 0 });
    unfinished.add(this.#later.at(-1)!);
  }

  async finish(pacer: Pacer): Promise<void> {
    for (const copy of this.#later) {
      for (; unfinished.has(copy); await pacer.pause()) advance(copy, PART_BYTES);
    }
  }

  dispose(): void {
    for (const copy of this.#later) {
      unfinished.delete(copy);
      copy.source.dispose();
    }
  }
}
