// Reference data in shared/cases, a folder beside the project that is not part of it.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';

const folder = fileURLToPath(new URL('../../../shared/cases', import.meta.url));

export const casePath = (name) => join(folder, name);

/** Options for `describe`: it skips without the data, unless ND4WASM_REQUIRE_CASES is set. */
export function needs(name) {
  if (existsSync(casePath(name))) return {};
  const missing = `../shared/cases/${name} is missing`;
  if (process.env.ND4WASM_REQUIRE_CASES) throw new Error(missing);
  return { skip: missing };
}

export const parseLines = (text) =>
  text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

const readLines = (path) => parseLines(gunzipSync(readFileSync(path)).toString());

export const readCases = (name) => readLines(casePath(name));

/** One of the project's own files of the same form. */
export const readFixture = (name) => readLines(new URL(`../fixtures/${name}`, import.meta.url));
