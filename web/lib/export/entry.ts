import type { NdError } from '../core/error.js';
import { type Guard, unsupported, type Value } from './onnx/values.js';

/** What an edge has become. An error counts only if an output of the model depends on it. */
export interface Entry {
  readonly value: Value | NdError | undefined;
  /** Those of the switches that it has passed. */
  readonly guards: readonly Guard[];
  /** Whether it is the same in every run. */
  readonly isConstant?: boolean;
}

export function valueIn({ value }: Entry): Value {
  if (value instanceof Error) throw value;
  return value ?? unsupported('a value that it reads is never computed');
}
