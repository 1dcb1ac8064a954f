// Finds the models among the files that were given.
import type { Picked } from '../shared/files.js';
import { counted, shortened } from '../shared/format.js';

export const isSavedModel = (path: string): boolean => /(^|\/)saved_model\.pb(txt)?$/.test(path);

/** Their paths. A lone file of any name counts, since the importers can say what it is. */
export function modelsAmong(files: Picked[]): string[] {
  const paths = files.map(([path]) => path).sort();
  if (paths.length === 1) return paths;
  const folders = paths
    .filter(isSavedModel)
    .map((path) => path.slice(0, path.lastIndexOf('/') + 1));
  const isPart = (path: string) =>
    !isSavedModel(path) && /\.pb$/.test(path) && folders.some((folder) => path.startsWith(folder));
  const models = paths.filter(
    (path) =>
      (/\.(onnx|pb|fb|zip)$/i.test(path) || isSavedModel(path)) &&
      !isPart(path) &&
      !/(^|\/)\._/.test(path),
  );
  if (models.length > 0) return models;
  const names = shortened(paths.join(', '), 200);
  throw new Error(
    `There is no .onnx, .pb, .fb or .zip among ${counted(paths.length, 'file')}. ${names}`,
  );
}
