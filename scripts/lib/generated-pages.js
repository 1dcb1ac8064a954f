// The pages of docs/ that are written from the op registry.
import { join } from 'node:path';
import { nd4jOpsText } from '../../bindings/generator/nd4j-ops.js';
import { opTypesText } from '../../bindings/generator/op-types.js';
import { referenceText } from '../../bindings/generator/reference.js';
import { readRegistry } from '../../bindings/generator/registry.js';
import { buildWasm } from './cmake.js';

/** Each page's path from the project's root, and its text. */
export async function generatedPages() {
  const { ops, allOps, onnxTypes, tensorflowTypes } = await readRegistry(
    join(buildWasm(['dev']), 'dev'),
  );
  return Object.entries({
    'docs/op-reference.md': referenceText(ops),
    'docs/nd4j-ops.md': nd4jOpsText(allOps, ops),
    'docs/onnx-ops.md': opTypesText('ONNX', onnxTypes, ops),
    'docs/tensorflow-ops.md': opTypesText('TensorFlow', tensorflowTypes, ops),
  });
}
