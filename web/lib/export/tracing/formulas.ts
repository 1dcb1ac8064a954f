// Finds how a number that differs between probes follows from an op's open sizes.
import { add, div, max, min, mul } from '../onnx/arrays.js';
import { cast, op } from '../onnx/builder.js';
import { constant, iota, type Value } from '../onnx/values.js';

/** A number in each probe. */
export type Series = readonly number[];

/** A number that the model can compute, as an int64 vector of one element. */
export interface Term {
  readonly series: Series;
  readonly build: () => Value;
}

const MAX_FACTORS = 4;
const MAX_ATOMS = 8;
const MAX_PERIOD = 16;

export const isSteady = (series: Series): boolean => series.every((n) => Object.is(n, series[0]));
export const areEqual = (a: Series, b: Series): boolean => a.every((n, i) => n === b[i]);

const mapped = (t: Term, of: (n: number) => number, build: (x: Value) => Value): Term => ({
  series: t.series.map(of),
  build: () => build(t.build()),
});

const joined = (
  a: Term,
  b: Term,
  of: (m: number, n: number) => number,
  build: (x: Value, y: Value) => Value,
): Term => ({
  series: a.series.map((m, i) => of(m, b.series[i]!)),
  build: () => build(a.build(), b.build()),
});

function distinct(terms: readonly Term[]): Term[] {
  const bySeries = new Map<string, Term>();
  for (const term of terms) {
    const key = term.series.join();
    if (!isSteady(term.series) && !bySeries.has(key)) bySeries.set(key, term);
  }
  return [...bySeries.values()];
}

/** The atoms, the sizes to which they broadcast, and the products of those. */
function monomials(given: readonly Term[]): Term[] {
  const atoms = distinct(given).slice(0, MAX_ATOMS);
  const broadcast = atoms.map((atom) =>
    atoms
      .filter(({ series }) => series.every((n, i) => n === 1 || [1, n].includes(atom.series[i]!)))
      .reduce((a, b) => joined(a, b, Math.max, max)),
  );
  const factors = distinct([...given, ...broadcast]);
  let [all, latest] = [factors, factors];
  for (let count = 1; count < MAX_FACTORS && all.length < 500; count++) {
    latest = distinct(
      latest.flatMap((a) => factors.map((b) => joined(a, b, (m, n) => m * n, mul))),
    );
    all = [...all, ...latest];
  }
  return all;
}

/** The slope and offset of the line through the probes at which x is least and greatest. */
function line(x: Series, y: Series): [number, number] {
  const [i, j] = [x.indexOf(Math.min(...x)), x.indexOf(Math.max(...x))];
  const slope = (y[j]! - y[i]!) / (x[j]! - x[i]!);
  return [slope, y[i]! - slope * x[i]!];
}

/** y as a whole multiple of the term, or an exact fraction of it, plus a whole number. */
function affine(t: Term, y: Series): Term | undefined {
  const [slope, offset] = line(t.series, y);
  const divisor = Math.abs(slope) >= 1 ? 1 : Math.round(1 / Math.abs(slope));
  const [a, b] = [Math.round(slope * divisor), Math.round(offset * divisor)];
  if (!t.series.every((n, i) => a * n + b === y[i]! * divisor)) return undefined;
  return { series: y, build: () => div(add(mul(t.build(), a), b), divisor) };
}

const firstOf = <T>(items: readonly T[], find: (item: T) => Term | undefined) => {
  for (const item of items) {
    const found = find(item);
    if (found) return found;
  }
  return undefined;
};

/** The same, up to a floor or a ceiling that several probes lie on. */
function clamped(t: Term, y: Series): Term | undefined {
  return firstOf([true, false], (isFloor) => {
    const [pick, build] = isFloor ? [Math.max, max] : [Math.min, min];
    const bound = isFloor ? Math.min(...y) : Math.max(...y);
    const free = (series: Series) => series.filter((_, i) => y[i] !== bound);
    if (new Set(free(y)).size < 3) return undefined;
    const [a, b] = line(free(t.series), free(y));
    if (![a, b].every(Number.isInteger)) return undefined;
    const term = mapped(
      t,
      (n) => pick(a * n + b, bound),
      (x) => build(add(mul(x, a), b), bound),
    );
    return areEqual(term.series, y) ? term : undefined;
  });
}

/** The same in a quotient or a remainder of the term, if the probes leave no doubt which. */
function periodic(t: Term, y: Series): Term | undefined {
  if (t.series.some((n) => n < 0)) return undefined;
  return firstOf(iota(MAX_PERIOD - 1, 2), (period) => {
    if (new Set(t.series.map((n) => n % period)).size < period) return undefined;
    return firstOf(iota(period), (shift) => {
      const shifted = mapped(
        t,
        (n) => n + shift,
        (x) => add(x, shift),
      );
      const quotient = mapped(
        shifted,
        (n) => Math.floor(n / period),
        (x) => div(x, period),
      );
      const remainder = mapped(
        shifted,
        (n) => n % period,
        (x) => op('Mod', [x, period]),
      );
      const rest = joined(
        t,
        quotient,
        (m, n) => m - n,
        (a, b) => op('Sub', [a, b]),
      );
      return firstOf([quotient, remainder, rest], (u) => affine(u, y) ?? clamped(u, y));
    });
  });
}

function pairs(atoms: readonly Term[]): Term[] {
  return atoms.flatMap((a, i) =>
    atoms.slice(0, i).flatMap((b) => [
      ...[1, -1, 2, -2].map((k) =>
        joined(
          a,
          b,
          (m, n) => m + k * n,
          (x, y) => add(x, mul(y, k)),
        ),
      ),
      joined(a, b, Math.min, min),
      joined(a, b, Math.max, max),
    ]),
  );
}

/** A formula that gives the integer of every probe. Simpler ones come first. */
export function integerFormula(y: Series, atoms: readonly Term[]): Value | undefined {
  if (isSteady(y)) return constant([y[0]!]);
  const same = atoms.find(({ series }) => areEqual(series, y));
  if (same) return same.build();
  const products = monomials(atoms);
  const simple = distinct([...atoms, ...pairs(distinct(atoms))]);
  const term =
    firstOf([...products, ...simple], (t) => affine(t, y)) ??
    firstOf([...simple, ...products], (t) => clamped(t, y)) ??
    firstOf(simple, (t) => periodic(t, y));
  return term?.build();
}

/** The same in float64, which may also be a multiple of a power, such as 1/√n. */
export function realFormula(
  y: Series,
  atoms: readonly Term[],
  tolerance: number,
): Value | undefined {
  const whole = y.every(Number.isSafeInteger) && integerFormula(y, atoms);
  if (whole) return cast(whole, 'float64');
  const isNear = (n: number, i: number) =>
    n === y[i] || Math.abs(n - y[i]!) <= tolerance * Math.abs(y[i]!);
  const build = (t: Term, power: number, shift: number, factor: number) =>
    mul(op('Pow', [add(cast(t.build(), 'float64'), shift), power]), factor);
  for (const t of monomials(atoms)) {
    const [slope, offset] = line(t.series, y);
    if (t.series.every((n, i) => isNear(slope * n + offset, i))) {
      return add(mul(cast(t.build(), 'float64'), slope), offset);
    }
    for (const [power, shift] of [-1, -0.5, 0.5, 1].flatMap(
      (p) =>
        [
          [p, 0],
          [p, -1],
        ] as const,
    )) {
      const powers = t.series.map((n) => (n + shift) ** power);
      const factor = y[0]! / powers[0]!;
      if (powers.every((n, i) => isNear(factor * n, i))) return build(t, power, shift, factor);
    }
  }
  return undefined;
}
