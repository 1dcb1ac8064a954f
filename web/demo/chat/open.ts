// Opens the model and its tokenizer, from huggingface.co or from a folder.
import { Tokenizer } from '@huggingface/tokenizers';
import * as nd from 'nd4wasm';
import type { Progress } from '../shared/activity.js';
import type { Picked } from '../shared/files.js';
import { reasonOf } from '../shared/format.js';
import { fromHub } from '../shared/hub.js';

interface Config {
  hidden_size: number;
  num_attention_heads: number;
}

const REPOSITORY = 'HuggingFaceTB/SmolLM2-135M-Instruct';

const parsed = async (file: Blob) => JSON.parse(await file.text()) as object;

/** `files` is a folder's. Of several models in it, the smallest with its weight files is taken. */
export async function openChatModel(
  files: Picked[] | undefined,
  report: (progress: Progress) => void,
) {
  const named = (name: string) => {
    const found = files!.find(([path]) => `/${path}`.endsWith(`/${name}`));
    if (!found)
      throw new Error(`The folder has no ${name.endsWith('.onnx') ? '.onnx file' : name}.`);
    return found[1];
  };
  const open = async <T>(path: string, use: (file: Blob) => Promise<T>) => {
    const checked = (file: Blob) =>
      use(file).catch((cause: unknown) => {
        throw new Error(`Could not read ${path}. ${reasonOf(cause)}`, { cause });
      });
    return files ? checked(named(path)) : fromHub(REPOSITORY, path, report, checked);
  };
  const sizeOf = (model: string) =>
    files!.reduce((sum, [path, { size }]) => sum + (path.startsWith(model) ? size : 0), 0);
  const models = files?.map(([path]) => path).filter((path) => path.endsWith('.onnx'));
  const path = models
    ? (models.sort((a, b) => sizeOf(a) - sizeOf(b))[0] ?? '.onnx')
    : 'onnx/model_quantized.onnx';

  const config = (await open('config.json', parsed)) as Config;
  const tokenizer = await open(
    'tokenizer.json',
    async (file) => new Tokenizer(await parsed(file), {}),
  );
  const model = await open(path, (file) => nd.importOnnx(file, { externalData: named }));
  if (!model.inputs.some(({ name }) => name.startsWith('past_key_values'))) {
    model.dispose();
    throw new Error(`${path} is not a language model with a cache: it has no past_key_values.`);
  }
  return { path, model, tokenizer, headSize: config.hidden_size / config.num_attention_heads };
}
