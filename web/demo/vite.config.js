import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { defineConfig } from 'vite';
import { buildManual } from '../../scripts/lib/manual.js';

const root = import.meta.dirname;
const pages = readdirSync(root)
  .filter((name) => name.endsWith('.html'))
  .map((name) => join(root, name));

/**
 * Puts a page, which is a <title> and a <main>, into the frame that all of them share.
 * @type {import('vite').IndexHtmlTransformHook}
 */
function framed(page, { filename }) {
  const [title = '', main = ''] = page.split(/(?=<main)/);
  const link = `href="${basename(filename)}"`;
  return readFileSync(join(root, 'shared/frame.html'), 'utf8')
    .replace('<!-- title -->', () => title)
    .replace('<!-- main -->', () => main)
    .replace(link, `${link} aria-current="page"`);
}

export default defineConfig({
  root,
  base: './',
  publicDir: buildManual(),
  appType: 'mpa',
  cacheDir: '../../build/vite',
  plugins: [{ name: 'frame', transformIndexHtml: { order: 'pre', handler: framed } }],
  // Vite's scan misses what only a worker imports, and would reload the page on finding it.
  optimizeDeps: {
    include: [
      '@dagrejs/dagre',
      '@huggingface/tokenizers',
      '@tensorflow/tfjs-core',
      '@tensorflow/tfjs-backend-wasm',
    ],
    exclude: ['onnxruntime-web'],
  },
  worker: { format: 'es' },
  build: { outDir: '../../build/demo', emptyOutDir: true, rolldownOptions: { input: pages } },
});
