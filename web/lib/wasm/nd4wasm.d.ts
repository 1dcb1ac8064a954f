// Emscripten's loader, which the build bundles in this file's place.
import type { NativeModule } from '../core/native.js';

export default function createModule(settings: {
  installCode(address: number, size: number, slot: number): number;
  locateFile(name: string): string;
  wasmMemory: WebAssembly.Memory;
  instantiateWasm(
    imports: WebAssembly.Imports,
    receive: (instance: WebAssembly.Instance, module: WebAssembly.Module) => void,
  ): void;
}): Promise<NativeModule>;
