// Compiled functions, and their caches of traces.
import { scope } from '../array/ownership.js';
import '../core/dispose-symbol.js';
import { Collector } from '../core/collector.js';
import { fail, inContext, naming, refuse } from '../core/error.js';
import { Fit, native } from '../core/native.js';
import { checkFunction, checkOptions, isList } from '../core/options.js';
import { checkSignal } from '../core/pacer.js';
import { Flattened } from './structure.js';
import { type AnyFunction, Traced } from './traced.js';

export interface Compiled<Args extends unknown[], Result> extends Disposable {
  (...args: Args): Result;
  /** The steps that run for such arguments, and what fused into each. It runs nothing. */
  explain(...args: Args): string;
  /** A call that gives way to other tasks every 12 ms, within loops too, and obeys a signal. */
  runAsync(args: Args, options?: { signal?: AbortSignal }): Promise<Result>;
  /** Frees its traces. A later call traces again. */
  dispose(): void;
}

const MAX_TRACES = 64;
/** Of all but the newest trace. */
const MAX_CONSTANT_BYTES = 2 ** 24;
/** While few traces are used twice, only one call in this many is traced, and the rest are plain. */
const CALLS_FOR_A_TRACE = 16;
/** A trace that is used again earns as much as this many plain calls. */
const HIT_CREDIT = 4;

/** Those that hold traces. */
const occupied = new Set<TraceCache>();

class TraceCache {
  /** Those of the transforms of the function, which go with it. */
  readonly derived = new Map<string, AnyFunction>();
  readonly f: AnyFunction;
  /** The least recently traced first. */
  readonly #byKey = new Map<string, Traced[]>();
  #credit = MAX_TRACES * CALLS_FOR_A_TRACE;

  constructor(f: AnyFunction) {
    this.f = f;
  }

  call(args: unknown[]): unknown {
    // The outer transform must see each step.
    if (native().isTransforming()) return scope(() => this.f(...args));
    const given = new Flattened(args);
    try {
      if (given.holdsVariable) return this.f(...args);
      let traced = this.#find(given, (each) => each.run(given.arrays));
      if (traced) {
        this.#credit = Math.min(this.#credit + HIT_CREDIT, MAX_TRACES * CALLS_FOR_A_TRACE);
      } else if (++this.#credit < CALLS_FOR_A_TRACE) {
        return scope(() => this.f(...args));
      } else {
        this.#credit -= CALLS_FOR_A_TRACE;
        traced = this.#add(args, given);
        // Tracing has changed what it read, as when it writes an array whose elements it used.
        if (traced.run(given.arrays, true) !== Fit.fits) return scope(() => this.f(...args));
      }
      return traced.takeResult(given.arrays);
    } finally {
      given.dispose();
    }
  }

  /** Lends the trace for those arguments, which has not run. */
  withTrace<T>(args: unknown[], use: (traced: Traced, given: Flattened) => T): T {
    if (native().isTransforming()) fail('trace', 'it cannot be used inside grad, jit or vmap');
    const given = new Flattened(args);
    try {
      return use(
        this.#find(given, (each) => each.fitOf(given.arrays)) ?? this.#add(args, given),
        given,
      );
    } finally {
      given.dispose();
    }
  }

  #find({ key }: Flattened, fitOf: (traced: Traced) => number): Traced | undefined {
    for (const traced of this.#byKey.get(key) ?? []) {
      const fit = fitOf(traced);
      if (fit === Fit.fits) return traced;
      if (fit === Fit.stale) this.#remove(key, traced);
    }
    return undefined;
  }

  #add(args: unknown[], given: Flattened): Traced {
    // A trace keeps the elements of its captures, even once their owner has disposed them.
    for (const cache of occupied) cache.#removeWhere((traced) => traced.hasLostACapture());
    let [count, bytes] = [0, 0];
    this.#removeWhere(
      (traced) => ++count >= MAX_TRACES || (bytes += traced.constantBytes) > MAX_CONSTANT_BYTES,
    );
    const traced = new Traced(this.f, args, given);
    const others = this.#byKey.get(given.key) ?? [];
    this.#byKey.delete(given.key);
    this.#byKey.set(given.key, [traced, ...others]);
    occupied.add(this);
    return traced;
  }

  /** Asks of the most recently traced first. */
  #removeWhere(isUnwanted: (traced: Traced) => boolean): void {
    for (const [key, traces] of [...this.#byKey].reverse()) {
      for (const traced of traces) if (isUnwanted(traced)) this.#remove(key, traced);
    }
  }

  #remove(key: string, traced: Traced): void {
    const others = this.#byKey.get(key)!.filter((each) => each !== traced);
    if (others.length > 0) this.#byKey.set(key, others);
    else this.#byKey.delete(key);
    if (this.#byKey.size === 0) occupied.delete(this);
    traced.dispose();
  }

  clear(): void {
    this.#removeWhere(() => true);
    for (const f of this.derived.values()) caches.get(f)!.clear();
  }
}

const caches = new WeakMap<object, TraceCache>();
const collector = new Collector<TraceCache>((cache) => cache.clear());

/**
 * Gives a function that computes what f does, by a program that is traced and compiled once for
 * each set of dtypes, shapes and plain values. The arrays that f captures are read at each call.
 */
export function jit<Args extends unknown[], Result>(
  f: (...args: Args) => Result,
): Compiled<Args, Result>;
export function jit(f: unknown, extra?: unknown): unknown {
  naming('jit', () => checkOptions(extra, []));
  const cache = new TraceCache(naming('jit', () => checkFunction<AnyFunction>(f)));
  const compiled = (...args: unknown[]) => cache.call(args);
  const explain = (...args: unknown[]) =>
    naming('explain', () => cache.withTrace(args, (traced) => traced.explain()));
  async function runAsync(args: unknown, options?: unknown): Promise<unknown> {
    try {
      const signal = checkSignal(checkOptions(options, ['signal'])['signal']);
      if (!isList(args)) refuse('a list of arguments', args);
      return await cache.withTrace([...args], (traced, { arrays }) =>
        traced.runInTurns(arrays, signal),
      );
    } catch (error) {
      throw inContext('runAsync', error);
    }
  }
  const dispose = () => cache.clear();
  caches.set(compiled, cache);
  collector.register(compiled, cache);
  return Object.assign(compiled, { explain, runAsync, dispose, [Symbol.dispose]: dispose });
}

/** A transform of a compiled function is compiled too. `name` tells it from the function's others. */
export function compiledIfItIs(
  f: unknown,
  name: string,
  transform: (plain: unknown) => AnyFunction,
): AnyFunction {
  const cache = caches.get(f as object);
  const transformed = transform(cache?.f ?? f);
  if (!cache) return transformed;
  if (!cache.derived.has(name)) cache.derived.set(name, jit(transformed));
  return cache.derived.get(name)!;
}
