import type { DType } from '../../core/dtype.js';
import { bitsOf, DTYPES, isFloat, isHalf, isInteger, rangeOf } from '../host.js';
import {
  abs,
  add,
  and,
  div,
  equal,
  exp,
  expand,
  floor,
  isInf,
  isNan,
  less,
  log,
  max,
  min,
  mul,
  neg,
  not,
  or,
  sqrt,
  sub,
  where,
} from '../onnx/arrays.js';
import { cast, op } from '../onnx/builder.js';
import { constant, countOf, numbersOf, unsupported, type Value } from '../onnx/values.js';
import { areEqual } from '../tracing/formulas.js';
import type { PrimitiveRow } from '../tracing/step.js';

type Formula = (...inputs: Value[]) => Value;

const single =
  (type: string): Formula =>
  (...inputs) =>
    op(type, inputs);

/** One op for bool, and another for numbers. */
const byKind =
  (ofBools: string, ofNumbers: string): Formula =>
  (...inputs) =>
    op(inputs[0]!.dtype === 'bool' ? ofBools : ofNumbers, inputs);

export const widened = (x: Value): Value => (isHalf(x.dtype) ? cast(x, 'float32') : x);

/** As astype converts: a float saturates, and NaN gives 0. ONNX leaves both undefined. */
export function convert(given: Value, dtype: DType): Value {
  if (!isFloat(given.dtype) || !isInteger(dtype)) return cast(given, dtype);
  const x = widened(given);
  const [low, high] = rangeOf(dtype);
  const number = where(isNan(x), 0, x);
  if (bitsOf(dtype) < 32) return cast(op('Clip', [number, Number(low), Number(high)]), dtype);
  const fits = less(number, Number(high + 1n));
  return where(fits, cast(where(fits, max(number, Number(low)), 0), dtype), high);
}

/** The error of 1 + x cancels in the quotient. */
function log1p(x: Value): Value {
  const u = add(x, 1);
  return where(or(equal(u, 1), equal(u, Infinity)), x, mul(log(u), div(x, sub(u, 1))));
}

const expm1: Formula = (x) =>
  where(less(abs(x), 0.5), mul(op('Tanh', [mul(x, 0.5)]), add(exp(x), 1)), sub(exp(x), 1));
const softplus: Formula = (x) => add(max(x, 0), log1p(exp(neg(abs(x)))));
const signbit: Formula = (x) => or(less(x, 0), less(div(1, x), 0));
const copysign: Formula = (x, sign) => mul(abs(x), sub(1, mul(cast(signbit(sign), x.dtype), 2)));
const trunc: Formula = (x) => mul(op('Sign', [x]), floor(abs(x)));

/** With a small relative error in the tail too, where 1 − erf(x) has none of the digits. */
function erfc(x: Value): Value {
  let fraction = max(x, 2);
  for (let k = 16; k > 0; k--) fraction = add(max(x, 2), div(k / 2, fraction));
  const tail = div(exp(neg(mul(x, x))), mul(fraction, Math.sqrt(Math.PI)));
  return where(less(2, x), tail, sub(1, op('Erf', [x])));
}

function atan2(y: Value, x: Value): Value {
  const [a, b] = [abs(y), abs(x)];
  const angle = where(
    equal(a, 0),
    mul(min(b, 1), 0),
    op('Atan', [where(equal(a, b), 1, div(a, b))]),
  );
  return copysign(where(signbit(x), sub(Math.PI, angle), angle), y);
}

function hypot(a: Value, b: Value): Value {
  const [large, small] = [max(abs(a), abs(b)), min(abs(a), abs(b))];
  const ratio = where(equal(large, small), 1, div(small, large));
  return where(or(isInf(a), isInf(b)), Infinity, mul(large, sqrt(add(mul(ratio, ratio), 1))));
}

/** An integer divisor of 0 gives 0, as does the remainder. */
const dividing =
  (ofFloats: Formula, ofIntegers: Formula): Formula =>
  (a, b) => {
    if (isFloat(a.dtype)) return ofFloats(a, b);
    if (b.elements?.every((n) => typeof n === 'number' && n !== 0)) return ofIntegers(a, b);
    return where(equal(b, 0), 0, ofIntegers(a, where(equal(b, 0), 1, b)));
  };

const fmod: Formula = (a, b) => op('Mod', [a, b], { fmod: 1 });
/** Whether truncation went up, so that the floored quotient is one less. */
const overshoots: Formula = (rest, b) =>
  and(not(equal(rest, 0)), op('Xor', [less(rest, 0), less(b, 0)]));
const integerRest: Formula = (a, b) => sub(a, mul(div(a, b), b));

function floatFloorDivide(a: Value, b: Value): Value {
  const rest = fmod(a, b);
  const whole = sub(op('Round', [div(sub(a, rest), b)]), cast(overshoots(rest, b), a.dtype));
  return where(equal(b, 0), div(a, b), whole);
}

/** By squaring, since Pow rounds large integers. */
function integerPower(base: Value, exponent: Value): Value {
  const known = numbersOf(exponent);
  const bits = known ? Math.max(...known, 1).toString(2).length : bitsOf(base.dtype);
  let [result, square, left] = [constant(1, base.dtype), base, exponent];
  for (let bit = 0; bit < bits; bit++) {
    result = mul(result, where(equal(op('Mod', [left, 2]), 0), 1, square));
    [square, left] = [mul(square, square), div(left, 2)];
  }
  return result;
}

/** A count beyond the width, or below 0, shifts everything out. */
function shift(direction: string, x: Value, count: Value): Value {
  const width = bitsOf(x.dtype);
  const bits = width === 64 ? 'uint64' : x.dtype === 'uint8' ? 'uint8' : 'uint32';
  const shifted = (y: Value, by: Value) =>
    cast(op('BitShift', [cast(y, bits), cast(by, bits)], { direction }), x.dtype);
  const isInside = numbersOf(count)?.every((n) => n >= 0 && n < width);
  const inside = and(not(less(count, 0)), less(count, width));
  const logical = (y: Value) =>
    isInside ? shifted(y, count) : where(inside, shifted(y, where(inside, count, 0)), 0);
  if (direction === 'LEFT' || x.dtype.startsWith('u')) return logical(x);
  const sign = neg(cast(less(x, 0), x.dtype));
  return op('BitwiseXor', [logical(op('BitwiseXor', [x, sign])), sign]);
}

function clip(x: Value, low: Value, high: Value): Value {
  if (x.dtype === 'bool') return and(or(x, low), high);
  const [least, most] = [low, high].map((bound) => (countOf(bound) === 1 ? numbersOf(bound) : []));
  if (
    low.shape?.length === 0 &&
    high.shape?.length === 0 &&
    least &&
    most &&
    least[0]! <= most[0]!
  ) {
    if ([...least, ...most].every(Number.isFinite)) return op('Clip', [x, low, high]);
  }
  const raised = least?.[0] === -Infinity && low.shape?.length === 0 ? x : max(x, low);
  return most?.[0] === Infinity && high.shape?.length === 0 ? raised : min(raised, high);
}

const ignoringNan =
  (type: string, ofBools: string): Formula =>
  (a, b) =>
    isFloat(a.dtype)
      ? where(isNan(a), b, where(isNan(b), a, op(type, [a, b])))
      : byKind(ofBools, type)(a, b);

const SAME_NAMES = 'Exp Log Sqrt Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh';

const FORMULAS: Record<string, Formula> = {
  ...Object.fromEntries(
    `${SAME_NAMES} Erf Sigmoid Relu Floor Ceil Equal Less Where`
      .split(' ')
      .map((type) => [type.toLowerCase(), single(type)]),
  ),
  add: byKind('Or', 'Add'),
  subtract: single('Sub'),
  multiply: byKind('And', 'Mul'),
  divide: single('Div'),
  negative: single('Neg'),
  square: (x) => mul(x, x),
  abs: (x) => (x.dtype === 'bool' ? x : abs(x)),
  sign: (x) => (isFloat(x.dtype) ? where(isNan(x), x, op('Sign', [x])) : op('Sign', [x])),
  copysign,
  pow: (a, b) => (isFloat(a.dtype) ? op('Pow', [a, b]) : integerPower(a, b)),

  not_equal: (a, b) => not(equal(a, b)),
  less_equal: single('LessOrEqual'),
  isnan: isNan,
  isinf: isInf,
  isfinite: (x) => less(abs(x), Infinity),
  signbit,
  and: byKind('And', 'BitwiseAnd'),
  or: byKind('Or', 'BitwiseOr'),
  xor: byKind('Xor', 'BitwiseXor'),
  not: byKind('Not', 'BitwiseNot'),
  left_shift: (x, count) => shift('LEFT', x, count),
  right_shift: (x, count) => shift('RIGHT', x, count),

  maximum: byKind('Or', 'Max'),
  minimum: byKind('And', 'Min'),
  fmax: ignoringNan('Max', 'Or'),
  fmin: ignoringNan('Min', 'And'),
  clip,
  saturate: clip,

  trunc,
  rint: single('Round'),
  round_to_fraction: (x, power) =>
    where(isInf(mul(x, power)), x, div(op('Round', [mul(x, power)]), power)),
  round_to_multiple: (x, power) => {
    const wide = cast(power, 'float64');
    return mul(cast(op('Round', [div(cast(x, 'float64'), wide)]), x.dtype), power);
  },
  fmod: dividing(fmod, integerRest),
  remainder: dividing(
    (a, b) => add(fmod(a, b), where(overshoots(fmod(a, b), b), b, 0)),
    single('Mod'),
  ),
  truncate_divide: dividing((a, b) => trunc(div(a, b)), div),
  floor_divide: dividing(floatFloorDivide, (a, b) => div(sub(a, op('Mod', [a, b])), b)),

  exp2: (x) => op('Pow', [2, x]),
  expm1,
  log1p,
  log2: (x) => div(log(x), Math.LN2),
  log10: (x) => div(log(x), Math.LN10),
  logaddexp: (a, b) =>
    add(max(a, b), where(equal(a, b), Math.LN2, log1p(exp(neg(abs(sub(a, b))))))),
  softplus,
  rsqrt: (x) => op('Reciprocal', [sqrt(x)]),
  cbrt: (x) => copysign(op('Pow', [abs(x), 1 / 3]), x),
  hypot,
  atan2,
  erfc,

  tanh_slope: (x) => op('Pow', [op('Cosh', [x]), -2]),
  silu: (x) => mul(x, op('Sigmoid', [x])),
  gelu: single('Gelu'),
  approximate_gelu: (x) => op('Gelu', [x], { approximate: 'tanh' }),
  gate_of_gelu: (x) => mul(erfc(mul(x, -Math.SQRT1_2)), 0.5),
  relu_gradient: (gradient, y) => where(less(0, y), gradient, 0),
  scale_and_offset: (x, scale, offset) => add(mul(x, scale), offset),
  sigmoid_cross_entropy: (x, target) => sub(softplus(x), mul(x, target)),
  centre_levels: (x, zero) => sub(cast(x, 'int32'), cast(zero, 'int32')),
};

/** A step's attributes are the dtypes that its loop reads. A traced exponent's step has none. */
const mapping =
  (formula: Formula): PrimitiveRow =>
  (step, ...inputs) => {
    const read = step.settings.map((code) => DTYPES[code]!);
    if (read[0] === 'int64' && read[1] === 'uint64') {
      unsupported('ONNX cannot compare uint64 with signed integers');
    }
    return formula(...inputs.map((x, i) => widened(convert(x, read[i] ?? step.dtype))));
  };

export const ELEMENTWISE: Record<string, PrimitiveRow> = {
  ...Object.fromEntries(Object.entries(FORMULAS).map(([name, each]) => [name, mapping(each)])),
  copy: (step, x) => {
    const [from, to] = [step.inputSizes(), step.outputSizes()];
    const keepsShape = from.length === to.length && from.every((n, i) => areEqual(n, to[i]!));
    const y = convert(x, step.dtype);
    return keepsShape ? y : expand(y, step.shape);
  },
  all_finite: (_, x) => not(cast(op('ReduceSum', [mul(widened(x), 0)], { keepdims: 0 }), 'bool')),
};
