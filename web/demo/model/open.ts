// Chooses the importer for a model, and puts its errors in the page's terms.
import * as nd from 'nd4wasm';
import type { Picked } from '../shared/files.js';
import { reasonOf } from '../shared/format.js';
import { isSavedModel } from './models.js';

export interface Source {
  files: Picked[];
  /** The model's own file among them. */
  path: string;
  /** For a SavedModel that has several. */
  signature?: string | undefined;
}

/** The library's advice is for programmers. */
const ADVICE: [RegExp, string][] = [
  [
    /pass that in the option externalData/,
    'choose that file together with the model, or drop their folder',
  ],
  [
    /give importSavedModel the files of its folder|give importSavedModel .*/,
    'choose or drop the SavedModel’s whole folder',
  ],
  [/open it with loadNp[yz]/, 'it holds arrays, and no model'],
  [/externalData '/, "the weight file '"],
  [/^import\w+: /, ''],
];

const neighboursOf = ({ files, path }: Source) => {
  const folder = path.slice(0, path.lastIndexOf('/') + 1);
  return new Map(
    files
      .filter(([at]) => at.startsWith(folder))
      .map(([at, file]) => [at.slice(folder.length), file]),
  );
};

/** The library names them only in the error for one that the model lacks. */
export async function signaturesOf(source: Source): Promise<string[]> {
  if (!isSavedModel(source.path)) return [];
  const message = await nd
    .importSavedModel(neighboursOf(source), { signature: '/' })
    .then(() => '', reasonOf);
  const [, names = ''] = message.split('expected one of ');
  return Array.from(names.matchAll(/'(.*?)'(?:,| or |$)/g), ([, name]) => name!);
}

async function importAny(source: Source): Promise<nd.SameDiff> {
  const { files, path, signature } = source;
  const neighbours = neighboursOf(source);
  if (isSavedModel(path)) return nd.importSavedModel(neighbours, { signature });
  const file = new Map(files).get(path)!;
  const externalData = Object.fromEntries(
    [...neighbours].filter(([name, other]) => other !== file && !/\.onnx$/i.test(name)),
  );
  const importers = {
    onnx: () => nd.importOnnx(file, { externalData }),
    pb: () => nd.importTensorFlow(file),
    fb: () => nd.importSameDiff(file),
    zip: () => nd.importDl4j(file),
  };
  // The name may mislead. If all fail, the error of the one that it suggests says most.
  const first =
    new Map(Object.entries(importers)).get(path.split('.').at(-1)!.toLowerCase()) ?? importers.onnx;
  return first().catch(async (error: unknown) => {
    for (const other of Object.values(importers).filter((each) => each !== first)) {
      const model = await other().catch(() => undefined);
      if (model) return model;
    }
    throw error;
  });
}

export const openModel = (source: Source): Promise<nd.SameDiff> =>
  importAny(source).catch((cause: unknown) => {
    const reason = ADVICE.reduce(
      (text, [theirs, ours]) => text.replace(theirs, ours),
      reasonOf(cause),
    );
    throw new Error(`Could not open “${source.path}”: ${reason}`, { cause });
  });
