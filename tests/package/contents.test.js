import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { appendFileSync, cpSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { describe, it } from 'node:test';
import { installApp, packTarball, runIn } from '../support/installed-app.js';

const MODULES = ['', '-relaxed', '-core', '-core-relaxed'].map((kind) => `nd4wasm${kind}.wasm`);

const tarball = packTarball();
const app = installApp(tarball);
const installed = (path) => readFileSync(join(app, 'node_modules/nd4wasm', path), 'utf8');

function assertPasses(tool, ...args) {
  const options = { cwd: app, encoding: 'utf8' };
  const { status, stdout, stderr } = spawnSync(resolve('node_modules/.bin', tool), args, options);
  assert.equal(status, 0, stdout + stderr);
}

describe('the tarball', () => {
  it('holds the build and its types, and depends on nothing', () => {
    const paths = runIn(app, 'tar', '-tzf', tarball).trim().split('\n');
    const names = paths.filter((path) => !path.endsWith('.d.ts')).map((path) => path.slice(8));
    const scripts = 'core dl4j embind export index onnxruntime op-docs worker'.split(' ');
    const built = ['THIRD-PARTY-LICENSES.txt', ...scripts.map((name) => `${name}.js`), ...MODULES];
    const withMap = (name) => (name.endsWith('.js') ? [name, `${name}.map`] : name);
    const forms = ['core', 'index', 'onnxruntime'].flatMap((x) => [`${x}.cjs`, `${x}.workerd.js`]);
    const dist = [...built.flatMap(withMap), ...forms].map((name) => `dist/${name}`);
    assert.deepEqual(
      names.sort(),
      ['LICENSE', 'NOTICE', 'README.md', ...dist, 'package.json'].sort(),
    );
    assert.equal(JSON.parse(installed('package.json')).dependencies, undefined);
  });

  it('has no script that npm would run, or warn of, on installing it', () => {
    const scripts = Object.keys(JSON.parse(installed('package.json')).scripts);
    assert.deepEqual(
      scripts.filter((name) => /^((pre|post)?install|prepare)$/.test(name)),
      [],
    );
  });

  it('holds the full licence of each project in NOTICE', () => {
    const [, ...parts] = installed('dist/THIRD-PARTY-LICENSES.txt').split(/^={8} (\w+) ={8}$/m);
    const credits = Array.from(installed('NOTICE').matchAll(/^(\w+) \((\w+)/gm));
    const words = {
      MIT: 'Permission is hereby granted',
      BSD: 'Redistribution and use in source and binary forms',
      MPL: 'Mozilla Public License Version 2.0',
      Apache: 'END OF TERMS AND CONDITIONS',
    };
    assert.equal(2 * credits.length, parts.length);
    for (const [, name, licence] of credits) {
      assert.ok(parts[parts.indexOf(name) + 1].includes(words[licence]), name);
    }
  });

  it("names none of Node's modules where a bundler would follow them", () => {
    const code = ['index', 'core', 'embind', 'worker']
      .map((name) => installed(`dist/${name}.js`))
      .join('')
      .replace(/\/\*.*?\*\//g, '');
    assert.doesNotMatch(code, /\b(import|from|require)[\s(]*["']node:/);
  });

  it('passes publint', () => assertPasses('publint', 'run', tarball, '--strict'));

  it('passes are-the-types-wrong', () => {
    const modules = ['--exclude-entrypoints', ...MODULES];
    // The CommonJS files, which only Jest and old Nodes load, share the ES module's types.
    const flags = ['--profile=esm-only', '--no-definitely-typed', '--ignore-rules=false-esm'];
    assertPasses('attw', tarball, ...flags, ...modules);
  });
});

describe('a strict TypeScript project', () => {
  const strict = `--noEmit --strict --exactOptionalPropertyTypes --noUncheckedIndexedAccess
    --verbatimModuleSyntax --skipLibCheck false --skipDefaultLibCheck --target es2022`.split(/\s+/);
  const usage = 'tests/types/usage.ts';

  it("compiles for a bundler, with the DOM's types", () => {
    cpSync(usage, join(app, 'page.ts'));
    appendFileSync(join(app, 'page.ts'), 'nd.image.toPixels(single) satisfies ImageData;');
    assertPasses(
      'tsc',
      ...strict,
      '--module',
      'esnext',
      '--moduleResolution',
      'bundler',
      'page.ts',
    );
  });

  it("compiles for Node, without the DOM's types", () => {
    cpSync(usage, join(app, 'server.ts'));
    const types = ['--lib', 'es2022', '--types', 'node', '--typeRoots'];
    const settings = [...strict, ...types, resolve('node_modules/@types'), '--module', 'nodenext'];
    assertPasses('tsc', ...settings, 'server.ts');
  });
});
