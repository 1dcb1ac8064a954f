// Limits on each element of a search's vector.
import { asArray } from '../array/create.js';
import type { NDArray } from '../array/ndarray.js';
import type { Operand } from '../array/operand.js';
import { isBranch, leavesOf, matchingLeaves } from '../array/tree.js';
import { fail, naming, refuse } from '../core/error.js';
import { checkOptions, isList, isPlainObject } from '../core/options.js';
import { broadcastTo, clip, concat, ravel } from '../generated/root.js';

type Vector = NDArray<'float64'>;

/** One limit for all, or limits in the structure of the starting point. Null means none. */
export type Limit = Operand | null | undefined | object;

export class Bounds {
  readonly lower: Vector;
  readonly upper: Vector;

  constructor(lower: unknown, upper: unknown, start: unknown) {
    const leaves = leavesOf(start, 'x');
    const side = (given: unknown, role: string) => {
      const parts =
        isBranch(given) && isBranch(start)
          ? matchingLeaves([...leaves.keys()], given, role)
          : undefined;
      const spread = [...leaves.values()].map(({ shape }, i) =>
        naming(role, () => ravel(broadcastTo(asArray(parts?.[i] ?? given), shape))),
      );
      return concat(spread).astype('float64');
    };
    this.lower = side(lower ?? -Infinity, 'the lower bound');
    this.upper = side(upper ?? Infinity, 'the upper bound');
    if (!this.lower.lessEqual(this.upper).all()) {
      fail('argument', 'expected each lower bound to be at most its upper bound');
    }
  }

  /** From `{ lower, upper }`, or else what `fromList` makes of SciPy's form. */
  static of(
    given: unknown,
    start: unknown,
    fromList: (list: readonly unknown[]) => Bounds,
  ): Bounds | undefined {
    if (given === undefined || given === null) return undefined;
    if (isList(given)) return fromList(given);
    if (!isPlainObject(given)) refuse('a list or { lower, upper } for bounds', given);
    const { lower, upper } = naming('bounds', () => checkOptions(given, ['lower', 'upper']));
    return new Bounds(lower, upper, start);
  }

  clip(x: Vector): Vector {
    return clip<Vector>(x, this.lower, this.upper);
  }

  /** Whether each element of x is at a bound that a move in that direction would cross. */
  blocks(x: Vector, direction: Vector): NDArray<'bool'> {
    const low = x.lessEqual(this.lower).logicalAnd(direction.less(0));
    return low.logicalOr(x.greaterEqual(this.upper).logicalAnd(direction.greater(0)));
  }
}
