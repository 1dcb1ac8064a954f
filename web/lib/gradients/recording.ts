// One run of a function under a tape.
import { NDArray } from '../array/ndarray.js';
import { leavesOf, withLeaves } from '../array/tree.js';
import { fail } from '../core/error.js';
import { checked, native, type NativeTape } from '../core/native.js';
import { checkSynchronous } from '../core/options.js';
import { recordingHolders, type RuleHolder, runBackward } from './rules.js';

const STACK_ROOM = Array<number>(1024).fill(0);

/** Overflows the stack now, if it later would while a tape is being made or stopped. */
const requireStackRoom = (): void => void Reflect.apply(Number, undefined, STACK_ROOM);

export class Recording {
  /** The arrays that the function was given, and what it returned. */
  readonly inputs: NDArray[];
  readonly output: unknown;
  readonly #rules: RuleHolder = new Set();
  readonly #tree: unknown;
  #tape: NativeTape | undefined;
  #passes = 0;

  /** Its arrays belong to the enclosing scope. */
  constructor(f: (x: unknown) => unknown, x: unknown) {
    const leaves = [...leavesOf(x, 'x').values()];
    this.#tree = withLeaves(x, leaves);
    requireStackRoom();
    const tape = (this.#tape = checked(native().Tape.create()));
    recordingHolders.add(this.#rules);
    try {
      this.inputs = leaves.map((leaf) =>
        NDArray.adopt(checked(tape.watch(NDArray.handleOf(leaf)))),
      );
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

  /** The gradient of sum(output × seed) for each input. */
  gradients(output: NDArray, seed: NDArray): NDArray[] {
    const tape = this.#tape ?? fail('disposed', 'the pullback has been disposed');
    const handles = [NDArray.handleOf(output), NDArray.handleOf(seed)] as const;
    this.#passes++;
    try {
      return runBackward(() => tape.gradients(...handles)) as NDArray[];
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
