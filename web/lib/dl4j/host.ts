// All that the layers use of the rest of the package: see on-demand.d.ts.
export { array } from '../array/create.js';
export { scope } from '../array/ownership.js';
export { bitsOf, isFloat, isHalf } from '../core/dtype.js';
export { describe, fail, naming, reasonOf, shapeText } from '../core/error.js';
export { checked } from '../core/native.js';
export { isList, isPlainObject } from '../core/options.js';
export { DataInput } from '../files/big-endian.js';
export { dtypeNamed, parseStored, readStored, toArray } from '../files/nd4j-array.js';
export { extractPatches } from '../generated/image.js';
export {
  batchNorm,
  conv2d,
  dropout,
  embedding,
  layerNorm,
  leakyRelu,
  linear,
  lstm,
  prelu,
  scaledDotProductAttention,
  softmax,
} from '../generated/nn.js';
export * as nn from '../generated/nn.js';
export { bernoulli, normal, uniform } from '../generated/random.js';
export {
  arange,
  concat,
  einsum,
  exp,
  identity,
  isnan,
  moveaxis,
  ones,
  pad,
  shape,
  size,
  softplus,
  split,
  takeAlongAxis,
  where,
  zeros,
  zerosLike,
} from '../generated/root.js';
export { writeVariables } from '../graph/control-flow.js';
export { SDVariable } from '../graph/sd-variable.js';
export { nativeOf, reservedNames, setNamePrefix, unusedName } from '../graph/state.js';
export { callGeneric } from '../ops/generic-call.js';
