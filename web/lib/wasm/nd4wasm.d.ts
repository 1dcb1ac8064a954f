// Emscripten's loader, which the build puts in this folder's place under dist/.
import type { NativeModule } from '../core/native.js';

export default function createModule(settings: {
  wasmMemory: WebAssembly.Memory;
  instantiateWasm(
    imports: WebAssembly.Imports,
    receive: (instance: WebAssembly.Instance, module: WebAssembly.Module) => void,
  ): void;
}): Promise<NativeModule>;
