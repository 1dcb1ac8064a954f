// Who frees an array: its scope, its caller, or in the end the garbage collector.
import { Collector } from '../core/collector.js';
import { fail, naming, refuse } from '../core/error.js';
import { type Handle, native } from '../core/native.js';
import { checkSynchronous } from '../core/options.js';
import { tracing } from '../core/tracing.js';
import { handleOf, isArray } from './handle.js';
import type { NDArray } from './ndarray.js';

const collector = new Collector<Handle>((handle) => native().release(handle));
const watched = new WeakSet<NDArray>();
const kept = new WeakSet<NDArray>();

const SWEEP_INTERVAL = 1024;
const FEW_RESULTS = 8;

// Watching an array costs more than a small op, and most are disposed at once. So those made
// outside any scope wait here until the running task ends, before which nothing is collected.
const unscoped: NDArray[] = [];
let handOverQueued = false;

/** The arrays of the innermost scope, or else `unscoped`. */
let owned = unscoped;
let sweepAt = SWEEP_INTERVAL;
let keptSweepAt = SWEEP_INTERVAL;

function handOverToCollector(): void {
  for (const array of unscoped) {
    if (array.isDisposed) continue;
    collector.register(array, handleOf(array), array);
    watched.add(array);
  }
  unscoped.length = 0;
  sweepAt = keptSweepAt = SWEEP_INTERVAL;
}

function queueHandOver(): void {
  handOverQueued = true;
  queueMicrotask(() => {
    handOverQueued = false;
    handOverToCollector();
  });
}

/** Keeps a long loop from growing the list for ever. Gives the length for the next sweep. */
function sweep(arrays: NDArray[]): number {
  let count = 0;
  for (const array of arrays) if (!array.isDisposed) arrays[count++] = array;
  arrays.length = count;
  return 2 * count + SWEEP_INTERVAL;
}

export function track(array: NDArray): void {
  if (!handOverQueued) queueHandOver();
  if (owned.push(array) > sweepAt) sweepAt = sweep(owned);
}

export function untrack(array: NDArray): void {
  if (owned.length > 0 && owned[owned.length - 1] === array) owned.pop();
  else if (watched.has(array)) collector.unregister(array);
}

/** A function may have members too, as a spline has. */
const hasMembers = (value: unknown): value is object =>
  typeof value === 'function' || (typeof value === 'object' && value !== null);

/** The arrays in a value, at any depth of lists, maps, sets and objects. */
export function arraysIn(root: unknown): NDArray[] {
  if (isArray(root)) return [root];
  if (!hasMembers(root)) return [];
  // A compiled function's results are often such a list, and the general walk costs more than it.
  if (Array.isArray(root) && root.every(isArray)) return Object.values<NDArray>(root);
  const arrays: NDArray[] = [];
  const reached = new Set<unknown>([root]);
  for (const value of reached) {
    if (isArray(value)) arrays.push(value);
    else if (hasMembers(value) && !ArrayBuffer.isView(value)) {
      const members = value instanceof Map || value instanceof Set ? value : Object.values(value);
      for (const member of members) if (hasMembers(member)) reached.add(member);
    }
  }
  return arrays;
}

/**
 * Runs a synchronous function and frees every array made inside it, except those that it returns
 * (alone, or in lists and objects) and those passed to `keep`.
 */
export function scope<T>(body: () => T): T {
  if (typeof body !== 'function') naming('scope', () => refuse('a function', body));
  const [outer, outerSweepAt] = [owned, sweepAt];
  owned = [];
  let returned: NDArray[] = [];
  try {
    const result = checkSynchronous(body(), 'scope: ');
    returned = arraysIn(result);
    return result;
  } finally {
    const made = owned;
    // Not destructured: that calls an iterator, for which a full stack has no room.
    owned = outer;
    sweepAt = outerSweepAt;
    // Making a set costs more than a small op.
    const many = returned.length > FEW_RESULTS ? new Set(returned) : undefined;
    for (const array of made) {
      if (kept.has(array)) {
        if (unscoped.push(array) > keptSweepAt) keptSweepAt = sweep(unscoped);
      } else if (many?.has(array) ?? returned.includes(array)) track(array);
      else array.dispose();
    }
  }
}

/** Exempts an array, or those in a list or object, from every enclosing `scope`. */
export function keep<T>(arrays: T): T {
  if (arraysIn(arrays).some((array) => tracing.notes?.made.has(array))) {
    const advice = 'return it, or make it outside';
    fail(
      'trace',
      `keep: an array made inside jit, scan, cond or whileLoop cannot be kept: ${advice}`,
    );
  }
  return keepAnywhere(arrays);
}

/** For arrays that the package itself frees before any trace ends. */
export function keepAnywhere<T>(arrays: T): T {
  for (const array of arraysIn(arrays)) kept.add(array);
  return arrays;
}
