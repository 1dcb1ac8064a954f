// Tells the zeros of a constant function from those of one that used its argument unseen.
import type { NDArray } from '../array/ndarray.js';
import { arraysIn } from '../array/ownership.js';
import { fail } from '../core/error.js';
import { losesSlope } from './differences.js';
import type { Dependence } from './recording.js';

/** `rest` is the function's further arguments, which are constants by the caller's choice. */
export function refuseCaptured(inputs: readonly Dependence[], rest: readonly unknown[] = []): void {
  let constants: Set<NDArray> | undefined;
  const isConstant = (x: NDArray) => (constants ??= new Set(arraysIn(rest))).has(x);
  const input = inputs.find(({ captured }) => !captured.every(isConstant));
  if (!input) return;
  fail(
    'gradient',
    `the function uses the array that was passed for x${input.path}, and not its own argument, so ` +
      'the gradient would be zeros: use the argument, or stopGradient if a constant is meant',
  );
}

export function failAsRead(what: string): never {
  fail(
    'gradient',
    `the function's value depends on numbers that it read from ${what}, with item(), toArray() or ` +
      'the like, which carry no gradient: compute with ops, or read from stopGradient of it',
  );
}

/** An input that was only read may have been logged or branched on, which calling f again tells. */
export function refuseRead(
  inputs: readonly Dependence[],
  f: (x: unknown) => unknown,
  x: unknown,
): void {
  const onlyRead = inputs.map(({ wasRead, isReached }) => wasRead && !isReached);
  if (!onlyRead.includes(true) || !losesSlope(f, x, (i) => onlyRead[i]!)) return;
  const names = inputs.filter((_, i) => onlyRead[i]).map(({ path }) => `x${path}`);
  failAsRead(names.join(' or '));
}
