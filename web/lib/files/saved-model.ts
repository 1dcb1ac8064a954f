import { refuse } from '../core/error.js';
import { needsFullEntry } from '../core/full-entry.js';
import { native } from '../core/native.js';
import { checkString, isList, type Options } from '../core/options.js';
import type { SameDiff } from '../graph/samediff.js';
import { type FolderSource, openFolder } from './folder.js';
import { inspect } from './inspect.js';
import { load, type Loading } from './loading.js';
import { importModel, type ImportOptions, iterationLimit } from './model.js';
import { snappyReader } from './snappy.js';

export interface SavedModelOptions extends ImportOptions {
  /** Default: `serving_default`, or the model's only signature. */
  signature?: string;
  /** Chooses among the graphs of a TensorFlow 1 model. Default: `['serve']`, or the only graph. */
  tags?: readonly string[];
}

const MODEL_FILE = 'saved_model.pb';
const READS_AT_ONCE = 8;

async function open(files: unknown, loading: Loading, given: Options): Promise<SameDiff> {
  const { signature: name = '', tags: list = [] } = given;
  const signature = checkString(name, 'signature');
  if (!isList(list)) refuse('a list of strings for tags', list);
  const tags = list.map((tag) => checkString(tag, 'a tag')).join();
  const limit = iterationLimit(given);

  const read = await openFolder(files, MODEL_FILE, loading);
  const model = await read(MODEL_FILE);
  // This also refuses a wrong file or signature before the weights are fetched.
  const hasVariables = inspect(model, (file) => native().needsCheckpoint(file, tags, signature));
  const index = hasVariables ? await read('variables/variables.index') : undefined;
  const uncompress = snappyReader();
  const paths = index ? inspect(index, (file) => native().shardPaths(file, uncompress)) : [];
  const shards: Uint8Array[] = [];
  while (shards.length < paths.length) {
    const next = paths.slice(shards.length, shards.length + READS_AT_ONCE);
    shards.push(...(await Promise.all(next.map(read))));
  }
  return importModel((graph) =>
    graph.importSavedModel(
      loading.hold(model),
      tags,
      signature,
      index ? loading.hold(index) : 0,
      uncompress,
      shards,
      limit,
    ),
  );
}

/** Opens one signature of a SavedModel. Its inputs and outputs take the signature's names. */
export function importSavedModel(
  files: FolderSource,
  options?: SavedModelOptions,
): Promise<SameDiff> {
  if (IS_CORE) return needsFullEntry('importSavedModel');
  return load(
    'importSavedModel',
    options,
    ['signature', 'tags', 'maxIterations'],
    (loading, given) => open(files, loading, given),
  );
}
