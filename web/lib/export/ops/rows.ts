// Translates one op. Most are traced; a row is for one whose sizes are data, or that ONNX has a node for.
import { type Call, isRefusal, type OpRow } from '../call.js';
import { isSmallConstant, openShape, refined, unsupported, type Value } from '../onnx/values.js';
import { cast } from '../onnx/builder.js';
import { surveyedShapes, translateSteps } from '../tracing/translate.js';
import { LAYERS } from './layers.js';
import { LISTS } from './lists.js';
import { MATRICES } from './matrices.js';
import { RANDOM } from './random.js';
import { SEARCHES } from './searches.js';
import { SIZES } from './sizes.js';
import { STANDARD } from './standard.js';

const ROWS: Record<string, OpRow | undefined> = {
  ...STANDARD,
  ...SIZES,
  ...LAYERS,
  ...SEARCHES,
  ...RANDOM,
  ...MATRICES,
  'onnx._Forest': () => unsupported('decision trees cannot be exported'),
};

/** Undefined if the op refuses. */
function attempt<T>(run: () => T): T | undefined {
  try {
    return run();
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return undefined;
  }
}

/** Gives a row's results the dtypes and shapes that the op has. */
function typed(call: Call, results: (Value | undefined)[]): (Value | undefined)[] {
  const types = attempt(() => call.types());
  const values = results.map((y, i) => {
    const type = types?.[i];
    return y && type ? refined(cast(y, type.dtype), openShape(type.shape)) : y;
  });
  if (values.every((y, i) => !call.wanted[i] || y?.shape)) return values;
  const shapes = attempt(() => surveyedShapes(call));
  return values.map((y, i) => y && refined(y, shapes?.[i] ?? null));
}

export function translateCall(call: Call): (Value | undefined)[] {
  const { name } = call.op;
  const onLists = LISTS[name];
  if (onLists) return [onLists(call)].flat();
  if (call.inputs.some(({ list }) => list)) unsupported('ONNX has no such op for lists');
  if (call.inputs.some(({ dtype }) => dtype.startsWith('complex'))) {
    unsupported('complex numbers cannot be exported');
  }
  const row = ROWS[name];
  if (row && call.inputs.every(isSmallConstant)) {
    const folded = attempt(() => translateSteps(call));
    if (folded?.every((y) => !y || isSmallConstant(y))) return folded;
  }
  const results = row?.(call);
  return results ? typed(call, [results].flat()) : translateSteps(call);
}
