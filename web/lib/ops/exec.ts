// ND4J's generic call, which reaches every op by name.
import type { NDArray } from '../array/ndarray.js';
import type { Operand } from '../array/operand.js';
import { naming, refuse } from '../core/error.js';
import type { SDVariable } from '../graph/sd-variable.js';
import { DynamicCustomOp } from './custom-op.js';
import { callGeneric, type GenericArguments } from './generic-call.js';

/** Runs an op, named or given as one of ND4J's classes, and returns the list of its results. */
export function exec(op: DynamicCustomOp): NDArray[];
export function exec(name: string, args?: GenericArguments & { graph?: undefined }): NDArray[];
export function exec(name: string, args: GenericArguments<Operand | SDVariable>): SDVariable[];
export function exec(target: unknown, args?: unknown): (NDArray | SDVariable)[] {
  if (target instanceof DynamicCustomOp) {
    if (args !== undefined) naming('exec', () => refuse('nothing after an op object', args));
    return DynamicCustomOp.exec(target);
  }
  return callGeneric(target, args);
}
