// TensorFlow's Switch and Merge. What follows a Switch is built under a guard, and a Merge gathers
// what lies under one into an If.
import { type Entry, valueIn } from './entry.js';
import { choose, under } from './onnx/control.js';
import { constant, type Guard, type Origin, unsupported, type Value } from './onnx/values.js';

/** One side of all the switches that have this predicate. */
class Side {
  readonly predicate: Value;
  readonly isTrue: boolean;
  readonly other: Side;

  constructor(predicate: Value, other?: Side) {
    this.predicate = predicate;
    this.isTrue = !other;
    this.other = other ?? new Side(predicate, this);
  }
}

export class Switches {
  readonly #sides = new Map<Origin, Side>();

  route([data, condition]: readonly Entry[], guards: readonly Guard[]): Entry[] {
    const predicate = valueIn(condition!);
    const ifTrue = this.#sides.get(predicate.origin) ?? new Side(predicate);
    this.#sides.set(predicate.origin, ifTrue);
    return [ifTrue.other, ifTrue].map((side) => ({
      value: data!.value,
      guards: [...new Set([...guards, side])],
    }));
  }
}

interface Candidate {
  readonly entry: Entry;
  readonly position: number;
  /** The sides that it needs, and that have not been taken yet. */
  readonly sides: readonly Side[];
}

/** Undefined if no candidate is left. */
function firstComputed(candidates: readonly Candidate[]): Value[] | undefined {
  const [first] = candidates;
  if (!first) return undefined;
  const [side] = first.sides;
  if (!side) return [valueIn(first.entry), constant(first.position, 'int32')];
  const taking = (taken: Side) =>
    firstComputed(
      candidates
        .filter(({ sides }) => !sides.includes(taken.other))
        .map((each) => ({ ...each, sides: each.sides.filter((other) => other !== taken) })),
    );
  const [ifTrue, ifFalse] = side.isTrue ? [side, side.other] : [side.other, side];
  const known = side.predicate.origin.bytes;
  if (known) return taking(known[0] ? ifTrue : ifFalse);
  const [a, b] = [ifTrue, ifFalse].map((guard) => under(guard, () => taking(guard)));
  if (!a || !b) return unsupported('it has no value on one side of a switch');
  return choose(side.predicate, { guard: ifTrue, outputs: a }, { guard: ifFalse, outputs: b });
}

/** The input that is computed, and its position. All the inputs have the `shared` guards. */
export function merge(inputs: readonly Entry[], shared: readonly Guard[]): Value[] {
  const candidates = inputs.map((entry, position) => {
    const sides = entry.guards.filter((guard) => !shared.includes(guard)) as Side[];
    return { entry, position, sides };
  });
  return firstComputed(candidates) ?? unsupported('none of its inputs is computed');
}
