import { inContext, naming, refuse } from '../core/error.js';
import { needsFullEntry } from '../core/full-entry.js';
import { checked, type Handle, native, type StreamedFile } from '../core/native.js';
import { isPlainObject } from '../core/options.js';
import type { SameDiff } from '../graph/samediff.js';
import { setSignature } from '../graph/state.js';
import { ByteList } from './byte-list.js';
import { type ByteStream, load } from './loading.js';
import { importModel, type ImportOptions, iterationLimit } from './model.js';
import { type Layout, streamProtobuf } from './protobuf.js';
import type { FileSource } from './read.js';

export interface OnnxImportOptions extends ImportOptions {
  /**
   * The files that hold the model's weights, by the locations that the model gives them; or a
   * function that is asked for the file at each location.
   */
  externalData?:
    Readonly<Record<string, FileSource>> | ((location: string) => FileSource | Promise<FileSource>);
}

/** kHeadBytes, in src/import/file_kind.h. */
const HEAD_BYTES = 4096;

/** The ways from a ModelProto to the float_data and raw_data of its TensorProtos. */
function modelLayout(): Layout {
  const tensor: Layout = { 4: 'elements', 9: 'elements' };
  const graph: Layout = { 5: tensor };
  const attribute = { 5: tensor, 6: graph };
  graph[1] = { 5: attribute };
  return { 7: graph };
}

type Range = [start: number, end: number];

/** In order, with those that overlap joined. */
function disjoint(ranges: Range[]): Range[] {
  const joined: Range[] = [];
  for (const range of ranges.sort(([a], [b]) => a - b)) {
    const last = joined.at(-1);
    if (last && range[0] < last[1]) last[1] = Math.max(last[1], range[1]);
    else joined.push(range);
  }
  return joined;
}

/** What the model needs of other files. */
function rangesByLocation(model: StreamedFile): Map<string, Range[]> {
  const ranges = new Map<string, Range[]>();
  for (const { location, offset, length } of checked(native().externalRanges(model))) {
    if (!ranges.has(location)) ranges.set(location, []);
    ranges.get(location)!.push([offset, offset + length]);
  }
  return ranges;
}

/** The importer reports a range that the file lacks. */
async function streamRanges(stream: ByteStream, ranges: Range[]): Promise<StreamedFile> {
  const head = new ByteList();
  stream.watch = (chunk) => head.append(chunk.subarray(0, HEAD_BYTES - head.length));
  const parts: [number, Handle][] = [];
  for (const [start, end] of disjoint(ranges)) {
    const isReached = await stream.read(start - stream.position);
    if (!isReached || end > stream.size || end - start >= 2 ** 32) break;
    const part = stream.loading.allocate('uint8', [end - start]);
    if (await stream.read(end - start, part.write)) parts.push([start, part.finish()]);
  }
  await stream.read(Infinity);
  return { bytes: stream.loading.hold(head.bytes), size: stream.position, parts };
}

/** Opens an ONNX model. Nodes of op types that are not supported are in `sd.unsupported`. */
export function importOnnx(model: FileSource, options?: OnnxImportOptions): Promise<SameDiff> {
  if (IS_CORE) return needsFullEntry('importOnnx');
  return load('importOnnx', options, ['externalData', 'maxIterations'], async (loading, given) => {
    const limit = iterationLimit(given);
    const sources = given.externalData ?? {};
    const isFinder = typeof sources === 'function';
    if (!isFinder && !isPlainObject(sources)) {
      refuse('an object of files by name, or a function, for externalData', sources);
    }
    const modelStream = loading.open(model);
    const open = (location: string, source: unknown) => {
      const context = `externalData '${location}'`;
      return { location, context, stream: naming(context, () => loading.open(source)) };
    };
    const files = isFinder ? [] : Object.entries(sources).map((entry) => open(...entry));
    const file = await streamProtobuf(modelStream, modelLayout());
    const wanted = isFinder || files.length > 0 ? rangesByLocation(file) : undefined;
    if (isFinder) {
      const find = sources as (location: string) => unknown;
      for (const location of wanted!.keys()) files.push(open(location, await find(location)));
    }
    const external = await Promise.all(
      files.map(async ({ location, context, stream }) => {
        const ranges = wanted!.get(location.replace(/^\.\//, '')) ?? [];
        try {
          return { location, file: await streamRanges(stream, ranges) };
        } catch (error) {
          throw inContext(context, error);
        }
      }),
    );
    return importModel((graph, sd) => setSignature(sd, graph.importOnnx(file, external, limit)));
  });
}
