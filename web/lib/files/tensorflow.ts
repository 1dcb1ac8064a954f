import { needsFullEntry } from '../core/full-entry.js';
import type { SameDiff } from '../graph/samediff.js';
import { load } from './loading.js';
import { importModel, type ImportOptions, iterationLimit } from './model.js';
import { type Layout, streamProtobuf } from './protobuf.js';
import type { FileSource } from './read.js';

/** A GraphDef's node, its attr, that entry's value, its tensor, and its tensor_content. */
const LAYOUT: Layout = { 1: { 5: { 2: { 8: { 4: 'elements' } } } } };

/** Opens a binary GraphDef. Nodes of op types that are not supported are in `sd.unsupported`. */
export function importTensorFlow(graphDef: FileSource, options?: ImportOptions): Promise<SameDiff> {
  if (IS_CORE) return needsFullEntry('importTensorFlow');
  return load('importTensorFlow', options, ['maxIterations'], async (loading, given) => {
    const limit = iterationLimit(given);
    const file = await streamProtobuf(loading.open(graphDef), LAYOUT);
    return importModel((graph) => graph.importTensorFlow(file, limit));
  });
}
