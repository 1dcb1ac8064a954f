// The dtypes and shapes of an op's results, with nothing computed.
import { checkDType, codeOf } from '../core/dtype.js';
import { fail, naming } from '../core/error.js';
import { Tag } from '../core/frame.js';
import { type ArrayType, checked, native } from '../core/native.js';
import { checkOptions, checkString, isPlainObject } from '../core/options.js';
import { sizesOf, toNumber } from '../array/create.js';
import type { Operand } from '../array/operand.js';
import { SDVariable } from '../graph/sd-variable.js';
import { Encoder } from './encoder.js';
import { type GenericArguments, matchGenericArguments } from './generic-call.js';
import { opNamed } from './schema.js';

/** A size of null or -1 is unknown, and so is a shape that is null or left out. */
export interface TypeSpec {
  readonly dtype: ArrayType['dtype'];
  readonly shape?: ArrayType['shape'];
}

export function typeWords(dtype: unknown, shape: unknown): number[] {
  const words = [Tag.type, codeOf(checkDType(dtype))];
  if (shape === undefined || shape === null) return [...words, 0];
  const sizes = sizesOf(shape).map((item) => {
    const size = toNumber(item === null ? -1 : item, 'shape');
    if (!Number.isSafeInteger(size) || size < -1) {
      fail('shape', `expected a whole size of 0 or more, or null, got ${size}`);
    }
    return size === -1 ? NaN : size;
  });
  return [...words, 1, sizes.length, ...sizes];
}

/** Takes a type wherever an array may stand. */
class TypeEncoder extends Encoder {
  override array(value: unknown, role: string, asIndices?: boolean): void {
    if (value instanceof SDVariable || isPlainObject(value)) {
      if (isPlainObject(value)) checkOptions(value, ['dtype', 'shape', 'name']);
      this.words.push(...typeWords(value.dtype, value.shape));
    } else super.array(value, role, asIndices);
  }
}

/** What `exec` would give for these arguments. An input may be just `{ dtype, shape }`. */
export function inferOutputs(
  name: string,
  args?: GenericArguments<Operand | TypeSpec | SDVariable>,
): ArrayType[] {
  const op = naming('inferOutputs', () => opNamed(checkString(name, "the op's name")));
  return naming(op.name, () => {
    const encoder = new TypeEncoder();
    try {
      encoder.parameters(op, matchGenericArguments(op, args).values);
      encoder.write();
      return checked(native().infer(op.index));
    } finally {
      encoder.release();
    }
  });
}
