// Reads the op registry out of a built module.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

/** @typedef {import('../../web/lib/core/native.js').OpDescription} Op */
/** @typedef {import('../../web/lib/core/native.js').Parameter} Parameter */

/** @param {string} folder holds nd4wasm.js and nd4wasm.wasm */
export async function readRegistry(folder) {
  /** @type {typeof import('../../web/lib/wasm/nd4wasm.js')} */
  const loader = await import(pathToFileURL(join(folder, 'nd4wasm.js')).href);
  const code = await WebAssembly.compile(readFileSync(join(folder, 'nd4wasm.wasm')));
  const wasmMemory = new WebAssembly.Memory({ initial: 64, maximum: 1024 });
  const module = await loader.default({
    wasmMemory,
    locateFile: String,
    installCode: () => 0,
    instantiateWasm: (imports, receive) => receive(new WebAssembly.Instance(code, imports), code),
  });
  /** @type {<T>(result: T) => T} */
  const checked = (result) => {
    if (new Uint32Array(wasmMemory.buffer)[module.failureAddress() / 4] === 0) return result;
    throw new Error(`the op registry is broken: ${module.failureMessage()}`);
  };
  return {
    ops: checked(module.opNames()).map((name) => checked(module.describeOp(name))),
    allOps: checked(module.allOpNames()).map((name) => checked(module.describeOp(name))),
    onnxTypes: checked(module.onnxTypes()),
    tensorflowTypes: checked(module.tensorflowTypes()),
  };
}

/**
 * `linalg.lu` is `lu` in the namespace `linalg`; `add` is in `root`.
 * @param {Op} op
 */
export function placeOf({ path }) {
  const [name = '', namespace = 'root'] = path.split('.').reverse();
  return { name, namespace };
}

/** @param {Parameter} parameter */
export const isRequired = ({ type, optional, defaultText }) =>
  !optional && defaultText === '' && type !== 'stream';
