// A loop of the graph as ONNX's Loop, whose condition is computed before it and at the end of each turn.
import { isRefusal } from './call.js';
import { bodyOf, eitherType, loop, typeOf } from './onnx/control.js';
import { isFixed, type Shape, type Value } from './onnx/values.js';
import { emptyList } from './ops/lists.js';

/** Whether an open size of `before` can stand for the one after. */
const hasSettled = (before: Shape | null, after: Shape | null, loosened: Set<unknown>): boolean =>
  !before ||
  (!!after && before.every((n, i) => n === after[i] || (!isFixed(n) && loosened.has(n))));

/**
 * The body is built for the types of the initial values, and again for looser ones until its results
 * have those types. A value that it gives back unchanged is no variable of the ONNX loop.
 */
export function whileLoop(
  initial: readonly Value[],
  condition: (values: readonly Value[]) => Value,
  step: (values: readonly Value[]) => Value[],
): Value[] {
  const types = initial.map(typeOf);
  const loosened = new Set<unknown>();
  const varies = initial.map(() => false);
  const own = <T>(items: readonly T[]) => items.filter((_, i) => varies[i]);
  const withOthers = (variables: readonly Value[]) => {
    const left = [...variables];
    return initial.map((x, i) => (varies[i] ? left.shift()! : x));
  };
  for (;;) {
    let [given, next]: [Value[], Value[]] = [[], []];
    let body;
    try {
      body = bodyOf(own(types), (variables) => {
        next = step((given = withOthers(variables)));
        return [condition(next), ...own(next)];
      });
    } catch (error) {
      // A body may suit only the turns that happen, which the initial values need not lead to.
      if (!isRefusal(error) || !varies.includes(false)) throw error;
      varies.fill(true);
      continue;
    }
    let isSettled = true;
    next.forEach((y, i) => {
      if (y.origin === given[i]!.origin) return;
      const before = types[i]!;
      const type = eitherType(before, y);
      if (
        varies[i] &&
        type.list === before.list &&
        hasSettled(before.shape, type.shape, loosened)
      ) {
        return;
      }
      isSettled = false;
      varies[i] = true;
      types[i] = type;
      type.shape?.forEach((n, axis) => {
        if (type.list === before.list && n !== before.shape?.[axis]) loosened.add(n);
      });
    });
    if (!isSettled) continue;
    // A new list learns its dtype from the first item that is put into it.
    const start = initial.map((x, i) =>
      x.dtype === types[i]!.dtype ? x : emptyList(types[i]!.dtype),
    );
    const results = loop(undefined, condition(initial), own(start), body);
    return withOthers(results);
  }
}
