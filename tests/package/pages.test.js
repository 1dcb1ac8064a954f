import assert from 'node:assert/strict';
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { promisify } from 'node:util';
import { ISOLATED, needsChromium, serve, withAddress, withPage } from '../support/chromium.js';
import { needsFirefox, postedInFirefox } from '../support/firefox.js';
import {
  EXPECTED_OPS,
  installApp,
  packTarball,
  temporaryFolder,
} from '../support/installed-app.js';

// ND4WASM_VITE may give the path of another version.
const vite = await import(process.env.ND4WASM_VITE ?? 'vite');
const app = installApp(packTarball());
const ENTRY = './node_modules/nd4wasm/dist/index.js';
const THREADED = { path: '/index.html?threads=2', headers: ISOLATED };

const output = (page) => page.textContent('output', { timeout: 120_000 });

function assertResults(text, threads) {
  const expected = { ops: EXPECTED_OPS, power: [300 ** 3], threads: [threads, threads, 1] };
  assert.deepEqual(JSON.parse(text), expected);
}

/** Under a strict Content Security Policy, on one thread and on two. */
async function assertSiteRuns(folder) {
  cpSync(join(app, 'core-ops.pb'), join(folder, 'core-ops.pb'));
  assertResults(await withPage(folder, output), 1);
  assertResults(await withPage(folder, output, THREADED), 2);
}

/** The app, importing the package by its path. */
function withoutBundler(path = ENTRY) {
  const folder = temporaryFolder();
  cpSync(app, folder, { recursive: true });
  for (const file of ['page.js', 'square.js'].map((name) => join(folder, name))) {
    const source = readFileSync(file, 'utf8').replace("'nd4wasm'", `'${path}'`);
    writeFileSync(file, source.replace('nd4wasm/embind', ENTRY.replace('index', 'embind')));
  }
  return folder;
}

/** Vite's default settings for the app, and the list that its complaints go to. */
function viteSettings() {
  const complaints = [];
  const complain = (message) => void complaints.push(message);
  const quiet = vite.createLogger('silent');
  const customLogger = { ...quiet, warn: complain, warnOnce: complain, error: complain };
  return [{ root: app, configFile: false, customLogger }, complaints];
}

describe('the installed tarball in Chromium', needsChromium(), () => {
  it('runs from a plain module script', () => assertSiteRuns(withoutBundler()));

  it("runs where Vite's dev server put it before version 8, away from its files", () => {
    const path = './node_modules/.vite/deps/nd4wasm.js';
    const folder = withoutBundler(path);
    cpSync(join(folder, ENTRY), join(folder, path));
    return withPage(folder, output, THREADED).then((text) => assertResults(text, 2));
  });

  it('has threads when it comes from another origin, unless the policy forbids them', async (t) => {
    const cdn = await serve(app, { 'access-control-allow-origin': '*' });
    t.after(() => cdn.close());
    const origin = `http://127.0.0.1:${cdn.address().port}`;
    const runtimeUnder = (policy) =>
      withPage(
        'tests/browser',
        (page) =>
          page.evaluate(async (address) => {
            const nd = await import(address);
            await nd.init({ threads: 2 });
            const ones = nd.ones([300, 300]);
            return { ...nd.runtime(), sum: ones.matmul(ones).sum().item() };
          }, new URL(ENTRY, origin).href),
        { path: '/empty.html', headers: { ...ISOLATED, 'content-security-policy': policy } },
      );
    const policy = `script-src ${origin} 'wasm-unsafe-eval'`;
    const allowed = await runtimeUnder(`${policy}; worker-src blob: ${origin}`);
    assert.deepEqual([allowed.threads, allowed.sum], [2, 300 ** 3]);
    const forbidden = await runtimeUnder(policy);
    assert.deepEqual([forbidden.threads, forbidden.sum], [1, 300 ** 3]);
    assert.match(forbidden.threadsReason, /Content Security Policy/);
  });

  it("runs in Vite's dev server", async (t) => {
    const [settings, complaints] = viteSettings();
    const server = { host: '127.0.0.1', port: 0, headers: ISOLATED };
    const dev = await (await vite.createServer({ ...settings, server })).listen();
    t.after(() => dev.close());
    assertResults(await withAddress(`${dev.resolvedUrls.local[0]}?threads=2`, output), 2);
    assert.ok(readdirSync(join(app, 'node_modules/.vite/deps')).includes('nd4wasm.js'));
    assert.deepEqual(complaints, []);
  });

  it('runs in a production build of Vite', async () => {
    const [settings, complaints] = viteSettings();
    const outDir = temporaryFolder();
    const rolldownOptions = { checks: { bundlerTimings: false } }; // a busy machine trips it
    await vite.build({ ...settings, build: { outDir, emptyOutDir: true, rolldownOptions } });
    assert.deepEqual(complaints, []);
    await assertSiteRuns(outDir);
  });

  it('runs in a production build of webpack', async () => {
    const { default: webpack } = await import('webpack');
    const path = temporaryFolder();
    const stats = await promisify(webpack)({
      mode: 'production',
      context: app,
      entry: './page.js',
      output: { path, filename: '[name].js' },
      // It advises against any file above 244 KiB.
      performance: false,
    });
    const { errors, warnings } = stats.toJson({ all: false, errors: true, warnings: true });
    assert.deepEqual([...errors, ...warnings], []);
    writeFileSync(join(path, 'index.html'), '<!doctype html><script defer src="main.js"></script>');
    await assertSiteRuns(path);
  });
});

describe('the installed tarball in Firefox', needsFirefox(), () => {
  it('runs from a plain module script, with threads', { timeout: 180_000 }, async ({ signal }) => {
    const options = { ...THREADED, path: `${THREADED.path}&post`, signal };
    assertResults(await postedInFirefox(withoutBundler(), options), 2);
  });
});
