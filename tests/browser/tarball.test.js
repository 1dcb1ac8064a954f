import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { copyFileSync, cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { pathToFileURL } from 'node:url';
import { needsChromium, withPage } from '../support/chromium.js';
import * as nd from '../support/nd.js';
import { runFiveOps } from './five-ops.js';

const GRAPH = 'web/examples/core-ops.pb';

/** Packs a copy without `prepare`, which npm runs regardless and would rebuild under other tests. */
function unpackTarballInto(folder) {
  const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
  const source = join(folder, 'source');
  for (const path of manifest.files) cpSync(path, join(source, path), { recursive: true });
  writeFileSync(join(source, 'package.json'), JSON.stringify({ ...manifest, scripts: {} }));
  const run = (program, ...args) => execFileSync(program, args, { cwd: folder, encoding: 'utf8' });
  const [{ filename }] = JSON.parse(run('npm', 'pack', '--json', './source'));
  run('tar', '-xzf', filename);
  rmSync(source, { recursive: true });
}

describe('the packed tarball in Chromium', needsChromium(), () => {
  it('runs the five ops as Node does, with no bundler and no eval', async (t) => {
    const folder = mkdtempSync(join(tmpdir(), 'nd4wasm-'));
    t.after(() => rmSync(folder, { recursive: true }));
    unpackTarballInto(folder);
    cpSync('tests/browser', folder, { recursive: true });
    copyFileSync(GRAPH, join(folder, 'core-ops.pb'));

    const results = JSON.parse(await withPage(folder, (page) => page.textContent('output')));
    assert.deepEqual(results, await runFiveOps(nd, pathToFileURL(GRAPH)));
    const { hot, rank, lu, p, error } = results;
    assert.deepEqual([hot.flat(), rank, lu.flat(), p], [[0, 0, 1], 2, [4, 2, 0.25, 1.5], [1, 0]]);
    assert.equal(error, 'singular');
  });
});
