// The zip archives of DL4J's ModelSerializer.
import { scope } from '../array/ownership.js';
import { isFloat } from '../core/dtype.js';
import { fail, naming, NdError, reasonOf, shapeText } from '../core/error.js';
import { loaded } from '../core/native.js';
import { refuseOtherKinds } from '../files/inspect.js';
import { load, type LoadOptions, unlessIndex } from '../files/loading.js';
import { dtypeNamed, parseStored, type StoredArray } from '../files/nd4j-array.js';
import type { FileSource } from '../files/read.js';
import { isClutter, isZip, unzip } from '../files/zip.js';
import { SameDiff } from '../graph/samediff.js';
import { addNetwork } from './network.js';
import { readNormalizer } from './normalizer.js';
import { Settings } from './settings.js';
import { Network } from './site.js';
import { topologyOf } from './topology.js';

const [CONFIGURATION, COEFFICIENTS, NORMALIZER] = [
  'configuration.json',
  'coefficients.bin',
  'normalizer.bin',
];
const MAX_CONFIGURATION_BYTES = 2 ** 26;

/** By name, since an archive that was packed again may have them in a folder. */
function partsOf(archive: Uint8Array): Map<string, Uint8Array> {
  const refuse = (fault: string) => {
    refuseOtherKinds(archive, 'dl4j');
    fail('format', fault);
  };
  if (!isZip(archive)) refuse("the file is no zip archive, as ModelSerializer's are");
  const nameOf = (path: string) => path.split(/[/\\]/).at(-1)!;
  const entries = unzip(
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

function parseConfiguration(file: Uint8Array): Settings {
  if (file.length > MAX_CONFIGURATION_BYTES) {
    fail('limit', `it has ${file.length} bytes, and at most ${MAX_CONFIGURATION_BYTES} are read`);
  }
  let json: unknown;
  try {
    json = JSON.parse(new TextDecoder().decode(file));
  } catch (error) {
    fail('format', `it is not JSON (${reasonOf(error)})`);
  }
  return new Settings(json, 'the network');
}

/** The file is empty for a network without parameters. */
function parseCoefficients(file: Uint8Array, configuration: Settings): StoredArray {
  const declared = dtypeNamed(configuration.text('dataType', 'FLOAT')) ?? 'float32';
  const stored =
    file.length > 0
      ? parseStored(file)
      : { dtype: declared, shape: [0], axes: [0], elements: file };
  const { dtype, shape } = stored;
  if (isFloat(dtype) && shape.filter((size) => size > 1).length <= 1) return stored;
  fail('format', `expected a vector of floats, got ${dtype} ${shapeText(shape)}`);
}

function build(sd: SameDiff, parts: Map<string, Uint8Array>): void {
  const parse = <T>(name: string, parser: (file: Uint8Array) => T) =>
    naming(name, () => parser(parts.get(name)!));
  const configuration = parse(CONFIGURATION, parseConfiguration);
  const coefficients = parse(COEFFICIENTS, (file) => parseCoefficients(file, configuration));
  const normalizer = parts.has(NORMALIZER) ? parse(NORMALIZER, readNormalizer) : undefined;
  addNetwork(new Network(sd, coefficients), topologyOf(configuration), normalizer);
}

/**
 * Opens a MultiLayerNetwork or ComputationGraph that `model.save` or `ModelSerializer` wrote. Its
 * normaliser is part of the graph, which therefore takes raw inputs.
 */
export function importDl4j(file: FileSource, options?: LoadOptions): Promise<SameDiff>;
export function importDl4j(file: FileSource): Promise<SameDiff>;
export function importDl4j(file: FileSource, options?: unknown): Promise<SameDiff> {
  return load('importDl4j', unlessIndex(options), [], async (loading) => {
    const parts = partsOf(await loading.readAll(file));
    const sd = new SameDiff();
    try {
      scope(() => build(sd, parts));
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
