// The demos' production build, served from a sub-path to a headless Chromium.
import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build, createServer, preview } from 'vite';
import { launchChromium, serve as serveFolder } from './chromium.js';

async function serve(folder, isDev) {
  const address = { host: '127.0.0.1', port: 0 };
  const config = {
    configFile: 'web/demo/vite.config.js',
    logLevel: 'error',
    cacheDir: join(folder, 'cache'),
    build: { outDir: join(folder, 'site') },
  };
  if (isDev) return (await createServer({ ...config, server: address })).listen();
  await build(config);
  return preview({ ...config, base: '/some/path/', preview: address });
}

/** `folder` is for scratch files, and has the built site in `site`. With `dev`, the site is served as `npm run demo` serves it. */
export async function startSite({ dev = false } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'nd4wasm-'));
  const browser = await launchChromium();
  const server = await serve(folder, dev).catch(async (error) => {
    await browser.close();
    throw error;
  });
  return {
    folder,
    /** Gives a page to `use`, and fails if it logs an error, other than a download's that `use` has spoilt. */
    async visit(name, use, options) {
      const page = await browser.newPage(options);
      const errors = [];
      page.on('pageerror', (error) => errors.push(error.message));
      page.on(
        'console',
        (line) =>
          line.type() === 'error' && !/status of 503/.test(line.text()) && errors.push(line.text()),
      );
      try {
        await page.goto(`${server.resolvedUrls.local[0]}${name}.html`);
        await use(page);
        assert.deepEqual(errors, []);
      } finally {
        await page.close();
      }
    },
    async close() {
      await Promise.all([browser.close(), server.close()]);
      rmSync(folder, { recursive: true });
    },
  };
}

/** Waits for an activity strip to say something that matches, and gives it. */
export async function outcome(page, pattern, id = 'activity') {
  const status = page.locator(`#${id} [role=status]`);
  await status
    .filter({ hasText: pattern })
    .waitFor()
    .catch(async () => assert.match(await status.textContent(), pattern));
  return status.textContent();
}

/** Answers for a repository of huggingface.co from a folder. `requests` lists paths, and `isDown` fails them. */
export async function mockHub(t, page, folder) {
  const headers = { 'access-control-allow-origin': '*' };
  const server = await serveFolder(folder, headers);
  t.after(() => server.close());
  const hub = { requests: [], isDown: false };
  await page.context().route('https://huggingface.co/**', async (route) => {
    const [, path] = route.request().url().split('/resolve/main/');
    hub.requests.push(path);
    if (hub.isDown) return route.fulfill({ status: 503, headers });
    const location = `http://127.0.0.1:${server.address().port}/${path}`;
    return route.fulfill({ status: 307, headers: { ...headers, location } });
  });
  return hub;
}

export const button = (page, name) => page.getByRole('button', { name }).first();

/** `files` is bytes or text by name, or the path of a folder. */
export async function pick(page, buttonName, files) {
  const [chooser] = await Promise.all([
    page.waitForEvent('filechooser'),
    button(page, buttonName).press('Enter'),
  ]);
  const payload = ([name, bytes]) => ({ name, mimeType: '', buffer: Buffer.from(bytes) });
  await chooser.setFiles(typeof files === 'string' ? files : Object.entries(files).map(payload));
}

/** Drags files or folders from the disk onto the page. */
export async function drop(page, ...files) {
  const session = await page.context().newCDPSession(page);
  const data = { items: [], files, dragOperationsMask: 1 };
  for (const type of ['dragEnter', 'dragOver', 'drop']) {
    await session.send('Input.dispatchDragEvent', { type, x: 100, y: 100, data });
  }
}

export async function downloaded(page, buttonName) {
  const [file] = await Promise.all([
    page.waitForEvent('download'),
    button(page, buttonName).click(),
  ]);
  return readFileSync(await file.path());
}
