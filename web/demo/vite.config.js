import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { defineConfig } from 'vite';

const root = import.meta.dirname;
const pages = ['index', 'noise', 'lu', 'train', 'model'].map((name) => join(root, `${name}.html`));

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
  appType: 'mpa',
  cacheDir: '../../build/vite',
  plugins: [{ name: 'frame', transformIndexHtml: { order: 'pre', handler: framed } }],
  // Vite's scan misses what only a worker imports, and would reload the page on finding it.
  optimizeDeps: { include: ['@dagrejs/dagre'] },
  worker: { format: 'es' },
  build: { outDir: '../../build/demo', emptyOutDir: true, rolldownOptions: { input: pages } },
});
