import { refuse } from '../core/error.js';
import { checkOptions, isPlainObject } from '../core/options.js';
import type { SameDiff } from '../graph/samediff.js';
import { importModel, type ImportOptions, iterationLimit } from './model.js';
import { type FileSource, readFile } from './read.js';

export interface OnnxImportOptions extends ImportOptions {
  /** The files that hold the model's weights, by the locations that the model gives them. */
  externalData?: Readonly<Record<string, FileSource>>;
}

function readExternalData(files: unknown): Promise<{ location: string; bytes: Uint8Array }[]> {
  if (!isPlainObject(files)) refuse('an object of files by name for externalData', files);
  return Promise.all(
    Object.entries(files).map(([location, source]) =>
      readFile(`externalData '${location}'`, source, (bytes) => ({ location, bytes })),
    ),
  );
}

/** Opens an ONNX model. Nodes of op types that are not supported are in `sd.unsupported`. */
export function importOnnx(model: FileSource, options?: OnnxImportOptions): Promise<SameDiff> {
  return readFile('importOnnx', model, async (modelBytes) => {
    const checked = checkOptions(options, ['externalData', 'maxIterations']);
    const limit = iterationLimit(checked);
    const files = await readExternalData(checked.externalData ?? {});
    return importModel((graph, lend) => {
      const external = files.map(({ location, bytes }) => ({ location, file: lend(bytes) }));
      graph.importOnnx(lend(modelBytes), external, limit);
    });
  });
}
