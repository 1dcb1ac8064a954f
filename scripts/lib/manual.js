// Builds the manual as a static site with search, by mdBook.
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { asProgress, progress, root, run } from './process.js';
import { canPin, install } from './toolchain.js';

const SETTINGS = `[book]
title = "nd4wasm"
[output.html]
no-section-label = true
print.enable = false
`;

/**
 * The README's headings and tables under "Manual" are the table of contents. A row's further links
 * are pages below its first.
 * @param {string} readme
 */
function contentsOf(readme) {
  const [, manual = ''] = readme.split('## Manual');
  const lines = manual.split('\n').flatMap((line) => {
    if (line.startsWith('### ')) return [`\n# ${line.slice(4)}\n`];
    return Array.from(line.matchAll(/\((docs\/[\w-]+\.md)\)/g), ([, path = ''], i) => {
      const title = readFileSync(join(root, path), 'utf8').split('\n')[0]?.slice(2);
      return `${i > 0 ? '  ' : ''}- [${title}](${path})`;
    });
  });
  return ['[Overview](README.md)\n', ...lines].join('\n');
}

/** Gives a new folder, which holds the site as `manual` and is removed when the process ends. */
export function buildManual() {
  mkdirSync(join(root, 'build'), { recursive: true });
  const folder = mkdtempSync(join(root, 'build/manual-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  const [source, site] = [join(folder, 'src'), join(folder, 'site')];
  if (!canPin()) {
    progress('the manual is left out, since installing mdBook needs micromamba');
    return site;
  }
  cpSync(join(root, 'docs'), join(source, 'docs'), { recursive: true });
  const readme = readFileSync(join(root, 'README.md'), 'utf8');
  writeFileSync(join(source, 'README.md'), readme);
  writeFileSync(join(source, 'SUMMARY.md'), contentsOf(readme));
  writeFileSync(join(folder, 'book.toml'), SETTINGS);
  const options = { ...asProgress, env: { ...process.env, MDBOOK_LOG: 'warn' } };
  run(
    join(install('mdbook'), 'bin/mdbook'),
    ['build', folder, '-d', join(site, 'manual')],
    options,
  );
  return site;
}
