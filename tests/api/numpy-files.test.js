import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { ALL_DTYPES, assertArray, assertRejects, assertSameArray } from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { Chance } from '../support/random-arrays.js';

/** A version 1.0 file with this header text. */
const npy = (header, ...elements) =>
  Buffer.from(
    `\x93NUMPY\x01\x00${String.fromCharCode(header.length)}\x00${header}${String.fromCharCode(...elements)}`,
    'latin1',
  );

const header = (descr, shape, order = 'False') =>
  `{'descr': '${descr}', 'fortran_order': ${order}, 'shape': ${shape}, }`;

describe('.npy files', () => {
  it('are written byte for byte as NumPy writes them', async () => {
    const file = await nd.saveNpy(Int16Array.of(1, 2));
    assert.deepEqual(Buffer.from(file), npy(`${header('<i2', '(2,)').padEnd(117)}\n`, 1, 0, 2, 0));
  });

  it('keep every dtype, shape and layout', async () => {
    const chance = new Chance(1);
    for (const dtype of ALL_DTYPES.filter((name) => name !== 'bfloat16')) {
      for (let i = 0; i < 5; i++) {
        const x = chance.array(chance.shape(), dtype);
        assertSameArray(await nd.loadNpy(await nd.saveNpy(chance.view(x))), x);
      }
    }
    await assertRejects(nd.saveNpy(nd.zeros([], 'bfloat16')), 'dtype', /astype\('float32'\)/);
  });

  it('are read in either byte order and layout, and as other writers spell them', async () => {
    const columns = npy(header('>u2', '(2, 2)', 'True'), 0, 1, 0, 2, 0, 3, 1, 0);
    assert.deepEqual([...(await nd.loadNpy(columns)).data()], [1, 3, 2, 256]);
    const terse = npy('{"shape":(1L,1L),"fortran_order":False,"descr":"<u1"}', 7);
    assertArray(await nd.loadNpy(terse), [[7]], 'uint8');
  });

  it('are refused with the cause', async () => {
    const good = npy(header('|u1', '(2,)'), 1, 2);
    for (const [file, code, message] of [
      [good.subarray(0, -1), 'format', /cut short: uint8 \[2\] takes 2 bytes, got 1/],
      [good.subarray(0, 20), 'format', /cut short within its header/],
      [Buffer.concat([good, good]), 'format', /several arrays/],
      [gzipSync(good), 'format', /gzipped/],
      [await nd.saveNpz({}), 'format', /use loadNpz/],
      [Buffer.from('<!doctype html>'), 'format', /not a \.npy file: it begins '<!doctype/],
      [npy(header('|u1', '(-1,)')), 'format', /no valid 'shape'/],
      [npy(header('<f8', '(99999999999, 9)')), 'format', /cut short/],
      [npy(header('<M8[ns]', '()')), 'unsupported', /datetimes/],
    ]) {
      await assertRejects(nd.loadNpy(file), code, message);
    }
  });
});

describe('.npz files', () => {
  it('keep arrays under any names, compressed or not', async () => {
    const arrays = Object.fromEntries(['重み', 'a/b', '__proto__'].map((k, i) => [k, nd.array(i)]));
    for (const compressed of [false, true]) {
      const loaded = await nd.loadNpz(new Blob([await nd.saveNpz(arrays, { compressed })]));
      assert.deepEqual(Object.keys(loaded), Object.keys(arrays));
      assert.deepEqual(Object.values(loaded).map(Number), [0, 1, 2]);
    }
    assertArray((await nd.loadNpz(await nd.saveNpz([nd.array(5n)]))).arr_0, 5n);
  });

  it('can be read in part, past arrays that are refused', async () => {
    const file = zipSync({
      'x.npy': await nd.saveNpy(1),
      'names.npy': npy(header('<U3', '(0,)')),
      '__MACOSX/._x.npy': Uint8Array.of(0),
    });
    const { arrays } = nd.memory();
    await assertRejects(nd.loadNpz(file), 'unsupported', /^loadNpz: 'names\.npy': .*strings/);
    assert.ok(nd.memory().arrays <= arrays);
    await assertRejects(nd.loadNpz(file, { names: ['y'] }), 'argument', /'y' among x, names/);
    assertArray((await nd.loadNpz(file, { names: ['x'] })).x, 1);
  });

  it('are checked entry by entry against their directory', async () => {
    const file = Buffer.from(await nd.saveNpz({ a: Uint8Array.of(1), b: Uint8Array.of(2) }));
    const [a, b, end] = [
      file.indexOf('PK\x01\x02'),
      file.lastIndexOf('PK\x01\x02'),
      file.length - 22,
    ];
    const refused = (message, edit) => {
      const copy = Buffer.from(file);
      edit(copy);
      return assertRejects(nd.loadNpz(copy), 'format', message);
    };
    // The first entry gets the second's content, whose checksum is in the directory too.
    await refused(
      /'a.npy' .* bad checksum/,
      (copy) => (copy[file.indexOf('PK\x03\x04', 1) - 1] = 2),
    );
    await refused(/'a.npy' .* another name/, (copy) => file.copy(copy, a + 42, b + 42, b + 46));
    await refused(/'c.npy' .* another name/, (copy) => copy.write('c', a + 46));
    await refused(/'a.npy' .* wrong size/, (copy) => copy[a + 24]++);
    await refused(/counts 1 entries, and lists 2/, (copy) => (copy[end + 8] = copy[end + 10] = 1));
    await refused(/directory is damaged/, (copy) => (copy[end + 8] = 1));
  });

  it('never give other numbers when damaged', async () => {
    const file = await nd.saveNpz({ x: Uint8Array.of(1, 2, 3) });
    await assertRejects(nd.loadNpz(file.subarray(0, -30)), 'format', /cut short/);
    for (let i = 0; i < file.length; i++) {
      await nd.loadNpz(file.with(i, file[i] ^ 4)).then(
        ({ x }) => assertArray(x, [1, 2, 3], 'uint8'),
        (error) => assert.ok(error instanceof nd.NdError, error),
      );
    }
  });
});
