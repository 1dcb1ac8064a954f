// What an updater remembers of the weights that it updates.
import { NDArray } from '../array/ndarray.js';
import { fail } from '../core/error.js';
import { checked, native } from '../core/native.js';

/** Of one array of weights. */
export interface Moments {
  count: number;
  m?: NDArray;
  v?: NDArray;
  u?: NDArray;
}

export const MOMENT_NAMES = ['m', 'v', 'u'] as const;

export function disposeMoments(moments: Moments): void {
  for (const name of MOMENT_NAMES) moments[name]?.dispose();
}

interface Entry extends Moments {
  readonly storage: number;
  /** The step of the schedule that these weights are at. */
  step: number;
  /** How many in a row came before them at their path, each to be updated only once. */
  forerunners: number;
}

/** Beyond this many, arrays that never come again are not the first round of an ensemble. */
const MAX_FORERUNNERS = 256;

const isAlive = ({ storage }: Entry): boolean => native().isStorageAlive(storage);

/** The moments of `update`, which belong to the elements that it overwrites, under any view. */
export class MomentsByArray {
  readonly #entries = new Map<string, Entry>();
  readonly #latestAt = new Map<string, Entry>();

  /** Arrays that are made anew for each step would silently start afresh each time. */
  #countForerunners(path: string): number {
    const latest = this.#latestAt.get(path);
    if (latest?.count !== 1) return 0;
    const count = latest.forerunners + 1;
    if (count <= (isAlive(latest) ? MAX_FORERUNNERS : 1)) return count;
    fail(
      'argument',
      `parameters${path} is a new array at each step, so its moments and its schedule are lost: ` +
        'keep the array and change it with assign, or give each model an updater of its own',
    );
  }

  #sweep(): void {
    for (const [key, entry] of this.#entries) {
      if (isAlive(entry)) continue;
      disposeMoments(entry);
      this.#entries.delete(key);
    }
  }

  /** One for each path. Weights that are given twice are updated twice, each time with their own. */
  of(leaves: Map<string, NDArray>): Entry[] {
    const used = new Set<string>();
    let hasSwept = false;
    return [...leaves].map(([path, weights]) => {
      const [storage, ...layout] = checked(native().storageOf(NDArray.handleOf(weights)));
      let key = String([storage, layout]);
      while (used.has(key)) key += '+';
      used.add(key);
      let entry = this.#entries.get(key);
      if (!entry) {
        if (!hasSwept) this.#sweep();
        hasSwept = true;
        entry = { storage: storage!, count: 0, step: 0, forerunners: this.#countForerunners(path) };
        this.#entries.set(key, entry);
      }
      this.#latestAt.set(path, entry);
      return entry;
    });
  }

  restartSchedule(): void {
    for (const entry of this.#entries.values()) entry.step = 0;
  }

  clear(): void {
    this.#entries.forEach(disposeMoments);
    this.#entries.clear();
    this.#latestAt.clear();
  }
}
