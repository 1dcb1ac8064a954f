import { checkOptions } from '../core/options.js';
import type { SameDiff } from '../graph/samediff.js';
import { importModel, type ImportOptions, iterationLimit } from './model.js';
import { type FileSource, readFile } from './read.js';

/** Opens a binary GraphDef. Nodes of op types that are not supported are in `sd.unsupported`. */
export function importTensorFlow(graphDef: FileSource, options?: ImportOptions): Promise<SameDiff> {
  return readFile('importTensorFlow', graphDef, (bytes) => {
    const limit = iterationLimit(checkOptions(options, ['maxIterations']));
    return importModel((graph, lend) => graph.importTensorFlow(lend(bytes), limit));
  });
}
