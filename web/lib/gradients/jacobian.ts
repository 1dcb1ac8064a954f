// Forward mode, and whole Jacobians by batched passes in either direction.
import { asArray } from '../array/create.js';
import type { NDArray } from '../array/ndarray.js';
import { scope } from '../array/ownership.js';
import { mapLeaves, withLeaves } from '../array/tree.js';
import { isComplex, isFloat } from '../core/dtype.js';
import { fail, naming, NdError } from '../core/error.js';
import { native } from '../core/native.js';
import {
  arange,
  astype,
  broadcastTo,
  concat,
  moveaxis,
  oneHot,
  ones,
  reshape,
  stack,
  zeros,
} from '../generated/root.js';
import { vectorized } from '../transforms/vmap.js';
import { recorded, type Recording } from './recording.js';

/** A batch holds about this many elements for all the steps of a pass. */
const MAX_BATCH_ELEMENTS = 2 ** 23;

export function checkFloat(output: unknown): NDArray {
  if (typeof output === 'number') {
    fail('gradient', 'the function returned a number, which carries no gradient: return the array');
  }
  const y = naming("the function's result", () => asArray(output));
  const advice = isComplex(y.dtype) ? ': end it with real, abs or viewAsReal' : '';
  if (!isFloat(y.dtype))
    fail('dtype', `expected the function to give floats, got ${y.dtype}${advice}`);
  return y;
}

/**
 * Lends the map from tangents of the inputs, of which the first few may be left out, to those of the
 * outputs. The backward pass is linear in its seeds, so its own backward pass is that map.
 */
export function linearized<T>(
  run: Recording,
  outputs: readonly NDArray[],
  use: (derivative: (tangents: readonly NDArray[], firstInput?: number) => NDArray[]) => T,
): T {
  const seeds = outputs.map(({ shape, dtype }) => broadcastTo(ones([], dtype), shape));
  const pull = (watched: unknown) => run.gradients(outputs, watched as NDArray[], true);
  return recorded(pull, seeds, (transposed) =>
    use((tangents, first = 0) =>
      transposed.gradients(
        (transposed.output as NDArray[]).slice(first, first + tangents.length),
        tangents,
      ),
    ),
  );
}

type Pass = (unit: NDArray) => NDArray[];

/** Each of the pass's results for every unit array like x, along a new first axis. */
function forEachUnit(run: Recording, x: NDArray, pass: Pass): NDArray[] {
  const { size, shape, dtype } = x;
  // A rule of the user's may read its arrays, which it could not do in a batch.
  const isSerial = size === 1 || (run.hasCustomRule && !native().isInterpreting());
  const step = isSerial ? 1 : Math.ceil(MAX_BATCH_ELEMENTS / (run.size + size));
  const parts = Array.from({ length: Math.ceil(size / step) }, (_, i) =>
    scope(() => {
      if (isSerial) return pass(reshape(oneHot(i, size, { dtype }), shape));
      const count = Math.min(step, size - i * step);
      const units = reshape(oneHot(arange(i * step, i * step + count), size, { dtype }), [
        count,
        ...shape,
      ]);
      return vectorized(count, (enter) => pass(enter(units, 0))) as NDArray[];
    }),
  );
  if (parts.length === 1 && !isSerial) return parts[0]!;
  return (parts[0] ?? []).map((_, j) => (isSerial ? stack : concat)(parts.map((part) => part[j]!)));
}

function blockOf(y: NDArray, x: NDArray, elements: NDArray | undefined): NDArray {
  const shape = [...y.shape, ...x.shape];
  return elements ? reshape(elements, shape) : zeros(shape, x.dtype);
}

/** These two give a block for each output, for each input. */
const backwards = (run: Recording, outputs: NDArray[]): NDArray[][] =>
  outputs.map((y) => {
    const rows = forEachUnit(run, y, (seed) => run.gradients([y], [seed]));
    return run.inputs.map((x, i) => blockOf(y, x, rows[i]));
  });

const forwards = (run: Recording, outputs: NDArray[]): NDArray[][] =>
  linearized(run, outputs, (derivative) => {
    const columns = run.inputs.map((x, i) =>
      isFloat(x.dtype) ? forEachUnit(run, x, (tangent) => derivative([tangent], i)) : [],
    );
    return outputs.map((y, j) =>
      run.inputs.map((x, i) => {
        const own = columns[i]![j];
        return blockOf(y, x, own && astype(moveaxis(own, 0, -1), x.dtype));
      }),
    );
  });

function blocksOf(run: Recording, outputs: NDArray[]): NDArray[][] {
  const sizeOf = (arrays: NDArray[]) => arrays.reduce((sum, { size }) => sum + size, 0);
  // A rule of the user's need not be linear, as forward mode needs.
  if (sizeOf(run.inputs) >= sizeOf(outputs) || run.hasCustomRule) return backwards(run, outputs);
  try {
    return forwards(run, outputs);
  } catch (error) {
    // A rule may have no derivative of its own.
    if (!(error instanceof NdError && error.code === 'unsupported')) throw error;
    return backwards(run, outputs);
  }
}

export function jacobianOf(run: Recording): unknown {
  if (run.inputs.some(({ dtype }) => isComplex(dtype))) {
    fail('dtype', 'expected real arguments: pass viewAsReal(z), and call viewAsComplex inside');
  }
  const outputs: NDArray[] = [];
  mapLeaves(run.output, (leaf) => outputs.push(checkFloat(leaf)));
  return withLeaves(
    run.output,
    blocksOf(run, outputs).map((blocks) => run.structured(blocks)),
  );
}
