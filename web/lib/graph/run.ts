// Feeds in and results out, for one run of a graph.
import { asArray } from '../array/create.js';
import { takeArrays } from '../array/frames.js';
import { NDArray } from '../array/ndarray.js';
import { scope } from '../array/ownership.js';
import { fail, naming, refuse } from '../core/error.js';
import { writeFrame } from '../core/frame.js';
import { checked, type NativeGraph, type NativeValue } from '../core/native.js';
import { isPlainObject } from '../core/options.js';
import { runInTurns } from '../core/pacer.js';
import { isTypedArray } from '../core/typed-array.js';
import { runBackward, withRules } from '../gradients/rules.js';
import type { SameDiff } from './samediff.js';
import { SDVariable } from './sd-variable.js';
import { nativeOf, outputNamedAsInput, running, valueNamed } from './state.js';

export function findValue(sd: SameDiff, ref: unknown): NativeValue {
  if (ref instanceof SDVariable) return SDVariable.valueIn(sd, ref);
  if (typeof ref !== 'string') refuse('a name or an SDVariable', ref);
  return valueNamed(sd, ref);
}

/** Where a model's input and output share a name, a result is the output. */
export const findResult = (sd: SameDiff, ref: unknown): NativeValue =>
  (typeof ref === 'string' && outputNamedAsInput(sd, ref)) || findValue(sd, ref);

/** Numbers and lists become arrays of the dtype that they feed, in the caller's scope. */
export function feedArrays(sd: SameDiff, feeds: unknown): Record<string, NDArray> {
  if (!isPlainObject(feeds)) refuse('an object of feeds by name', feeds);
  const entries = Object.entries(feeds).map(([name, value]) => {
    const { dtype } = findValue(sd, name);
    if (!dtype && !(value instanceof NDArray || isTypedArray(value))) {
      fail('dtype', `feed '${name}': its dtype is not known, so give an NDArray or TypedArray`);
    }
    return [name, naming(`feed '${name}'`, () => asArray(value, dtype))] as const;
  });
  return Object.fromEntries(entries);
}

function writeRun(sd: SameDiff, feeds: unknown, wanted: readonly NativeValue[]): void {
  const fed = Object.entries(feedArrays(sd, feeds));
  const words = [fed.length];
  for (const [name, x] of fed) {
    const { node, output } = findValue(sd, name);
    words.push(
      node,
      output,
      naming(`feed '${name}'`, () => NDArray.handleOf(x)),
    );
  }
  words.push(wanted.length);
  for (const { node, output } of wanted) words.push(node, output);
  writeFrame(words);
}

/** `run` calls the graph, once the frame holds the request. */
export function runOutput(
  sd: SameDiff,
  feeds: unknown,
  fetches: readonly unknown[],
  run: (graph: NativeGraph) => void,
): NDArray[] {
  return scope(() => {
    writeRun(
      sd,
      feeds,
      fetches.map((ref) => findResult(sd, ref)),
    );
    running(sd, (graph) => withRules(() => run(graph)));
    return takeArrays();
  });
}

/** The same in turns, between which other tasks run. */
export async function runOutputInTurns(
  sd: SameDiff,
  feeds: unknown,
  fetches: readonly unknown[],
  { training, optimize, signal }: { training: boolean; optimize: boolean; signal?: AbortSignal },
): Promise<NDArray[]> {
  const graph = nativeOf(sd);
  const run = scope(() => {
    writeRun(
      sd,
      feeds,
      fetches.map((ref) => findResult(sd, ref)),
    );
    return checked(graph.startOutput(training, optimize));
  });
  try {
    return await runInTurns(signal, (milliseconds) => {
      if (nativeOf(sd) !== graph) fail('argument', 'the graph was edited during this run');
      let hasEnded = false;
      running(sd, () => (hasEnded = withRules(() => run.resume(milliseconds))));
      return hasEnded ? takeArrays() : undefined;
    });
  } finally {
    run.delete();
  }
}

/** The value, then each target's gradient: unless `zeros`, undefined where none reaches it. */
export function runGradients(
  sd: SameDiff,
  feeds: unknown,
  of: unknown,
  targets: readonly unknown[],
  { training, zeros }: { training: boolean; zeros: boolean },
): (NDArray | undefined)[] {
  const { node, output } = findResult(sd, of);
  return runBackward(() => {
    writeRun(
      sd,
      feeds,
      targets.map((ref) => findValue(sd, ref)),
    );
    running(sd, (graph) => graph.valueAndGradients(node, output, training, zeros));
  });
}
