// The functions whose NumPy form no op's signature can state: options decide whether they give one
// array or several, or one argument may be a pair.
import type { NDArray } from '../array/ndarray.js';
import type {
  AsQuotient,
  Integer,
  Integers,
  Joined,
  KindOf,
  Operand,
  Promoted,
} from '../array/operand.js';
import type { FloatDType } from '../core/dtype.js';
import { isList, isPlainObject } from '../core/options.js';
import type { SDVariable } from '../graph/sd-variable.js';
import { opFunction } from './call.js';
import type { EagerOptions, NodeOptions } from './options.js';

type Input = Operand | SDVariable;
type Axes = Integers | null | undefined;
type Mean<A, W = never> = NDArray<AsQuotient<Promoted<Joined<KindOf<A>, KindOf<W>>>>>;
type Doubles = NDArray<'float64'>;
type Placement = EagerOptions<NDArray | NDArray[]> & NodeOptions;

/** `Eager`, unless an SDVariable is among the types of the inputs. */
type Made<Inputs, Eager> = SDVariable extends Inputs ? SDVariable : Eager;

function withLoneResult(name: string): unknown {
  const call = opFunction(name);
  return (...args: unknown[]) => {
    const results = call(...args) as unknown[];
    return results.length === 1 ? results[0] : results;
  };
}

interface AverageOptions<W, Returned> extends Placement {
  axis?: Axes;
  weights?: W;
  /** Default: `false`. */
  returned?: Returned;
  /** Default: `false`. */
  keepdims?: boolean;
}

/**
 * The weighted mean over the axes, or over all. The weights have a's shape, or that of the axes.
 * With `returned`, their sum follows.
 */
export const average = /* @__PURE__ */ withLoneResult('average') as <
  A extends Input,
  W extends Input = never,
  Returned extends boolean = false,
>(
  a: A,
  ...rest:
    | [options?: AverageOptions<W, Returned>]
    | [axis: Axes, options?: AverageOptions<W, Returned>]
    | [axis: Axes, weights: W, options?: AverageOptions<W, Returned>]
) => Returned extends true
  ? [mean: Made<A | W, Mean<A, W>>, total: Made<A | W, Mean<A, W>>]
  : Made<A | W, Mean<A, W>>;

interface GradientOptions<Axis> extends Placement {
  axis?: Axis;
  /** Default: `1`. */
  edgeOrder?: 1 | 2;
}

/**
 * The slopes of samples, by central differences: an array for one axis, and a list for several.
 * Each spacing is a distance or a vector of coordinates.
 */
export const gradient = /* @__PURE__ */ withLoneResult('gradient') as {
  <F extends Input>(
    f: F,
    ...rest: [
      ...Input[],
      GradientOptions<readonly [Integer, Integer, ...Integer[]]> & { axis: object },
    ]
  ): Made<F, Mean<F>>[];
  <F extends Input>(f: F, ...spacing: [Input, Input, ...Input[]]): Made<F, Mean<F>>[];
  <F extends Input>(f: F, ...rest: Input[] | [...Input[], GradientOptions<Axes>]): Made<F, Mean<F>>;
};

interface PolyfitOptions<Cov, Full> extends Placement {
  /** Default: the number of points times the float's `eps`. */
  rcond?: number;
  w?: Input;
  /** Default: `false`. */
  cov?: Cov;
  /** Default: `false`. */
  full?: Full;
}

/**
 * The coefficients, highest power first, of the polynomial that fits y, or each column of y, by
 * least squares. `w` multiplies the residuals.
 */
export const polyfit = /* @__PURE__ */ withLoneResult('polyfit') as <
  X extends Input,
  Y extends Input,
  Cov extends boolean | 'unscaled' = false,
  Full extends boolean = false,
  R = Made<X | Y, Doubles>,
>(
  x: X,
  y: Y,
  deg: Integer,
  options?: PolyfitOptions<Cov, Full>,
) => Full extends true
  ? [p: R, residuals: R, rank: Made<X | Y, NDArray<'int32'>>, singularValues: R, rcond: R]
  : Cov extends false
    ? R
    : [p: R, covariance: R];

interface FilterOptions<State> extends Placement {
  /** Default: `-1`. */
  axis?: Integer;
  /** The filter's first state. */
  zi?: State;
}

type FilterArguments<State> =
  [options?: FilterOptions<State>] | [axis: Integer, options?: FilterOptions<State>];

type Filtered<Inputs, State, R = Made<Inputs | State, NDArray<FloatDType>>> = [State] extends [
  never,
]
  ? R
  : [y: R, zf: R];

/** Filters x by the transfer function b / a. With a first state `zi`, the last state follows. */
export const lfilter = /* @__PURE__ */ withLoneResult('lfilter') as <
  B extends Input,
  A extends Input,
  X extends Input,
  State extends Input = never,
>(
  b: B,
  a: A,
  x: X,
  ...rest: FilterArguments<State>
) => Filtered<A | B | X, NoInfer<State>>;

/** `lfilter` by each row [b0, b1, b2, a0, a1, a2] in turn, which is accurate at any order. */
export const sosfilt = /* @__PURE__ */ withLoneResult('sosfilt') as <
  S extends Input,
  X extends Input,
  State extends Input = never,
>(
  sos: S,
  x: X,
  ...rest: FilterArguments<State>
) => Filtered<S | X, NoInfer<State>>;

type Bins = Input | readonly [Input, Input];

interface Histogram2dOptions extends Placement {
  /** Default: `10`. */
  bins?: Bins;
  range?: Input;
  weights?: Input;
  /** Default: `false`. */
  density?: boolean;
}

const countInGrid = /* @__PURE__ */ opFunction('histogram2d');

/** A pair may be a count and edges, or edges of two lengths, and so no array. */
const listed = (bins: unknown) => (isList(bins) && bins.length === 2 ? bins : [bins]);

/**
 * Counts or weighs points in a grid, whose rows follow x. `bins` is a number or a vector of edges,
 * or a pair of those; `range` is a pair of ranges.
 */
export function histogram2d<X extends Input, Y extends Input>(
  x: X,
  y: Y,
  ...rest:
    | [options?: Histogram2dOptions]
    | [bins: Bins, options?: Histogram2dOptions]
    | [bins: Bins, range: Input | null | undefined, options?: Histogram2dOptions]
): [counts: Made<X | Y, Doubles>, xEdges: Made<X | Y, Mean<X, Y>>, yEdges: Made<X | Y, Mean<X, Y>>];
export function histogram2d(...args: unknown[]): unknown {
  const given = args.map((value, i) => {
    if (!isPlainObject(value)) return i === 2 && value !== undefined ? listed(value) : value;
    return value.bins === undefined ? value : { ...value, bins: listed(value.bins) };
  });
  return countInGrid(...given);
}
