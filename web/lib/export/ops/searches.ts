// Ops whose results have sizes that depend on elements.
import type { OpRow } from '../call.js';
import { flat, gather, merged, transpose } from '../onnx/arrays.js';
import { cast, node, op } from '../onnx/builder.js';
import { constant, iota, Open, rankOf, type Value } from '../onnx/values.js';

/** [axes, count]. A scalar has no axes. */
function nonzero(x: Value): Value {
  const found = op('NonZero', [cast(rankOf(x) === 0 ? flat(x) : x, 'bool')]);
  const y = rankOf(x) === 0 ? gather(found, constant([])) : found;
  return { ...y, shape: [rankOf(x), new Open()] };
}

const coordinates: OpRow = (call) => transpose(nonzero(call.inputs[0]!), [1, 0]);

function compressed(x: Value, mask: Value, axis: number): Value {
  const y = op('Compress', [x, cast(flat(mask), 'bool')], { axis });
  return y;
}

/** The distinct values, where each first comes, the inverse and the counts. */
const unique = (x: Value, sorted: number) =>
  node('Unique', [flat(x)], { sorted }, [null, 'int64', 'int64', 'int64']);

export const SEARCHES: Record<string, OpRow> = {
  nonzero: (call) => {
    const found = nonzero(call.value('x'));
    return iota(rankOf(call.value('x'))).map((axis) => gather(found, constant(axis)));
  },
  argwhere: coordinates,
  'tf.Where': coordinates,
  'nd4j.Where': (call) => (call.inputs.length === 1 ? coordinates(call) : undefined),
  compress: (call) => {
    const x = call.value('x');
    const whole = !call.given('axis');
    return compressed(whole ? flat(x) : x, call.value('condition'), call.number('axis'));
  },
  boolean_mask: (call) => {
    const [x, mask] = [call.value('x'), call.value('mask')];
    const axis = (call.number('axis') + rankOf(x)) % Math.max(rankOf(x), 1);
    return compressed(merged(x, axis, axis + rankOf(mask)), mask, axis);
  },
  'tf.DynamicPartition': (call) => {
    const [x, partitions] = call.inputs as [Value, Value];
    const rows = merged(x, 0, rankOf(partitions));
    return call.wanted.map((_, i) => compressed(rows, op('Equal', [partitions, i]), 0));
  },
  'tf.Unique': (call) => {
    const [values, , inverse] = unique(call.value('x'), 0);
    return rankOf(call.value('x')) === 1 ? [values, inverse] : undefined;
  },
  'tf.UniqueWithCounts': (call) => {
    const [values, , inverse, counts] = unique(call.value('x'), 0);
    return rankOf(call.value('x')) === 1 ? [values, inverse, counts] : undefined;
  },
};
