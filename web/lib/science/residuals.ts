// The function that leastSquares searches, as one of a float64 vector, with its Jacobian.
import { array } from '../array/create.js';
import type { NDArray } from '../array/ndarray.js';
import { scope } from '../array/ownership.js';
import { fail, naming } from '../core/error.js';
import { checkSynchronous } from '../core/options.js';
import { ravel, stack } from '../generated/root.js';
import { jacobianOf } from '../gradients/jacobian.js';
import { recorded } from '../gradients/recording.js';
import type { Bounds } from '../train/bounds.js';
import { asDoubles } from './piecewise.js';

type Doubles = NDArray<'float64'>;

/** The cube root of float64's precision, which suits central differences. */
const RELATIVE_STEP = 6e-6;

export class Residuals {
  evaluations = 0;
  readonly #f: (x: NDArray) => unknown;
  readonly #shape: readonly number[];
  readonly #bounds: Bounds | undefined;
  #count?: number;
  /** Numbers that f reads from its argument carry no gradient. */
  #needsDifferences = false;

  constructor(f: (x: NDArray) => unknown, shape: readonly number[], bounds?: Bounds) {
    this.#f = f;
    this.#shape = shape;
    this.#bounds = bounds;
  }

  #call(x: NDArray): Doubles {
    const returned = checkSynchronous(this.#f(x.reshape(this.#shape)));
    const values = ravel(naming("the function's result", () => asDoubles(returned)));
    if (values.dtype !== 'float64') fail('dtype', 'expected real residuals: end with viewAsReal');
    if (values.size > 0 && values.size === (this.#count ??= values.size)) return values as Doubles;
    fail(
      'shape',
      `expected ${this.#count ?? 'some'} residuals from the function, got ${values.size}`,
    );
  }

  at(x: Doubles): Doubles {
    this.evaluations++;
    // A copy, since the function may write its argument or return one array every time.
    return scope(() => this.#call(x.copy()).copy());
  }

  /** [residuals, parameters]. */
  jacobianAt(x: Doubles): Doubles {
    const exact = () =>
      recorded(
        (watched) => this.#call(watched as NDArray),
        x,
        (run) => {
          const [input] = run.dependence([run.output as NDArray]);
          this.#needsDifferences = input?.wasRead ?? false;
          return this.#needsDifferences ? undefined : (jacobianOf(run) as Doubles);
        },
      );
    return scope(() => (this.#needsDifferences ? undefined : exact()) ?? this.#differences(x));
  }

  #differences(x: Doubles): Doubles {
    const values = x.data();
    const columns = Array.from(values, (value, i) => {
      const [ahead, behind] = [1, -1].map((sign) => {
        const moved = array(values);
        moved.setItem(i, value + sign * RELATIVE_STEP * (Math.abs(value) || 1));
        return this.#bounds?.clip(moved) ?? moved;
      }) as [Doubles, Doubles];
      const width = ahead.item(i) - behind.item(i);
      return this.#call(ahead)
        .copy()
        .subtract(this.#call(behind))
        .divide(width || 1);
    });
    return stack(columns, 1);
  }
}
