// The namespace nd.nd4j.
export { exec, type Nd4jArguments, ops } from './ops/nd4j-exec.js';
export { read, write } from './files/nd4j-array.js';
