// The JavaScript gradient rules that a backward pass may call, by number.
import { NDArray } from '../array/ndarray.js';
import { scope } from '../array/ownership.js';
import { fail } from '../core/error.js';
import { frameList, writeFrame } from '../core/frame.js';
import { calledBack, checked, native } from '../core/native.js';

/** From the result's gradient, the result and the inputs, to a gradient for each input. */
export type Rule = (values: NDArray[]) => (NDArray | undefined)[];

/** Whatever may run a rule holds it: a graph, or a tape that was recording when it was used. */
export type RuleHolder = Set<Rule>;

export const recordingHolders = new Set<RuleHolder>();

const rules = new Map<number, WeakRef<Rule>>();
const collector = new FinalizationRegistry<number>((id) => rules.delete(id));
let lastId = 0;
let failure: { readonly error: unknown } | undefined;

const MOST_NESTED = 32;
let nested = 0;

function applyRule(id: number): void {
  nested++;
  try {
    const gradients = scope(() => {
      const values = frameList(0).map(NDArray.adopt);
      if (nested > MOST_NESTED) fail('limit', `custom gradients nest at most ${MOST_NESTED} deep`);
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

export function registerRule(rule: Rule): number {
  rules.set(++lastId, new WeakRef(rule));
  collector.register(rule, lastId);
  return lastId;
}

/** Runs a native backward pass and takes its results. What a rule threw is thrown again. */
export function runBackward(pass: () => void): (NDArray | undefined)[] {
  const module = native();
  if (lastId > 0) module.setRuleRunner(runRule);
  return scope(() => {
    try {
      checked(pass());
    } catch (error) {
      const thrown = failure ? failure.error : error;
      failure = undefined;
      throw thrown;
    }
    return frameList(0).map((handle) => (handle === 0 ? undefined : NDArray.adopt(handle)));
  });
}
