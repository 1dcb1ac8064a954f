// The zip archives of DL4J's ModelSerializer.
import { scope } from '../array/ownership.js';
import { fail, NdError, reasonOf } from '../core/error.js';
import { needsFullEntry } from '../core/full-entry.js';
import { loaded } from '../core/native.js';
import { refuseOtherKinds } from '../files/inspect.js';
import { load, type LoadOptions, unlessIndex } from '../files/loading.js';
import type { FileSource } from '../files/read.js';
import { isClutter, isZip, unzip } from '../files/zip.js';
import { SameDiff } from '../graph/samediff.js';
import * as host from './host.js';
import { COEFFICIENTS, CONFIGURATION, NORMALIZER } from './part-names.js';

/** By name, since an archive that was packed again may have them in a folder. */
async function partsOf(archive: Uint8Array): Promise<Map<string, Uint8Array>> {
  const refuse = (fault: string) => {
    refuseOtherKinds(archive, 'dl4j');
    fail('format', fault);
  };
  if (!isZip(archive)) refuse("the file is no zip archive, as ModelSerializer's are");
  const nameOf = (path: string) => path.split(/[/\\]/).at(-1)!;
  const entries = await unzip(
    archive,
    loaded().heap.mostBytes,
    (path) => !isClutter(path) && [CONFIGURATION, COEFFICIENTS, NORMALIZER].includes(nameOf(path)),
  );
  const parts = new Map(entries.map(([path, bytes]) => [nameOf(path), bytes]));
  const folders = new Set(entries.map(([path]) => path.slice(0, -nameOf(path).length)));
  if (folders.size > 1) fail('format', 'the archive has networks in several folders');
  if (parts.size === 0) refuse(`the archive has no ${CONFIGURATION}`);
  const missing = [CONFIGURATION, COEFFICIENTS].find((name) => !parts.has(name));
  if (missing) fail('format', `the archive has no ${missing}`);
  return parts;
}

const layersModule = () =>
  import('./on-demand.js').catch((error: unknown) =>
    fail('io', `dl4j.js, which lies beside index.js, could not be loaded: ${reasonOf(error)}`),
  );

/**
 * Opens a MultiLayerNetwork or ComputationGraph that `model.save` or `ModelSerializer` wrote. Its
 * normaliser is part of the graph, which therefore takes raw inputs.
 */
export function importDl4j(file: FileSource, options?: LoadOptions): Promise<SameDiff>;
export function importDl4j(file: FileSource): Promise<SameDiff>;
export function importDl4j(file: FileSource, options?: unknown): Promise<SameDiff> {
  if (IS_CORE) return needsFullEntry('importDl4j');
  return load('importDl4j', unlessIndex(options), [], async (loading) => {
    const parts = await partsOf(await loading.readAll(file));
    const { addParts } = (await layersModule()).default(host);
    const sd = new SameDiff();
    try {
      scope(() => addParts(sd, parts));
      return sd;
    } catch (error) {
      sd.dispose();
      // An op refuses only what the file gave it.
      const isOfFile =
        error instanceof NdError && !/limit|memory|unsupported|internal/.test(error.code);
      throw isOfFile ? new NdError('format', error.message) : error;
    }
  });
}
