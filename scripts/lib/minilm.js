// The files of a published sentence encoder (Apache-2.0), downloaded once into the per-user cache.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { cache } from './cache.js';

export const REPOSITORY = 'Xenova/all-MiniLM-L6-v2';

const FILES = {
  model: {
    path: 'onnx/model.onnx',
    sha256: '759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e',
  },
  quantized: {
    path: 'onnx/model_quantized.onnx',
    sha256: 'afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1',
  },
  tokenizer: {
    path: 'tokenizer.json',
    sha256: 'da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0',
  },
  tokenizerConfig: {
    path: 'tokenizer_config.json',
    sha256: '9261e7d79b44c8195c1cada2b453e55b00aeb81e907a6664974b4d7776172ab3',
  },
  config: {
    path: 'config.json',
    sha256: '7135149f7cffa1a573466c6e4d8423ed73b62fd2332c575bf738a0d033f70df7',
  },
};

/** @param {keyof typeof FILES} name */
export async function readMiniLm(name) {
  const { path, sha256 } = FILES[name];
  const cached = join(cache, 'models', REPOSITORY, path);
  if (existsSync(cached)) return readFileSync(cached);

  const hub = process.env.HF_ENDPOINT ?? 'https://huggingface.co';
  const url = `${hub}/${REPOSITORY}/resolve/main/${path}`;
  console.error(`downloading ${url}`);
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  const bytes = Buffer.from(await response.arrayBuffer());
  if (createHash('sha256').update(bytes).digest('hex') !== sha256) {
    throw new Error(`${url} does not have the SHA-256 ${sha256}`);
  }
  mkdirSync(dirname(cached), { recursive: true });
  const partial = `${cached}.${process.pid}`;
  writeFileSync(partial, bytes);
  renameSync(partial, cached);
  return bytes;
}

/** The folder that holds these files, as the hub arranges them. */
export async function miniLmFolder() {
  for (const name of Object.keys(FILES)) await readMiniLm(/** @type {keyof typeof FILES} */ (name));
  return join(cache, 'models', REPOSITORY);
}
