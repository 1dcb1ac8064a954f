// Floats as NumPy prints them: the fewest digits that identify each, aligned at the point.
import type { FloatDType } from '../core/dtype.js';

const PRECISION = 8;

/** Significant bits, the exponent of the least normal value, and where exponents take over. */
const FORMATS = {
  float16: { bits: 11, minExponent: -14, scientificFrom: 1e3 },
  bfloat16: { bits: 8, minExponent: -126, scientificFrom: 1e3 },
  float32: { bits: 24, minExponent: -126, scientificFrom: 1e6 },
  float64: { bits: 53, minExponent: -1022, scientificFrom: 1e8 },
};

/** The shortest decimal that rounds to the value in its own dtype. */
function shortest(value: number, dtype: FloatDType): number {
  if (dtype === 'float64' || value === 0) return value;
  const { bits, minExponent } = FORMATS[dtype];
  const rounded = (x: number): number => {
    const ulp = 2 ** (Math.max(Math.floor(Math.log2(Math.abs(x))), minExponent) - bits + 1);
    const units = x / ulp;
    return (Math.abs(units % 1) === 0.5 ? 2 * Math.round(units / 2) : Math.round(units)) * ulp;
  };
  for (let digits = 1; digits < 10; digits++) {
    const candidate = Number(value.toPrecision(digits));
    if (rounded(candidate) === value) return candidate;
  }
  return value;
}

interface Parts {
  readonly whole: string;
  readonly fraction: string;
  readonly exponent: number;
}

function parts(value: number, dtype: FloatDType, scientific: boolean, precision: number): Parts {
  const magnitude = Math.abs(value);
  const brief = shortest(magnitude, dtype);
  const split = (text: string) => /^(\d+)\.?(\d*)(?:e(.*))?$/.exec(text)!;
  let match = split(scientific ? brief.toExponential() : String(brief));
  if (match[2]!.length > precision) {
    match = split(scientific ? magnitude.toExponential(precision) : magnitude.toFixed(precision));
  }
  return {
    whole: (value < 0 || Object.is(value, -0) ? '-' : '') + match[1]!,
    fraction: match[2]!.replace(/0+$/, ''),
    exponent: Number(match[3] ?? 0),
  };
}

const specialText = (value: number): string => (value > 0 ? 'inf' : value < 0 ? '-inf' : 'nan');

const exponentText = (exponent: number, digits: number): string =>
  `e${exponent < 0 ? '-' : '+'}${String(Math.abs(exponent)).padStart(digits, '0')}`;

const longest = (texts: readonly string[]): number =>
  texts.reduce((most, text) => Math.max(most, text.length), 0);

/** A scalar, with all the digits that identify it. */
export function floatText(value: number, dtype: FloatDType): string {
  if (!Number.isFinite(value)) return specialText(value);
  const magnitude = Math.abs(value);
  const limit = dtype === 'float64' ? 1e16 : FORMATS[dtype].scientificFrom;
  const scientific = magnitude !== 0 && (magnitude < 1e-4 || magnitude >= limit);
  const { whole, fraction, exponent } = parts(value, dtype, scientific, Infinity);
  if (!scientific) return `${whole}.${fraction || '0'}`;
  return `${whole}${fraction && '.'}${fraction}${exponentText(exponent, 2)}`;
}

/** The elements of one array, in one notation and with the same number of places. */
export function floatTexts(values: readonly number[], dtype: FloatDType): string[] {
  const magnitudes = values.filter((value) => Number.isFinite(value) && value !== 0).map(Math.abs);
  const least = magnitudes.reduce((a, b) => Math.min(a, b), Infinity);
  const most = magnitudes.reduce((a, b) => Math.max(a, b), 0);
  const scientific = most >= FORMATS[dtype].scientificFrom || least < 1e-4 || most / least > 1e3;

  const split = values.map((value) =>
    Number.isFinite(value) ? parts(value, dtype, scientific, PRECISION) : undefined,
  );
  const finite = split.filter((item) => item !== undefined);
  const places = longest(finite.map(({ fraction }) => fraction));
  const digits = Math.max(2, longest(finite.map(({ exponent }) => String(Math.abs(exponent)))));
  return split.map((item, i) => {
    if (!item) return specialText(values[i]!);
    if (!scientific) return `${item.whole}.${item.fraction.padEnd(places)}`;
    // Places beyond those that identify the value show its true digits.
    const { whole, fraction, exponent } =
      item.fraction.length < places ? parts(values[i]!, 'float64', true, places) : item;
    return `${whole}.${fraction.padEnd(places, '0')}${exponentText(exponent, digits)}`;
  });
}
