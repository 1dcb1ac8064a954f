import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { pathToFileURL } from 'node:url';
import { root } from '../../scripts/lib/process.js';
import { canPin, currentNode } from '../../scripts/lib/toolchain.js';
import { EXPECTED_OPS, installApp, packTarball, runIn } from '../support/installed-app.js';

const printed = (app, node, ...args) => JSON.parse(runIn(app, node, ...args));

function assertRuns(app, node, flags = []) {
  for (const asked of [1, 2]) {
    const { ops, threads } = printed(app, node, ...flags, 'main.js', String(asked));
    assert.deepEqual({ ops, threads }, { ops: EXPECTED_OPS, threads: asked });
  }
}

describe('the installed tarball', () => {
  const app = installApp(packTarball());

  it(`runs in Node ${process.versions.node}`, () => {
    const { hot, rank, lu, p, bare, error } = EXPECTED_OPS;
    assert.deepEqual([hot.flat(), rank, lu.flat(), p], [[0, 0, 1], 2, [4, 2, 0.25, 1.5], [1, 0]]);
    assert.deepEqual(bare, [lu.flat(), p]);
    assert.equal(error, 'singular');
    assertRuns(app, process.execPath);
  });

  it('runs in a current Node, and from CommonJS', { skip: !canPin() && 'no micromamba' }, () => {
    assertRuns(app, currentNode());
    const source = `const nd = require('nd4wasm');
      nd.init().then(() => console.log(JSON.stringify([nd.runtime().variant, nd.add(1, 2)])));`;
    const result = printed(app, currentNode(), '--input-type=commonjs', '--eval', source);
    assert.deepEqual(result, ['relaxed', 3]);
  });

  it("runs in Node beside a page's globals, such as jsdom adds", () => {
    const globals = `globalThis.window = globalThis; window.location = new URL('about:blank');`;
    assertRuns(app, process.execPath, ['--import', `data:text/javascript,${globals}`]);
  });

  it('runs nd4wasm/core, on two threads', () => {
    const source = `import * as nd from 'nd4wasm/core';
      await nd.init({ threads: 2 });
      const ones = nd.ones([300, 300]);
      console.log(JSON.stringify([nd.runtime().threads, ones.matmul(ones).sum().item()]));`;
    const result = printed(app, process.execPath, '--input-type=module', '--eval', source);
    assert.deepEqual(result, [2, 300 ** 3]);
  });

  it('does no work when it is only imported', () => {
    const seen = printed(app, process.execPath, 'import-only.js');
    assert.deepEqual(seen, { atImport: [], seesInit: true });
  });
});

const skip = !process.env.ND4WASM_GIT_INSTALL && 'it builds afresh: set ND4WASM_GIT_INSTALL=1';

it('installs the last commit from a git URL', { skip }, () => {
  const commit = runIn(root, 'git', 'rev-parse', 'HEAD').trim();
  assertRuns(installApp(`git+${pathToFileURL(root)}#${commit}`), process.execPath);
});
