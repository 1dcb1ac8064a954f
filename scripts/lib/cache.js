import { homedir } from 'node:os';
import { join } from 'node:path';

/** The per-user folder for what the project downloads. */
export const cache =
  process.env.ND4WASM_CACHE ??
  join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'nd4wasm');
