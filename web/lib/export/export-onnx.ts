import type { NDArray } from '../array/ndarray.js';
import { keepAnywhere, scope } from '../array/ownership.js';
import { fail, inContext, reasonOf, refuse } from '../core/error.js';
import { needsFullEntry } from '../core/full-entry.js';
import { checkOptions, isList, isPlainObject } from '../core/options.js';
import { findResult, findValue } from '../graph/run.js';
import type { SameDiff, ValueRef } from '../graph/samediff.js';
import { isGraph } from '../graph/state.js';
import * as host from './host.js';
import type { Port } from './parts.js';

/**
 * A value of the graph. A `shape` replaces the one that the graph declares: a number fixes a size,
 * and a string names one that stays open.
 */
export type ExportedValue =
  ValueRef | { readonly name: string; readonly shape?: readonly (number | string | null)[] | null };

export interface ExportOptions {
  /** The values that the model is fed. Default: `sd.inputs`. */
  inputs?: ExportedValue | readonly ExportedValue[];
  /** The values that the model gives. Default: `sd.outputs`. */
  outputs?: ExportedValue | readonly ExportedValue[];
}

function portsOf(sd: SameDiff, given: unknown, find: typeof findValue): Port[] {
  return Array.from(isList(given) ? given : [given], (item) => {
    const { name = item, shape } = isPlainObject(item) ? item : {};
    const value = find(sd, name);
    return { value, name: typeof name === 'string' ? name : value.name, shape };
  });
}

type Link = typeof import('./on-demand.js').default;

let exporter: Link | undefined;

const loadExporter = (): Promise<Link> =>
  import('./on-demand.js').then(
    (chunk) => (exporter = chunk.default),
    (error: unknown) =>
      fail('io', `export.js, which lies beside index.js, could not be loaded: ${reasonOf(error)}`),
  );

/** Training may go on while the exporter loads, so the variables are put back for `use`. */
async function withPresentValues<T>(
  sd: SameDiff,
  loading: Promise<Link>,
  use: (link: Link) => T,
): Promise<T> {
  const variables = sd.variables.map(({ name }) => sd.get(name));
  const read = () => variables.map((variable) => variable.value());
  const assign = (values: NDArray[]) =>
    variables.forEach((variable, i) => variable.assign(values[i]!));
  const present = keepAnywhere(read());
  try {
    const link = await loading;
    return scope(() => {
      const later = read();
      try {
        assign(present);
        return use(link);
      } finally {
        assign(later);
      }
    });
  } finally {
    for (const x of present) x.dispose();
  }
}

/**
 * The bytes of a standard ONNX model that computes the outputs from the inputs, as `sd.output`
 * does. It holds the variables' present values, and open sizes stay open.
 */
export async function exportOnnx(
  sd: SameDiff,
  options?: ExportOptions,
): Promise<Uint8Array<ArrayBuffer>> {
  if (IS_CORE) return needsFullEntry('exportOnnx');
  try {
    if (!isGraph(sd)) refuse('a SameDiff', sd);
    const { inputs, outputs } = checkOptions(options, ['inputs', 'outputs']);
    const feeds = portsOf(sd, inputs ?? sd.inputs, findValue);
    const fetches = portsOf(sd, outputs ?? sd.outputs, findResult);
    const write = (link: Link) =>
      scope(() => link(host).exportModel(sd, feeds, fetches, inputs === undefined));
    return exporter ? write(exporter) : await withPresentValues(sd, loadExporter(), write);
  } catch (error) {
    throw inContext('exportOnnx', error);
  }
}
