// The licences of the code that is linked or bundled, from the very copies that the build used.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root, stop } from './process.js';
import { licencesOf } from './toolchain.js';

/**
 * One text of them all, under the names that NOTICE gives.
 * @param {string} wasmFolder
 */
export function thirdPartyLicences(wasmFolder) {
  const cmakeCache = readFileSync(join(wasmFolder, 'CMakeCache.txt'), 'utf8');
  /** @param {string} name */
  const setting = (name) => new RegExp(`^${name}:\\w+=(.*)`, 'm').exec(cmakeCache)?.[1];
  const toolchainFile = setting('CMAKE_TOOLCHAIN_FILE') ?? stop('CMake names no toolchain');
  const emscripten = join(toolchainFile, '../../../..');
  const [xsimd, eigen, flatbuffers] = setting('ND_XSIMD_INCLUDE')
    ? [
        licencesOf('headers', 'xsimd'),
        licencesOf('eigen', 'eigen'),
        licencesOf('flatbuffers', 'flatbuffers'),
      ]
    : [
        join(wasmFolder, '_deps/xsimd-src'),
        join(wasmFolder, '_deps/eigen-src'),
        join(wasmFolder, '_deps/flatbuffers-src'),
      ];
  const files = {
    fflate: join(root, 'node_modules/fflate/LICENSE'),
    hysnappy: join(root, 'node_modules/hysnappy/LICENSE'),
    protobufjs: join(root, 'node_modules/protobufjs/LICENSE'),
    long: join(root, 'node_modules/protobufjs/node_modules/long/LICENSE'),
    xsimd: join(xsimd, 'LICENSE'),
    Eigen: join(eigen, 'COPYING.MPL2'),
    FlatBuffers: join(flatbuffers, 'LICENSE'),
    protozero: join(root, 'node_modules/protozero/LICENSE.md'),
    folly: join(root, 'node_modules/protozero/LICENSE.from_folly'),
    rolldown: join(root, 'node_modules/rolldown/LICENSE'),
    Emscripten: join(emscripten, 'LICENSE'),
    musl: join(emscripten, 'system/lib/libc/musl/COPYRIGHT'),
    LLVM: join(emscripten, 'system/lib/libcxx/LICENSE.TXT'),
  };
  return Object.entries(files)
    .map(([name, file]) => `======== ${name} ========\n\n${readFileSync(file, 'utf8').trim()}\n`)
    .join('\n');
}
