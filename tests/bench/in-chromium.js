// Runs the rows in headless Chromium, bundled as an app would have them.
import { resolve } from 'node:path';
import { build } from 'vite';
import { ISOLATED, withPage } from '../support/chromium.js';
import { isWanted } from './measure.js';
import { measureStartUp, startInPage } from './start-up.js';

const ENTRIES = ['page', 'worker', 'start/nd4wasm', 'start/onnxruntime-web'];

const PAGE = {
  path: '/tests/browser/empty.html',
  headers: { ...ISOLATED, 'content-security-policy': '' },
  args: ['--js-flags=--expose-gc'],
};

const bundle = () =>
  build({
    configFile: false,
    logLevel: 'error',
    base: '/build/bench/site/',
    resolve: {
      alias: [
        { find: 'node:assert/strict', replacement: resolve('tests/bench/assert-in-page.js') },
        // Its smallest build, which has only the CPU backend.
        { find: /^onnxruntime-web$/, replacement: 'onnxruntime-web/wasm' },
      ],
    },
    worker: { format: 'es' },
    build: {
      outDir: 'build/bench/site',
      target: 'esnext',
      modulePreload: false,
      rolldownOptions: {
        input: ENTRIES.map((name) => `tests/bench/${name}.js`),
        preserveEntrySignatures: 'exports-only',
        output: { entryFileNames: '[name].js' },
      },
    },
  });

/** Tells `heading` the browser's version, and then `report` each row. */
export async function measureInChromium(wanted, heading, report) {
  await bundle();
  const use = async (page) => {
    const browser = page.context().browser();
    heading(`Chromium ${browser.version()}`);
    await page.exposeFunction('report', report);
    await page.evaluate(async (wanted) => {
      await import('/build/bench/site/page.js');
      await globalThis.measureRows(wanted, globalThis.report);
    }, wanted);
    const start = async (library, model) => {
      const fresh = await browser.newPage();
      await fresh.goto(page.url());
      return startInPage(fresh, library, model).finally(() => fresh.close());
    };
    if (isWanted(wanted, 'start-up')) report(await measureStartUp(start));
  };
  await withPage('.', use, PAGE);
}
