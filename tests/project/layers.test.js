import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { describe, it } from 'node:test';
import { filesUnder } from '../../scripts/lib/files.js';

const LAYERS = [
  'core',
  'kernels',
  'array',
  'program',
  'primitives',
  'ops',
  'graph',
  'train',
  'import',
];

const includes = filesUnder(['src'], /\.(cpp|h)$/).flatMap((file) =>
  Array.from(readFileSync(file, 'utf8').matchAll(/^#include ([<"])(.*)[>"]/gm), (match) => ({
    file,
    layer: LAYERS.indexOf(file.split('/')[1]),
    isOwn: match[1] === '"',
    header: match[2],
  })),
);

describe('the layers of src', () => {
  it('include only themselves and those above', () => {
    assert.ok(includes.length > 0);
    const wrong = includes.filter(({ layer, isOwn, header }) => {
      const included = LAYERS.indexOf(header.split('/')[0]);
      return layer < 0 || (isOwn && (included < 0 || included > layer));
    });
    assert.deepEqual(wrong, []);
  });

  it('keep vector code in the kernels, and Emscripten in the bindings', () => {
    const vectorHeaders = new Set();
    const isVector = ({ header }) =>
      /xsimd|simd128|intrin|Eigen|thread/.test(header) || vectorHeaders.has(`src/${header}`);
    for (let known = -1; known < vectorHeaders.size;) {
      known = vectorHeaders.size;
      for (const { file } of includes.filter(isVector)) vectorHeaders.add(file);
    }
    assert.deepEqual(
      [...vectorHeaders].filter((file) => !file.startsWith('src/kernels/')),
      [],
    );
    assert.deepEqual(
      includes.filter(({ header }) => header.startsWith('emscripten')),
      [],
    );
  });
});
