import { array, asArray } from '../array/create.js';
import type { NDArray } from '../array/ndarray.js';
import { scope } from '../array/ownership.js';
import { type AsArrays, leavesOf, withLeaves } from '../array/tree.js';
import { isComplex, isInexact } from '../core/dtype.js';
import { naming } from '../core/error.js';
import { checkFunction, checkNumber, checkOptions } from '../core/options.js';
import { astype } from '../generated/root.js';
import { refuseCaptured } from './lost.js';
import { recorded, standFor } from './recording.js';
import { differentiate } from './transforms.js';

export interface GradientCheck {
  /** Whether every element is within `atol + rtol·|numeric|`. */
  readonly ok: boolean;
  /** The element that is furthest out, as its array's path and its index in `data()`. */
  readonly worst?: { path: string; index: number; analytic: number; numeric: number };
}

/** Compares the gradient of f at x with central differences, in float64. */
export function checkGradient<X>(
  f: (x: AsArrays<X>) => NDArray,
  x: X,
  options?: { step?: number; rtol?: number; atol?: number },
): GradientCheck {
  const check = (): GradientCheck => {
    const given = checkOptions(options, ['step', 'rtol', 'atol']);
    const step = checkNumber(given.step ?? 1e-6, 'step', 'positive');
    const rtol = checkNumber(given.rtol ?? 1e-5, 'rtol', 'non-negative');
    const atol = checkNumber(given.atol ?? 1e-7, 'atol', 'non-negative');
    const leaves = leavesOf(x, 'x');
    const points = [...leaves.values()].map((p) =>
      isInexact(p.dtype)
        ? standFor(astype(p, isComplex(p.dtype) ? 'complex128' : 'float64'), p)
        : p,
    );
    const gradients = recorded(checkFunction(f), withLeaves(x, points), (run) => {
      const { grad } = differentiate(run, false);
      // The differences would agree with these zeros, though not with those of a read.
      refuseCaptured(run.dependence([asArray(run.output)]));
      return leavesOf(grad, 'gradient');
    });

    let [worst, excess]: [GradientCheck['worst'], number] = [undefined, -Infinity];
    [...leaves.keys()].forEach((path, leaf) => {
      const point = points[leaf]!;
      if (!isInexact(point.dtype)) return;
      const values = point.data() as Float64Array;
      const valueAt = (index: number, value: number) =>
        scope(() => {
          const moved = points.with(
            leaf,
            array(values.with(index, value), { shape: point.shape, dtype: point.dtype }),
          );
          return Number(asArray(f(withLeaves(x, moved) as AsArrays<X>)).item());
        });
      (gradients.get(path)!.data() as Float64Array).forEach((analytic, index) => {
        const middle = values[index]!;
        const h = step * Math.max(1, Math.abs(middle));
        const numeric = (valueAt(index, middle + h) - valueAt(index, middle - h)) / (2 * h);
        const miss = Math.abs(analytic - numeric) - atol - rtol * Math.abs(numeric);
        if (miss <= excess) return;
        excess = Number.isNaN(miss) ? Infinity : miss;
        worst = { path, index, analytic, numeric };
      });
    });
    return { ok: excess <= 0, ...(worst ? { worst } : {}) };
  };
  return naming('checkGradient', () => scope(check));
}
