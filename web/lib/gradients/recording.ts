// One run of a function under a tape.
import { writeArrays } from '../array/frames.js';
import { NDArray } from '../array/ndarray.js';
import { scope } from '../array/ownership.js';
import { leavesOf, withLeaves } from '../array/tree.js';
import { fail } from '../core/error.js';
import { checked, native, type NativeTape } from '../core/native.js';
import { checkSynchronous } from '../core/options.js';
import { requireStackRoom } from '../core/tracing.js';
import { recordingHolders, type RuleHolder, runBackward } from './rules.js';

const originals = new WeakMap<NDArray, NDArray[]>();

/** The array, and the caller's arrays that it was given to a function in place of. */
const withOriginals = (x: NDArray): NDArray[] => [x, ...(originals.get(x) ?? [])];

/** Says that a function will be given `copy` where its caller passed `original`. */
export function standFor(copy: NDArray, original: NDArray): NDArray {
  if (copy !== original) originals.set(copy, withOriginals(original));
  return copy;
}

/** How a function's results depend on one of its inputs. */
export interface Dependence {
  readonly path: string;
  /** Whether ops lead from it to the results. */
  readonly isReached: boolean;
  /** Whether it, or something computed from it, was read out as numbers. */
  readonly wasRead: boolean;
  /** The caller's arrays behind it that the results came from, in place of any input. */
  readonly captured: NDArray[];
}

export class Recording {
  /** The arrays that the function was given, and what it returned. */
  readonly inputs: NDArray[];
  readonly output: unknown;
  readonly #rules: RuleHolder = new Set();
  readonly #tree: unknown;
  readonly #paths: string[];
  /** For each input. */
  readonly #originals: NDArray[][];
  #tape: NativeTape | undefined;
  #passes = 0;

  /** Its arrays belong to the enclosing scope. */
  constructor(f: (x: unknown) => unknown, x: unknown) {
    const byPath = leavesOf(x, 'x');
    const leaves = [...byPath.values()];
    this.#paths = [...byPath.keys()];
    this.#originals = leaves.map((leaf) => withOriginals(leaf).filter((x) => !x.isDisposed));
    this.#tree = withLeaves(x, leaves);
    requireStackRoom();
    const tape = (this.#tape = checked(native().Tape.create()));
    recordingHolders.add(this.#rules);
    try {
      this.inputs = leaves.map((leaf) =>
        standFor(NDArray.adopt(checked(tape.watch(NDArray.handleOf(leaf)))), leaf),
      );
      writeArrays(this.#originals.flat());
      checked(tape.trace());
      this.output = checkSynchronous(f(this.structured(this.inputs)));
      tape.stop();
    } catch (error) {
      this.dispose();
      throw error;
    } finally {
      recordingHolders.delete(this.#rules);
    }
  }

  /** One value for each input, in the structure of the function's argument. */
  structured(leaves: readonly unknown[]): unknown {
    return withLeaves(this.#tree, leaves);
  }

  /** For each input; or for none, if nothing was read or captured. */
  dependence(results: readonly NDArray[]): Dependence[] {
    writeArrays(results);
    const found = checked(this.#tape!.dependence());
    if (!found) return [];
    // The same array may be behind several inputs. An inner gradient may rightly be a constant.
    const used = new Set(this.#originals.filter((_, i) => found.reached[i]).flat());
    let next = 0;
    return this.#originals.map((arrays, i) => ({
      path: this.#paths[i]!,
      isReached: found.reached[i]!,
      wasRead: found.read[i]!,
      captured: arrays.filter((x) => found.captured[next++] && !used.has(x) && !found.isNested),
    }));
  }

  get hasCustomRule(): boolean {
    return this.#tape!.hasCustomRule();
  }

  /** How many elements its steps gave in all. */
  get size(): number {
    return this.#tape!.recordedSize();
  }

  /**
   * For each input, the gradient of the sum of each output × its seed. If `isLinear`, only its
   * dependence on the seeds counts.
   */
  gradients(outputs: readonly NDArray[], seeds: readonly NDArray[], isLinear = false): NDArray[] {
    const tape = this.#tape ?? fail('disposed', 'the pullback has been disposed');
    writeArrays(outputs, seeds);
    this.#passes++;
    try {
      return runBackward(() => tape.gradients(isLinear)) as NDArray[];
    } finally {
      this.#passes--;
    }
  }

  dispose(): void {
    if (this.#passes > 0) fail('argument', 'a pullback cannot be disposed while it runs');
    this.#tape?.delete();
    this.#tape = undefined;
  }
}

/** Runs f under a tape, for `use`. All that is made meanwhile is freed, except the result. */
export function recorded<T>(f: (x: unknown) => unknown, x: unknown, use: (run: Recording) => T): T {
  return scope(() => {
    const run = new Recording(f, x);
    try {
      return use(run);
    } finally {
      run.dispose();
    }
  });
}
