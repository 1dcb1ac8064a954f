// The design of Butterworth filters: analog poles on a circle, moved to the band, and then mapped by
// the bilinear transform. There are so few that they are plain numbers.
import { array, asArray } from '../array/create.js';
import type { NDArray } from '../array/ndarray.js';
import type { Operand } from '../array/operand.js';
import { scope } from '../array/ownership.js';
import { fail, naming } from '../core/error.js';
import { checkBoolean, checkNumber, checkOptions } from '../core/options.js';
import { chosen } from './checks.js';

type Band = 'lowpass' | 'highpass' | 'bandpass' | 'bandstop' | 'low' | 'high' | 'band' | 'stop';
type Doubles = NDArray<'float64'>;

export interface ButterOptions<Output = 'ba'> {
  /** Default: `'lowpass'`. */
  btype?: Band;
  /** Whether the filter is in s, with frequencies in radians a second. Default: false. */
  analog?: boolean;
  /** Default: `'ba'`. */
  output?: Output;
  /** The sampling frequency, in the unit of the cutoffs. Default: 2. */
  fs?: number;
}

interface Designs {
  ba: [b: Doubles, a: Doubles];
  sos: Doubles;
}

type Root = readonly [re: number, im: number];

interface Filter {
  zeros: Root[];
  poles: Root[];
  gain: number;
}

const MAX_ORDER = 100;

const plus = (a: Root, b: Root, factor = 1): Root => [a[0] + factor * b[0], a[1] + factor * b[1]];
const times = ([a, b]: Root, [c, d]: Root): Root => [a * c - b * d, a * d + b * c];
const conjugate = ([re, im]: Root): Root => [re, -im];
const size = (z: Root) => Math.hypot(...z);
const over = (a: Root, b: Root) => times(a, [b[0] / size(b) ** 2, -b[1] / size(b) ** 2]);
const repeated = (count: number, ...roots: Root[]) => Array<Root[]>(count).fill(roots).flat();

function squareRoot(z: Root): Root {
  const larger = Math.sqrt((size(z) + Math.abs(z[0])) / 2);
  const smaller = z[1] / (2 * larger) || 0;
  return z[0] >= 0 ? [larger, smaller] : [Math.abs(smaller), z[1] < 0 ? -larger : larger];
}

/** Whether the filter has two cutoffs, and whether it passes what the plain kind stops. */
const [lowpass, highpass, bandpass, bandstop] = [0, 1, 2, 3].map((i) => [i > 1, i % 2 === 1]);
const BANDS = {
  lowpass,
  highpass,
  bandpass,
  bandstop,
  low: lowpass,
  high: highpass,
  band: bandpass,
  stop: bandstop,
};

function analogFilter(order: number, [low, high]: number[], inverts: boolean): Filter {
  const width = high === undefined ? low! : high - low!;
  // On the unit circle, an inverse is a conjugate.
  const poles = Array.from({ length: order }, (_, i): Root => {
    const angle = (Math.PI * (2 * i + 1 - order)) / (2 * order);
    return [-width * Math.cos(angle), (inverts ? width : -width) * Math.sin(angle)];
  });
  const gain = inverts ? 1 : width ** order;
  if (high === undefined) return { zeros: repeated(inverts ? order : 0, [0, 0]), poles, gain };
  const centre = Math.sqrt(low! * high);
  const moved = (sign: number) =>
    poles.map(([re, im]) => {
      const half: Root = [re / 2, im / 2];
      return plus(half, squareRoot(plus(times(half, half), [-low! * high, 0])), sign);
    });
  const zeros = inverts
    ? [centre, -centre].flatMap((im) => repeated(order, [0, im]))
    : repeated(order, [0, 0]);
  return { zeros, poles: [1, -1].flatMap(moved), gain };
}

/** By z = (1 + s) / (1 - s). */
function digitalFilter({ zeros, poles, gain }: Filter): Filter {
  const mapped = (s: Root) => over(plus([1, 0], s), plus([1, 0], s, -1));
  const distance = (s?: Root) => (s ? size(plus([1, 0], s, -1)) : 1);
  return {
    zeros: [...zeros.map(mapped), ...repeated(poles.length - zeros.length, [-1, 0])],
    poles: poles.map(mapped),
    gain: poles.reduce((product, pole, i) => (product * distance(zeros[i])) / distance(pole), gain),
  };
}

/** The real coefficients of the polynomial with those roots, the highest first. */
function expanded(roots: Root[], gain = 1): number[] {
  let terms: Root[] = [[1, 0]];
  for (const root of roots) {
    terms = [...terms, [0, 0] as const].map((term, i) =>
      i > 0 ? plus(term, times(root, terms[i - 1]!), -1) : term,
    );
  }
  return terms.map(([re]) => gain * re);
}

/** As in SciPy, the sharpest poles come last, and each pair takes the nearest zeros that are left. */
function sections({ zeros, poles, gain }: Filter, isAnalog: boolean): number[][] {
  if (!isAnalog && poles.length % 2 === 1) [zeros, poles].forEach((roots) => roots.push([0, 0]));
  const damping = (pole: Root) => Math.abs(isAnalog ? pole[0] : 1 - size(pole));
  /** Removes the root of least score, then its conjugate or else the next real one. */
  const takePair = (roots: Root[], score: (root: Root) => number, count = 2) => {
    const best = (by: (root: Root) => number, among = roots) =>
      among
        .toSorted((a, b) => by(a) - by(b))
        .slice(0, 1)
        .map((root) => roots.splice(roots.indexOf(root), 1)[0]!);
    const [first] = best(score, count === 1 ? roots.filter((root) => root[1] === 0) : roots);
    if (!first || count === 1) return first ? [first] : [];
    if (first[1] === 0)
      return [
        first,
        ...best(
          score,
          roots.filter((root) => root[1] === 0),
        ),
      ];
    return [first, ...best((root) => size(plus(root, conjugate(first), -1)))];
  };
  const rows: number[][] = [];
  while (poles.length > 0) {
    const pair = takePair(poles, damping);
    const upper: Root = [pair[0]![0], Math.abs(pair[0]![1])];
    const near = takePair(zeros, (zero) => size(plus(zero, upper, -1)), pair.length);
    const halves = [expanded(near, poles.length > 0 ? 1 : gain), expanded(pair)];
    rows.unshift(halves.flatMap((terms) => [0, 0, ...terms].slice(-3)));
  }
  return rows;
}

const OUTPUTS = {
  ba: ({ zeros, poles, gain }: Filter) => [array(expanded(zeros, gain)), array(expanded(poles))],
  sos: (filter: Filter, isAnalog: boolean) => array(sections(filter, isAnalog)),
};

/**
 * Designs a Butterworth filter, whose gain at a cutoff is 1/√2. Without `fs`, 1 is the Nyquist
 * frequency. Above order 4 or so, `{ output: 'sos' }` and `sosfilt` are far more accurate.
 */
export function butter<Output extends keyof Designs = 'ba'>(
  order: number,
  cutoffs: Operand,
  ...rest: [options?: ButterOptions<Output>] | [btype: Band, options?: ButterOptions<Output>]
): Designs[Output];
export function butter(order: number, cutoffs: Operand, ...rest: unknown[]): unknown {
  const design = () => {
    const band = typeof rest[0] === 'string' ? rest.shift() : 'lowpass';
    const given = checkOptions(rest[0], ['btype', 'analog', 'output', 'fs']);
    const { btype = band, analog = false, output = 'ba', fs = 2 } = given;
    const [hasTwo, inverts] = chosen(BANDS, btype, 'btype')!;
    const isAnalog = checkBoolean(analog, 'analog');
    if (isAnalog && given.fs !== undefined) fail('argument', 'an analog filter has no fs');
    if (checkNumber(order, 'the order', 'counting') > MAX_ORDER) {
      fail('limit', `the order is at most ${MAX_ORDER}, got ${order}`);
    }
    const limit = isAnalog ? Infinity : checkNumber(fs, 'fs', 'positive') / 2;
    const edges = Array.from(asArray(cutoffs).astype('float64').data());
    if (
      edges.length !== (hasTwo ? 2 : 1) ||
      ![...edges, limit].every((edge, i) => edge > (edges[i - 1] ?? 0))
    ) {
      const expected = hasTwo ? 'two rising cutoffs' : 'one cutoff';
      const range = isAnalog ? 'above 0' : `between 0 and ${limit}, which is half of fs`;
      fail('argument', `expected ${expected} ${range}; got ${edges.join(', ')}`);
    }
    const warped = isAnalog ? edges : edges.map((edge) => Math.tan((Math.PI * edge) / (2 * limit)));
    const prototype = analogFilter(order, warped, inverts!);
    const filter = isAnalog ? prototype : digitalFilter(prototype);
    if (!(filter.gain > 1e-300 && filter.gain < Infinity))
      fail('limit', 'the gain is out of range: lower the order');
    return chosen<(filter: Filter, isAnalog: boolean) => unknown>(
      OUTPUTS,
      output,
      'output',
    )(filter, isAnalog);
  };
  return naming('butter', () => scope(design));
}
