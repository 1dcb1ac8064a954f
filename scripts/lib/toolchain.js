// The pinned C++ toolchain, installed once into a per-user cache.
import { createHash } from 'node:crypto';
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { cache } from './cache.js';
import { asProgress, findOnPath, progress, root, run, stop } from './process.js';

const PACKAGES = {
  compiler: ['emscripten=4.0.9', 'clang=21.1.8', 'nodejs=26', 'cmake=4.4.3', 'ninja=1.13.2'],
  // Emscripten's package pulls in binaryen 117, which rejects the flags that -O3 passes.
  binaryen: ['binaryen=121'],
  ccache: ['ccache=4.14'],
  headers: ['xsimd=14.2.0'],
  eigen: ['eigen=5.0.1'],
  flatbuffers: ['flatbuffers=25.12.19'],
  gtest: ['gtest=1.17.0'],
  // From version 22, clang-tidy passes over system headers, which take most of its time.
  tidy: ['clang-tools=22.1.0', 'clang-22=22.1.0'],
  mdbook: ['mdbook=0.5.2'],
  ruff: ['ruff=0.16.9'],
};

/** @typedef {keyof typeof PACKAGES} Part */
/** @typedef {{ env: NodeJS.ProcessEnv, cmakeArguments: string[] }} Toolchain */

/**
 * A folder named after the pins, so that checkouts with different pins share one cache.
 * @param {Part} part
 */
function prefixOf(part) {
  const pins = createHash('sha256').update(PACKAGES[part].join()).digest('hex').slice(0, 8);
  return join(cache, `${part}-${pins}`);
}

/** @param {Part} part */
const completionMark = (part) => join(prefixOf(part), '.complete');

const findMicromamba = () => process.env.MAMBA_EXE ?? findOnPath('micromamba');

export const canPin = () =>
  existsSync(completionMark('compiler')) || findMicromamba() !== undefined;

/**
 * Installs a part of the toolchain unless the cache has it, and returns its prefix.
 * @param {Part} part
 */
export function install(part) {
  const prefix = prefixOf(part);
  if (existsSync(completionMark(part))) return prefix;
  const micromamba =
    findMicromamba() ??
    stop('micromamba is missing: install it (https://mamba.readthedocs.io) or activate an emsdk.');
  progress(`installing ${PACKAGES[part].join(', ')} into ${prefix} (once)`);
  rmSync(prefix, { recursive: true, force: true }); // what an interrupted install left
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  run(
    micromamba,
    ['create', '--yes', '--prefix', prefix, ...channel, ...PACKAGES[part]],
    asProgress,
  );
  writeFileSync(completionMark(part), '');
  return prefix;
}

/**
 * The folder of a package's licences. Conda leaves them in its own cache, which may be cleaned.
 * @param {Part} part
 * @param {string} name
 * @returns {string}
 */
export function licencesOf(part, name) {
  const [kept, records] = [join(install(part), 'licences'), join(prefixOf(part), 'conda-meta')];
  if (existsSync(kept)) return kept;
  const unpacked = () => {
    const record = readdirSync(records).find((file) => file.startsWith(`${name}-`)) ?? name;
    const { extracted_package_dir } = JSON.parse(readFileSync(join(records, record), 'utf8'));
    return join(extracted_package_dir, 'info/licenses');
  };
  if (!existsSync(unpacked())) {
    rmSync(completionMark(part));
    install(part);
  }
  cpSync(unpacked(), kept, { recursive: true });
  return kept;
}

/** Settings under which every checkout shares one cache of compiled files. */
const ccacheEnvironment = () => ({
  CCACHE_DIR: join(cache, 'ccache'),
  CCACHE_BASEDIR: root,
  CCACHE_NOHASHDIR: '1',
  CCACHE_COMPILERTYPE: 'clang',
  // em++ is a script, which says nothing of the compiler behind it.
  CCACHE_COMPILERCHECK: `string:${PACKAGES.compiler.join()}`,
  CCACHE_DEPEND: '1',
  CCACHE_SLOPPINESS: 'pch_defines,time_macros',
  CCACHE_PCH_EXTSUM: '1',
});

/**
 * The compiler's prefix holds a newer Node, so only the build gets it on its PATH.
 * @returns {Toolchain}
 */
export function pinnedToolchain() {
  const path = [join(install('compiler'), 'bin'), process.env.PATH].join(delimiter);
  return {
    env: { ...process.env, ...ccacheEnvironment(), PATH: path },
    cmakeArguments: [
      '-GNinja',
      `-DCMAKE_CXX_COMPILER_LAUNCHER=${join(install('ccache'), 'bin/ccache')}`,
      `-DND_XSIMD_INCLUDE=${join(install('headers'), 'include')}`,
      `-DND_EIGEN_INCLUDE=${join(install('eigen'), 'include/eigen3')}`,
      `-DND_FLATBUFFERS_INCLUDE=${join(install('flatbuffers'), 'include')}`,
    ],
  };
}

/**
 * The pinned Emscripten wherever it can be had, and otherwise an activated emsdk.
 * @returns {Toolchain}
 */
export function wasmToolchain() {
  if (!canPin() && findOnPath('emcmake')) {
    if (!findOnPath('cmake')) stop('CMake is missing: install it (https://cmake.org/download).');
    return { env: process.env, cmakeArguments: [] };
  }
  const { env, cmakeArguments } = pinnedToolchain();
  delete env.EM_CONFIG; // an activated emsdk's settings must not steer the pinned compiler
  return { env: { ...env, EM_BINARYEN_ROOT: install('binaryen') }, cmakeArguments };
}

/** A current Node, where the benchmark's peers are at their best. */
export const currentNode = () => join(install('compiler'), 'bin', 'node');
