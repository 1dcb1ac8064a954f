// Reads the files of an archive into a graph.
import type { StoredArray } from '../files/nd4j-array.js';
import type { SameDiff } from '../graph/samediff.js';
import { dtypeNamed, fail, isFloat, naming, parseStored, reasonOf, shapeText } from './host.js';
import { addNetwork } from './network.js';
import { readNormalizer } from './normalizer.js';
import { COEFFICIENTS, CONFIGURATION, NORMALIZER } from './part-names.js';
import { Settings } from './settings.js';
import { Network } from './site.js';
import { topologyOf } from './topology.js';

const MAX_CONFIGURATION_BYTES = 2 ** 26;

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

export function addParts(sd: SameDiff, parts: Map<string, Uint8Array>): void {
  const parse = <T>(name: string, parser: (file: Uint8Array) => T) =>
    naming(name, () => parser(parts.get(name)!));
  const configuration = parse(CONFIGURATION, parseConfiguration);
  const coefficients = parse(COEFFICIENTS, (file) => parseCoefficients(file, configuration));
  const normalizer = parts.has(NORMALIZER) ? parse(NORMALIZER, readNormalizer) : undefined;
  addNetwork(new Network(sd, coefficients), topologyOf(configuration), normalizer);
}
