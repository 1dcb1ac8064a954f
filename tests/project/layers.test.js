import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { posix } from 'node:path';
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

/** Each layer lists folders and files. A file that is named stands there, and not with its folder. */
const WEB_LAYERS = Object.entries({
  core: ['core/', 'wasm/', 'constants', 'generated/enums'],
  formats: ['files/'],
  loading: ['loading/', 'runtime'],
  values: ['array/', 'generator', 'graph/state', 'graph/sd-variable'],
  calls: ['ops/', 'graph/add-node'],
  functions: ['generated/', 'array/pixels', 'image', 'random'],
  tape: ['gradients/rules', 'gradients/recording'],
  graphs: ['graph/'],
  transforms: ['transforms/'],
  gradients: ['gradients/'],
  training: ['train/', 'science/'],
  samediff: [
    'graph/samediff',
    'graph/save',
    'graph/load',
    'graph/quantize',
    'files/inspect',
    'tuning/',
    'layers',
  ],
  importers: [
    'dl4j/',
    'export/',
    'export/onnx/',
    'export/ops/',
    'export/primitives/',
    'export/tracing/',
    'files/nd4j-array',
    'files/model',
    'files/numpy',
    'files/onnx',
    'files/plain-safetensors',
    'files/samediff',
    'files/saved-model',
    'files/tensorflow',
  ],
  entry: ['embind', 'index', 'nd4j'],
  adapter: ['onnxruntime/', 'onnxruntime'],
});

function webLayerOf(file) {
  const layerWith = (member) => WEB_LAYERS.findIndex(([, members]) => members.includes(member));
  return layerWith(file) >= 0 ? layerWith(file) : layerWith(`${posix.dirname(file)}/`);
}

// `import type` and `export type` leave nothing in the bundle, so they may name any file.
const VALUE_IMPORT =
  /(?:^(?:import|export) (?!type )(?:[^;']* from )?|\bimport\()'(\.[^']*)\.js'/gm;

/** For each file of web/lib, such as 'ops/call', those that it imports values from. */
const importsOf = new Map(
  filesUnder(['web/lib'], /\.ts$/).map((path) => {
    const file = path.replace(/^web\/lib\/|(\.d)?\.ts$/g, '');
    const matches = readFileSync(path, 'utf8').matchAll(VALUE_IMPORT);
    return [file, Array.from(matches, (match) => posix.join(posix.dirname(file), match[1]))];
  }),
);

describe('the layers of web/lib', () => {
  it('hold every file, and name none that is gone', () => {
    const files = [...importsOf.keys()];
    assert.deepEqual(
      files.filter((file) => webLayerOf(file) < 0),
      [],
    );
    const exists = (member) =>
      importsOf.has(member) || files.some((file) => `${posix.dirname(file)}/` === member);
    assert.deepEqual(
      WEB_LAYERS.flatMap(([, members]) => members).filter((member) => !exists(member)),
      [],
    );
  });

  it('import values only from themselves and those above', () => {
    assert.ok(importsOf.get('ops/call').includes('array/ndarray'));
    const named = (file) => `${file} (${WEB_LAYERS[webLayerOf(file)][0]})`;
    const wrong = [...importsOf].flatMap(([file, imported]) =>
      imported
        .filter((other) => webLayerOf(other) > webLayerOf(file))
        .map((other) => `${named(file)} imports ${named(other)}`),
    );
    assert.deepEqual(wrong, []);
  });

  it('have no circle of value imports, within a layer either', () => {
    const visited = new Set();
    const visit = (file, path) => {
      assert.ok(!path.includes(file), [...path.slice(path.indexOf(file)), file].join(' imports '));
      if (visited.has(file)) return;
      visited.add(file);
      for (const other of importsOf.get(file)) visit(other, [...path, file]);
    };
    for (const file of importsOf.keys()) visit(file, []);
  });
});
