// Whether a function's slope is what its gradient says, by central differences along one line.
import type { NDArray } from '../array/ndarray.js';
import { scope } from '../array/ownership.js';
import { leavesOf, withLeaves } from '../array/tree.js';
import { bitsOf, isInexact, partOf } from '../core/dtype.js';
import {
  abs,
  arange,
  astype,
  cos,
  maximum,
  real,
  reshape,
  stopGradient,
} from '../generated/root.js';
import { recorded } from './recording.js';

/** A lost slope is the same at each of these steps. Rounding, kinks, jumps and noise are not. */
const STEP_FACTORS = [1, 1 / 3, 1 / 9];
const AGREEMENT = 0.1;

/** Uneven, so that no ordinary gradient is at right angles to them. */
function weightsLike({ size, shape }: NDArray, phase: number): NDArray {
  const angles = astype(arange(size), 'float64').add(phase).multiply(2.4);
  return reshape(cos(angles).add(2).divide(3), shape);
}

const dot = (x: NDArray, weights: NDArray): number =>
  Number(real(stopGradient(x)).multiply(weights).sum().item());

/**
 * Whether f, which gives arrays, changes with the `moving` leaves of x more than `tolerance` faster
 * or slower than its gradient says. It calls f up to six times. In doubt, the answer is no.
 */
export function losesSlope(
  f: (x: unknown) => unknown,
  x: unknown,
  moving: (leaf: number) => boolean,
  tolerance = 0,
): boolean {
  const compare = (): boolean => {
    const leaves = [...leavesOf(x, 'x').values()].map((leaf) => stopGradient(leaf));
    const line = leaves.map((leaf, i) =>
      moving(i) ? weightsLike(leaf, i).multiply(maximum(abs(leaf), 1)) : undefined,
    );
    const isDouble = leaves.every(({ dtype }, i) => !line[i] || bitsOf(partOf(dtype)) === 64);
    const [longest, rounding] = isDouble ? [1e-4, 2 ** -50] : [1e-2, 2 ** -22];

    const at = (step: number) => {
      const moved = leaves.map((leaf, i) =>
        line[i] ? astype(leaf.add(line[i].multiply(step)), leaf.dtype) : leaf,
      );
      return recorded(f, withLeaves(x, moved), (run) => {
        let [value, slope] = [0, 0];
        [...leavesOf(run.output, 'result').values()].forEach((y, phase) => {
          if (!isInexact(y.dtype)) return;
          const weights = weightsLike(y, phase);
          value += dot(y, weights);
          run.gradients([y], [weights]).forEach((g, i) => (slope += line[i] ? dot(g, line[i]) : 0));
        });
        return { value, slope };
      });
    };

    let first: number | undefined;
    return STEP_FACTORS.every((factor) => {
      const step = longest * factor;
      const [ahead, behind] = scope(() => [at(step), at(-step)] as const);
      const rise = ahead.value - behind.value;
      const miss = rise / (2 * step) - (ahead.slope + behind.slope) / 2;
      const noise = (rounding * Math.abs(ahead.value)) / step;
      first ??= miss;
      const agrees = Math.abs(miss - first) < AGREEMENT * Math.abs(first);
      return rise !== 0 && Math.abs(miss) > tolerance + noise && agrees;
    });
  };
  try {
    return scope(compare);
  } catch {
    return false; // f is not defined around x
  }
}
