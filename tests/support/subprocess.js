import { execFileSync } from 'node:child_process';

/** Runs a module, with `nd` imported but not loaded, in a new Node. Returns what it prints. */
export function runFresh(source, flags = []) {
  const program = `import * as nd from 'nd4wasm'; import assert from 'node:assert/strict';${source}`;
  const args = [...flags, '--input-type=module', '--eval', program];
  return execFileSync(process.execPath, args, { encoding: 'utf8' }).trim();
}
