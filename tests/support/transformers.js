// Transformers.js, unmodified, in an app that has the packed tarball too.
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join, resolve } from 'node:path';
import { miniLmFolder, REPOSITORY } from '../../scripts/lib/minilm.js';
import { withPage } from './chromium.js';
import { installApp, packTarball } from './installed-app.js';

/** The folder that scripts/fixtures/pipeline_models.py has made, if any. */
export const LARGER_MODELS = process.env.ND4WASM_PIPELINES;

/** Each is a task, a model, an input and the call's options. */
export const PIPELINES = {
  embeddings: [
    'feature-extraction',
    REPOSITORY,
    'Knead the dough, let it rise, and bake it for an hour in a hot oven.',
    { pooling: 'mean', normalize: true },
  ],
  classification: [
    'text-classification',
    'distilbert/distilbert-base-uncased-finetuned-sst-2-english',
    'The film was a delight.',
    {},
  ],
  generation: [
    'text-generation',
    'HuggingFaceTB/SmolLM2-135M-Instruct',
    [{ role: 'user', content: 'What is the capital of France?' }],
    { min_new_tokens: 48, max_new_tokens: 48 },
  ],
  translation: [
    'translation',
    'google-t5/t5-small',
    'translate English to German: The house is small.',
    {},
  ],
  speech: ['automatic-speech-recognition', 'openai/whisper-tiny', 'speech.f32', { language: 'en' }],
};

/** The source of `start`, which gives a function that runs a pipeline. `MODELS` is their folder. */
export const STARTER = `
  Object.assign(env, { allowLocalModels: true, allowRemoteModels: false, localModelPath: MODELS });
  globalThis.start = async ([task, model, given, options]) => {
    const run = await pipeline(task, model);
    const input = given === 'speech.f32' ? new Float32Array(await read(given)) : given;
    return async () => {
      const result = await run(input, options);
      return result.tolist?.() ?? result;
    };
  };`;

export const IN_PAGE = `
  const MODELS = '/models/';
  const read = async (name) => (await fetch(MODELS + name)).arrayBuffer();
  ${STARTER}`;

/** The first block of that language in the manual's section, so that its recipes are what is tested. */
export function recipe(heading, language) {
  const [, section] = readFileSync('docs/transformers-js.md', 'utf8').split(`## ${heading}\n`);
  return section.split(`\`\`\`${language}\n`)[1].split('```')[0];
}

export async function installTransformers() {
  const app = installApp(packTarball(), '@huggingface/transformers@4.3.2', '--ignore-scripts');
  mkdirSync(join(app, 'models', REPOSITORY, '..'), { recursive: true });
  symlinkSync(await miniLmFolder(), join(app, 'models', REPOSITORY));
  for (const name of LARGER_MODELS ? readdirSync(LARGER_MODELS) : []) {
    const link = join(app, 'models', name);
    if (!existsSync(link)) symlinkSync(resolve(LARGER_MODELS, name), link);
  }
  const page = (head, source) =>
    `<!doctype html>${head}<script type="module">import { env, pipeline } from ${source};${IN_PAGE}</script>`;
  const ours = page(recipe('With an import map', 'html'), "'@huggingface/transformers'");
  const theirs = page(
    '',
    `'/node_modules/@huggingface/transformers/dist/transformers.js';
    env.backends.onnx.wasm.wasmPaths = Object.fromEntries(['mjs', 'wasm'].map((kind) =>
      [kind, '/node_modules/onnxruntime-web/dist/ort-wasm-simd-threaded.asyncify.' + kind]))`,
  );
  writeFileSync(join(app, 'ours.html'), ours);
  writeFileSync(join(app, 'theirs.html'), theirs);
  return app;
}

export const withTransformers = (folder, name, use) =>
  withPage(folder, use, { path: `/${name}.html`, headers: { 'content-security-policy': '' } });
