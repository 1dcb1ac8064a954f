// The namespace nd.nd4j.
export { exec, type Nd4jArguments, ops } from './ops/nd4j-exec.js';
