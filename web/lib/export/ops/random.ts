// Samplers. ONNX fixes no algorithm, so a runtime draws other numbers from the same distribution.
import type { DType } from '../../core/dtype.js';
import type { Call, OpRow } from '../call.js';
import {
  add,
  dims,
  exp,
  flat,
  floor,
  full,
  less,
  log,
  min,
  mul,
  neg,
  sub,
} from '../onnx/arrays.js';
import { addNode, cast, onnxCodeOf } from '../onnx/builder.js';
import { constant, type Value } from '../onnx/values.js';

/** Draws for the first parameter's shape, or for that input's. */
function draws(type: string, call: Call, dtype: DType): Value {
  const shape = call.given('shape') ? flat(call.value('shape', 'int64')) : dims(call.inputs[0]!);
  const like = full(shape, 0, 'float32');
  return addNode(`Random${type}Like`, [like], { dtype: onnxCodeOf(dtype) }, [dtype])[0]!;
}

const working = (call: Call): DType => (call.dtype === 'float64' ? 'float64' : 'float32');

const uniform: OpRow = (call) => {
  const [low, high] = ['low', 'high'].map((name) => call.value(name, working(call)));
  return add(mul(draws('Uniform', call, working(call)), sub(high!, low!)), low!);
};

const normal = (call: Call, spread = 'std') =>
  add(
    mul(draws('Normal', call, working(call)), call.value(spread, working(call))),
    call.value('mean', working(call)),
  );

const hasScalars = (call: Call, ...names: string[]) =>
  names.every((name) => (call.optional(name)?.shape?.length ?? 0) === 0);

const withScalars =
  (row: OpRow, ...names: string[]): OpRow =>
  (call) =>
    hasScalars(call, ...names) ? row(call) : undefined;

export const RANDOM: Record<string, OpRow> = {
  uniform: withScalars(uniform, 'low', 'high'),
  normal: withScalars((call) => normal(call), 'mean', 'std'),
  log_normal: withScalars((call) => exp(normal(call)), 'mean', 'std'),
  exponential: withScalars((call) => {
    const standard = neg(log(sub(1, draws('Uniform', call, working(call)))));
    return mul(standard, call.value('scale', working(call)));
  }, 'scale'),
  random_bernoulli: withScalars(
    (call) => less(draws('Uniform', call, 'float32'), call.value('p', 'float32')),
    'p',
  ),
  integers: withScalars(
    (call) => {
      const [first, second] = ['low', 'high'].map((name) => call.optional(name, 'float64'));
      const low = second ? first! : constant(0, 'float64');
      const count = add(sub(second ?? first!, low), call.number('endpoint'));
      const steps = min(floor(mul(draws('Uniform', call, 'float64'), count)), sub(count, 1));
      return cast(add(steps, low), call.dtype);
    },
    'low',
    'high',
  ),
  'onnx.RandomUniformLike': uniform,
  'onnx.RandomNormalLike': (call) => normal(call, 'scale'),
  'onnx.Bernoulli': (call) =>
    less(draws('Uniform', call, 'float32'), call.value('input', 'float32')),
};
