// The packed tarball on other hosts and under other bundlers, each of which is installed from npm.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { delimiter, dirname, join } from 'node:path';
import { describe, it } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { findOnPath } from '../../scripts/lib/process.js';
import { currentNode } from '../../scripts/lib/toolchain.js';
import { serve, withPage } from '../support/chromium.js';
import { installApp, packTarball, temporaryFolder } from '../support/installed-app.js';

const skip = !process.env.ND4WASM_PLATFORMS && 'it installs many tools: run npm run test:platforms';
const resultOn = (threads) => ({ threads, numbers: [2 * 300 ** 2, 300 ** 3, 2, 6] });
const IMPORTS = "import * as nd from 'nd4wasm';\nimport { work } from './work.js';\n";
const PRINTING = `${IMPORTS}work(nd, 2).then((result) => console.log(JSON.stringify(result)));`;

/** An app with these packages and files, and a way to run its tools. */
function appWith(packages, files) {
  const app = installApp(packTarball(), ...packages);
  cpSync('tests/platforms/work.js', join(app, 'work.js'));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(app, path)), { recursive: true });
    writeFileSync(join(app, path), text);
  }
  const folders = [join(app, 'node_modules/.bin'), dirname(currentNode()), process.env.PATH];
  const quiet = { NEXT_TELEMETRY_DISABLED: '1', WRANGLER_SEND_METRICS: 'false', DO_NOT_TRACK: '1' };
  const env = {
    ...process.env,
    ...quiet,
    DENO_NO_UPDATE_CHECK: '1',
    PATH: folders.join(delimiter),
  };
  const options = { cwd: app, env, encoding: 'utf8', stdio: 'pipe' };
  const run = (line) => execFileSync(line.split(' ')[0], line.split(' ').slice(1), options);
  return { app, run, options };
}

/** Starts a server, with a free port in place of PORT, and gives its address once it answers. */
async function started(t, line, options) {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  probe.close();
  const [program, ...args] = line.replace('PORT', port).split(' ');
  const server = spawn(program, args, { ...options, stdio: 'ignore', detached: true });
  t.after(() => process.kill(-server.pid));
  const address = `http://127.0.0.1:${port}`;
  const isUp = () => fetch(`${address}/status`).then(Boolean, () => false);
  for (let tries = 0; tries < 300 && !(await isUp()); tries++) await setTimeout(100);
  return address;
}

const answerOf = async (address) => (await fetch(address)).json();

describe('the installed tarball', { skip }, () => {
  for (const [tool, line] of [
    ['deno@2.9.6', 'deno run --allow-read --allow-env print.js'],
    ['bun@1.5.0', 'bun print.js'],
  ]) {
    it(`runs in ${tool}`, () => {
      const { run } = appWith([tool], { 'print.js': PRINTING });
      assert.deepEqual(JSON.parse(run(line)), resultOn(2));
    });
  }

  it('runs in Cloudflare Workers, as Wrangler bundles it', async (t) => {
    const { app, run, options } = appWith(['wrangler@4.173.1'], {
      'edge.js': `${IMPORTS}export default { fetch: async () => Response.json(await work(nd)) };`,
    });
    for (const date of ['2024-09-23', '2026-12-01']) {
      run(
        `wrangler deploy edge.js --name edge --compatibility-date ${date} --dry-run --outdir out`,
      );
      const module = readdirSync(join(app, 'out')).find((name) => name.endsWith('.wasm'));
      const config = `using Workerd = import "/workerd/workerd.capnp";
        const config :Workerd.Config = (
          services = [(name = "edge", worker = (compatibilityDate = "${date}", modules = [
            (name = "edge.js", esModule = embed "out/edge.js"),
            (name = "${module}", wasm = embed "out/${module}")]))],
          sockets = [(name = "http", service = "edge")]);`;
      writeFileSync(join(app, 'config.capnp'), config);
      const line = 'workerd serve config.capnp --socket-addr http=127.0.0.1:PORT';
      assert.deepEqual(await answerOf(await started(t, line, options)), resultOn(1));
    }
  });

  it("runs in a route handler of Next.js, with either of Next's bundlers", async (t) => {
    const { run, options } = appWith(['next@16.5.3', 'react@19.3.1', 'react-dom@19.3.1'], {
      'app/sums/route.js': `${IMPORTS.replace('./', '../../')}
        export const GET = async () => Response.json(await work(nd, 2));`,
    });
    for (const bundler of ['webpack', 'turbopack']) {
      run(`next build --${bundler}`);
      const address = await started(t, 'next start -H 127.0.0.1 -p PORT', options);
      assert.deepEqual(await answerOf(`${address}/sums`), resultOn(2), bundler);
    }
  });

  it("runs in esbuild's bundles, or says which line to add", async () => {
    const { app, run } = appWith(['esbuild@0.28.2'], {
      'print.js': PRINTING,
      'page.js': `${IMPORTS}Object.assign(globalThis, { nd, work });`,
      'site/index.html': '<!doctype html><script src="page.js"></script>',
    });
    for (const out of ['out/print.cjs --format=cjs', 'out/print.js --format=esm']) {
      run(`esbuild print.js --bundle --platform=node --outfile=${out}`);
      assert.deepEqual(JSON.parse(run(`node ${out.split(' ')[0]}`)), resultOn(2));
    }
    cpSync(join(app, 'node_modules/nd4wasm/dist/nd4wasm.wasm'), join(app, 'site/nd4wasm.wasm'));
    run('esbuild page.js --bundle --format=iife --outfile=site/page.js');
    await withPage(join(app, 'site'), async (page) => {
      const message = await page.evaluate(
        'nd.init().catch((e) => e instanceof nd.NdError && e.message)',
      );
      const [line] = /nd\.init\(.*\)/.exec(message);
      assert.deepEqual(await page.evaluate(`${line}.then(() => work(nd))`), resultOn(1));
    });

    const alone = temporaryFolder();
    cpSync(join(app, 'out/print.cjs'), join(alone, 'print.cjs'));
    renameSync(join(app, 'node_modules/nd4wasm'), join(app, 'gone'));
    assert.throws(() => run(`node ${join(alone, 'print.cjs')}`), /NdError.*--external:nd4wasm/);
  });

  it('runs in Jest, with and without jsdom', () => {
    const { app, run } = appWith(
      ['jest@30.5.2', 'jest-environment-jsdom@30.5.2', 'esbuild@0.28.2'],
      {
        'work.test.js': `test('nd4wasm', async () => {
        const result = await require('./work.cjs').work(require('nd4wasm'), 2);
        expect(result).toEqual(${JSON.stringify(resultOn(2))});
      });`,
      },
    );
    writeFileSync(join(app, 'package.json'), '{}');
    run('esbuild work.js --format=cjs --outfile=work.cjs');
    for (const environment of ['node', 'jsdom']) {
      assert.equal(JSON.parse(run(`jest --json --env=${environment}`)).numPassedTests, 1);
    }
  });

  const lacksWebKit = !['WebKitWebDriver', 'xvfb-run'].every(findOnPath);
  it('runs in WebKit', { skip: lacksWebKit && 'needs webkit2gtk-driver and xvfb' }, async (t) => {
    const { app, options } = appWith([], { 'index.html': '<!doctype html>' });
    const server = await serve(app);
    t.after(() => server.close());
    const driver = await started(t, 'xvfb-run -a WebKitWebDriver --port=PORT', options);
    const post = async (path, body) => {
      const response = await fetch(driver + path, { method: 'POST', body: JSON.stringify(body) });
      return (await response.json()).value;
    };
    const session = `/session/${(await post('/session', { capabilities: {} })).sessionId}`;
    await post(`${session}/url`, { url: `http://127.0.0.1:${server.address().port}/index.html` });
    const script = `const { work } = await import('/work.js');
      return work(await import('/node_modules/nd4wasm/dist/index.js'));`;
    const wrapped = `(async () => { ${script} })().catch(String).then(arguments[0]);`;
    assert.deepEqual(
      await post(`${session}/execute/async`, { script: wrapped, args: [] }),
      resultOn(1),
    );
  });
});
