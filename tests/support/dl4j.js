// The networks that scripts/fixtures/Dl4jNetworks.java recorded.
import { zipSync } from 'fflate';
import * as nd from './nd.js';
import { readFixture } from './shared-cases.js';

export const NETWORKS = new Map(
  readFixture('dl4j/networks.jsonl.gz').map((network) => [network.name, network]),
);

/** The configuration is an object, and the other files are base64 or bytes. */
export function entriesOf(files) {
  const bytesOf = (name, file) =>
    name.endsWith('.json') ? Buffer.from(JSON.stringify(file)) : Buffer.from(file, 'base64');
  return Object.fromEntries(
    Object.entries(files).map(([name, file]) => [name, bytesOf(name, file)]),
  );
}

export const zipOf = (entries) => zipSync(entries, { level: 0, mtime: new Date(2000, 0) });

/** `change` may edit a copy of the configuration, and of the other files. */
export function archiveOf(name, change) {
  const files = structuredClone(NETWORKS.get(name).files);
  change?.(files['configuration.json'], files);
  return zipOf(entriesOf(files));
}

export const arrayOf = ({ values, dtype, shape }) => nd.array(values, { dtype, shape });

export const feedsOf = (sd, inputs) =>
  Object.fromEntries(sd.inputs.map(({ name }, i) => [name, arrayOf(inputs[i])]));
