// The JavaScript gradient rules that a backward pass may call, by number.
import { writeArrays } from '../array/frames.js';
import { NDArray } from '../array/ndarray.js';
import { scope } from '../array/ownership.js';
import { Collector, weakly } from '../core/collector.js';
import { fail } from '../core/error.js';
import { frameList, writeFrame } from '../core/frame.js';
import { calledBack, checked, native } from '../core/native.js';

/** From the result's gradient, the result and the inputs, to a gradient for each input. */
export type Rule = (values: NDArray[]) => (NDArray | undefined)[];

/** Whatever may run a rule holds it: a graph, or a tape or trace that was open when it was used. */
export type RuleHolder = Set<Rule>;

export const recordingHolders = new Set<RuleHolder>();

const rules = new Map<number, Pick<WeakRef<Rule>, 'deref'>>();
const collector = new Collector<number>((id) => rules.delete(id));
let lastId = 0;
let failure: { readonly error: unknown } | undefined;

const MAX_NESTED = 32;
let nested = 0;

function applyRule(id: number): void {
  nested++;
  try {
    const gradients = scope(() => {
      const values = frameList(0).map(NDArray.adopt);
      if (nested > MAX_NESTED) fail('limit', `custom gradients nest at most ${MAX_NESTED} deep`);
      const rule = rules.get(id)?.deref() ?? fail('gradient', `there is no custom gradient ${id}`);
      return rule(values);
    });
    writeFrame([gradients.length, ...gradients.map((x) => (x ? NDArray.handleOf(x) : 0))]);
  } finally {
    nested--;
  }
}

/** Called from WebAssembly, through which nothing may be thrown. */
function runRule(id: number): boolean {
  try {
    calledBack(() => applyRule(id));
    return true;
  } catch (error) {
    failure = { error };
    return false;
  }
}

let hasRunner = false;

/** Rules may be registered before the module is loaded. */
function setRunner(): void {
  native().setRuleRunner(runRule);
  hasRunner = true;
}

export function registerRule(rule: Rule): number {
  rules.set(++lastId, weakly(rule));
  collector.register(rule, lastId);
  return lastId;
}

/** Makes a native call that may run rules. What one of those threw is thrown again. */
export function withRules<T>(call: () => T): T {
  if (lastId > 0 && !hasRunner) setRunner();
  try {
    return checked(call());
  } catch (error) {
    const thrown = failure ? failure.error : error;
    failure = undefined;
    throw thrown;
  }
}

/** Runs a native backward pass and takes its results. */
export function runBackward(pass: () => void): (NDArray | undefined)[] {
  return scope(() => {
    withRules(pass);
    return frameList(0).map((handle) => (handle === 0 ? undefined : NDArray.adopt(handle)));
  });
}

/** Keeps alive the rules that are used while `body` runs. */
export function holdingRules<T>(holder: RuleHolder, body: () => T): T {
  recordingHolders.add(holder);
  try {
    return body();
  } finally {
    recordingHolders.delete(holder);
  }
}

/** Has a trace call back in each of its runs, with these arrays, of which it may write the first few. */
export function callInEachRun(
  callback: (values: NDArray[]) => void,
  values: NDArray[],
  writtenCount: number,
): void {
  const rule: Rule = (given) => (callback(given), []);
  for (const holder of recordingHolders) holder.add(rule);
  const id = registerRule(rule);
  writeArrays(values);
  withRules(() => native().callInEachRun(id, writtenCount));
}
