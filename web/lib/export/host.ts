// All that the exporter uses of the rest of the package: see on-demand.d.ts.
export { array, fromBytes } from '../array/create.js';
export { NDArray } from '../array/ndarray.js';
export { bitsOf, codeOf, DTYPES, isFloat, isHalf, isInteger, rangeOf } from '../core/dtype.js';
export { fail, inContext, NdError, refuse } from '../core/error.js';
export { halvesOf, Tag, writeFrame } from '../core/frame.js';
export { checked, native, NODE_KINDS } from '../core/native.js';
export { checksumOf } from '../files/checksum.js';
export { argumentWords } from '../graph/load.js';
export { describeNodes } from '../graph/nodes.js';
export { nativeOf } from '../graph/state.js';
export { typeWords } from '../ops/infer.js';
export { opNamed } from '../ops/schema.js';
