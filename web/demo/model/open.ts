// Chooses the importer for the files that were given.
import * as nd from 'nd4wasm';
import type { Picked } from '../shared/files.js';
import { counted, reasonOf, shortened } from '../shared/format.js';

export interface Source {
  files: Picked[];
  /** Present for a SavedModel, and empty for its default. */
  signature?: string;
}

function mainFileOf(files: Picked[]): Picked {
  const onnx = files.filter(([path]) => /\.onnx$/i.test(path));
  const models = onnx.length > 0 ? onnx : files.filter(([path]) => /\.(pb|fb)$/i.test(path));
  // A lone file of any name is tried, since the importers can say what it is.
  const candidates = files.length === 1 ? files : models;
  if (candidates.length === 1) return candidates[0]!;
  const names = shortened(
    (models.length > 0 ? models : files).map(([path]) => path).join(', '),
    200,
  );
  if (models.length > 0) throw new Error(`Choose one of these ${models.length} models: ${names}`);
  throw new Error(`There is no .onnx, .pb or .fb among ${counted(files.length, 'file')}. ${names}`);
}

function refuse(path: string, cause: unknown): never {
  throw new Error(`Could not open “${path}”. ${reasonOf(cause)}`, { cause });
}

export async function openModel({ files, signature }: Source): Promise<nd.SameDiff> {
  if (signature !== undefined) return nd.importSavedModel(new Map(files), { signature });
  const [path, file] = mainFileOf(files);
  if (/\.fb$/i.test(path)) return nd.importSameDiff(file).catch((cause) => refuse(path, cause));
  const folder = path.slice(0, path.lastIndexOf('/') + 1);
  const others = files.filter(([other]) => other !== path && other.startsWith(folder));
  const externalData = Object.fromEntries(
    others.map(([at, data]) => [at.slice(folder.length), data]),
  );
  const importers = [() => nd.importOnnx(file, { externalData }), () => nd.importTensorFlow(file)];
  if (/\.pb$/i.test(path)) importers.reverse();
  // The name may mislead. If both fail, the error of the one that it suggests says most.
  return importers[0]!().catch((cause) => importers[1]!().catch(() => refuse(path, cause)));
}
