// One trace of a compiled function, for arguments of one kind.
import { takeArrays, writeArrays } from '../array/frames.js';
import { NDArray } from '../array/ndarray.js';
import { arraysIn, scope } from '../array/ownership.js';
import { fail } from '../core/error.js';
import { checked, Fit, loans, native, type NativeCompiled } from '../core/native.js';
import { checkSynchronous, isList } from '../core/options.js';
import { runInTurns } from '../core/pacer.js';
import type { Mortal } from '../core/tracing.js';
import { isTypedArray } from '../core/typed-array.js';
import { standFor } from '../gradients/recording.js';
import { type RuleHolder, withRules } from '../gradients/rules.js';
import { whileTracing } from './noting.js';
import { Flattened, mapValues } from './structure.js';

export type AnyFunction = (...args: unknown[]) => unknown;

/** Stands in a result for the array that a run gives, or was given, at that place. */
class Place {
  readonly index: number;
  readonly isArgument: boolean;

  constructor(index: number, isArgument: boolean) {
    this.index = index;
    this.isArgument = isArgument;
  }
}

export class Traced {
  readonly #rules: RuleHolder = new Set();
  #compiled!: NativeCompiled;
  #result: unknown;
  /** Whether the result is just the list that a run gives. */
  #givesPlainList = false;
  #captures!: Mortal[];
  /** The arguments that the function disposes. */
  #disposed!: number[];
  #runs = 0;
  #isDisposed = false;

  constructor(f: AnyFunction, args: unknown[], given: Flattened) {
    this.#trace(f, args, given);
    if (!this.#compiled.hasWrittenAConstant()) return;
    // Each run starts that array afresh. If it is state that the function made on its first call
    // alone, a second call finds it disposed, which is better than a wrong result.
    this.#compiled.delete();
    this.#trace(f, args, given);
  }

  #trace(f: AnyFunction, args: unknown[], given: Flattened): void {
    const begin = () => checked(native().Trace.begin());
    scope(() => {
      whileTracing(
        begin,
        (trace, { made, used }) => {
          writeArrays(given.arrays);
          checked(trace.addParameters());
          used.clear();
          const parameters = takeArrays().map((x, i) => standFor(x, given.arrays[i]!));
          let next = 0;
          const passed = mapValues(args, (leaf) =>
            NDArray.is(leaf) || isTypedArray(leaf) ? parameters[next++] : leaf,
          );
          const returned = checkSynchronous(f(...(passed as unknown[])));
          const after = new Flattened(passed);
          if (after.key !== given.key || after.arrays.some((x, i) => x !== parameters[i])) {
            fail(
              'trace',
              'the function changes a list or object that it was given, which only its first call would: return a new one',
            );
          }

          const results: NDArray[] = [];
          const placeOf = (leaf: unknown): unknown => {
            if (!NDArray.is(leaf))
              return arraysIn(leaf).some((x) => made.has(x)) ? refuseHolder() : leaf;
            if (!made.has(leaf)) return (used.add(leaf), leaf);
            const argument = parameters.indexOf(leaf);
            if (argument >= 0 && !given.converted.includes(given.arrays[argument]!))
              return new Place(argument, true);
            if (!results.includes(leaf)) results.push(leaf);
            return new Place(results.indexOf(leaf), false);
          };
          this.#result = mapValues(returned, placeOf);
          this.#givesPlainList =
            isList(returned) &&
            returned.length === results.length &&
            results.every((x, i) => x === returned[i]);
          this.#disposed = parameters.flatMap((x, i) => (x.isDisposed ? [i] : []));
          this.#captures = [...used].filter((x) => !made.has(x));
          writeArrays(results);
          this.#compiled = checked(trace.compile());
        },
        this.#rules,
      );
    });
  }

  /** The function may now use another array in place of one that has been disposed. */
  hasLostACapture(): boolean {
    for (const x of this.#captures) if (x.isDisposed) return true;
    return false;
  }

  fitOf(arrays: NDArray[]): number {
    if (this.hasLostACapture()) return Fit.stale;
    writeArrays(arrays);
    return checked(this.#compiled.fitOf());
  }

  /** If they fit, `takeResult` must come next. */
  run(arrays: NDArray[], isFirst = false): number {
    if (!isFirst && this.hasLostACapture()) return Fit.stale;
    for (const loan of loans) loan.store();
    writeArrays(arrays);
    this.#runs++;
    try {
      return withRules(() => this.#compiled.run());
    } finally {
      if (--this.#runs === 0 && this.#isDisposed) this.#compiled.delete();
    }
  }

  takeResult(arrays: NDArray[]): unknown {
    const results = takeArrays();
    for (const i of this.#disposed) arrays[i]!.dispose();
    if (this.#givesPlainList) return results;
    return mapValues(this.#result, (leaf) =>
      leaf instanceof Place ? (leaf.isArgument ? arrays : results)[leaf.index] : leaf,
    );
  }

  async runInTurns(arrays: NDArray[], signal: AbortSignal | undefined): Promise<unknown> {
    writeArrays(arrays);
    const run = checked(this.#compiled.start());
    try {
      const turn = (ms: number) =>
        withRules(() => run.resume(ms)) ? [this.takeResult(arrays)] : undefined;
      return (await runInTurns(signal, turn))[0];
    } finally {
      run.delete();
    }
  }

  /** Of the arrays that nothing but the trace keeps alive. */
  get constantBytes(): number {
    return this.#compiled.constantBytes();
  }

  explain(): string {
    return checked(this.#compiled.explain());
  }

  /** A callback of one of its own runs may ask for this. */
  dispose(): void {
    this.#isDisposed = true;
    if (this.#runs === 0) this.#compiled.delete();
  }
}

function refuseHolder(): never {
  fail('trace', 'a compiled function can return arrays only in lists and plain objects');
}
