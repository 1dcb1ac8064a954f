// Opens a model and its external data, from the forms in which onnxruntime takes them.
import type { InferenceSession } from 'onnxruntime-common';
import { importFromNode, inNode } from '../core/host.js';
import { localPath } from '../files/read.js';
import { type FileSource, importOnnx, NdError, type SameDiff } from '../index.js';

type ExternalFiles = InferenceSession.SessionOptions['externalData'];

interface NodeUrl {
  pathToFileURL(this: void, path: string): URL;
  fileURLToPath(this: void, url: URL): string;
}

interface NodePath {
  sep: string;
  dirname(path: string): string;
  join(...parts: string[]): string;
  resolve(...parts: string[]): string;
}

/** Text is a URL, which may be relative to the page; or in Node, a path. */
async function sourceOf(file: string | Blob | Uint8Array | ArrayBufferLike): Promise<FileSource> {
  if (typeof file !== 'string') return file as FileSource;
  if (typeof localPath(file) === 'string') {
    return (await importFromNode<NodeUrl>('url')).pathToFileURL(file);
  }
  try {
    return new URL(file, inNode() ? undefined : (globalThis.document?.baseURI ?? location.href));
  } catch (cause) {
    throw new NdError('argument', `'${file}' is not a valid URL`, { cause });
  }
}

/** A model names its own files, so it may reach none outside its folder, through links either. */
async function fileBeside(model: URL, location: string): Promise<URL> {
  const { fileURLToPath, pathToFileURL } = await importFromNode<NodeUrl>('url');
  const path = await importFromNode<NodePath>('path');
  const fs = await importFromNode<{ realpath(path: string): Promise<string> }>('fs/promises');
  // Reading a file that is missing reports it.
  const real = (file: string) => fs.realpath(file).catch(() => file);
  const folder = await real(path.dirname(fileURLToPath(model)));
  const file = await real(path.resolve(folder, location));
  // In Hugging Face's cache, the model and its data are both links into another folder.
  const folders = [folder, path.dirname(await real(fileURLToPath(model)))];
  if (folders.some((each) => file.startsWith(path.join(each, path.sep)))) {
    return pathToFileURL(file);
  }
  throw new NdError('format', `the external data '${location}' is outside the model's folder`);
}

export async function openModel(
  model: string | Uint8Array,
  listed: ExternalFiles = [],
): Promise<SameDiff> {
  const given: unknown = listed;
  if (!Array.isArray(given)) {
    throw new NdError('argument', 'expected a list of paths or { path, data } for externalData');
  }
  const source = await sourceOf(model);
  const files = listed.map((file) =>
    typeof file === 'string' ? { path: file, data: file } : file,
  );
  const externalData = (location: string) => {
    const file = files.find(({ path }) => path === location || path === `./${location}`);
    if (file) return sourceOf(file.data);
    // As onnxruntime-node does, on which Transformers.js relies.
    if (inNode() && source instanceof URL && source.protocol === 'file:') {
      return fileBeside(source, location);
    }
    const advice = 'list it in the option externalData';
    throw new NdError('argument', `the model has data in the file '${location}': ${advice}`);
  };
  return importOnnx(source, { externalData });
}
