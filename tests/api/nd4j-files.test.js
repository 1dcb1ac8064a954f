import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertRejects, assertSameArray, assertType, numbersOf } from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { readFixture } from '../support/shared-cases.js';

const RECORDED = new Map(
  readFixture('dl4j/arrays.jsonl.gz').map((each) => [
    each.name,
    { ...each, file: Buffer.from(each.file, 'base64') },
  ]),
);
const fileOf = (name) => Buffer.from(RECORDED.get(name).file);

/** Where the values of the shape information begin. */
const INFORMATION = 32;

function withInformation(name, index, value) {
  const file = fileOf(name);
  file.writeBigInt64BE(BigInt(value), INFORMATION + 8 * index);
  return file;
}

describe('nd4j.read', () => {
  for (const { name, file, shape, values } of RECORDED.values()) {
    if (name === 'strings') continue;
    it(name, async () => {
      const x = await nd.nd4j.read(file);
      assertType(x, name.split(' ')[0], name.endsWith('Nd4j.empty') ? [0] : shape);
      assert.deepEqual(numbersOf(x), values);
    });
  }

  it('takes an empty array that ends after its shape', async () => {
    const file = fileOf('uint16 empty').subarray(0, INFORMATION + 8 * 10);
    assertType(await nd.nd4j.read(file), 'uint16', [2, 0, 3]);
  });

  it('names what it cannot hold', async () => {
    await assertRejects(nd.nd4j.read(fileOf('strings')), 'unsupported', /^nd4j.read: .*strings/);
  });

  it('refuses a file that is cut short anywhere, and leaks nothing', async () => {
    const [file, { bytes }] = [fileOf('float32'), nd.memory()];
    for (let end = 0; end < file.length; end++) {
      await assertRejects(nd.nd4j.read(file.subarray(0, end)), 'format', /cut short|empty/);
    }
    assert.ok(nd.memory().bytes <= bytes);
  });

  it('refuses a shape that does not match the elements', async () => {
    const faults = [
      [0, 40, /shape information is damaged/],
      [1, 3, /\[3, 3\] has 6 elements/],
      [1, -2, /invalid size/],
      [1, 2 ** 40, /invalid size/],
      [3, 1, /has the strides \[1, 1\]/],
    ];
    for (const [index, value, message] of faults) {
      await assertRejects(
        nd.nd4j.read(withInformation('float32', index, value)),
        'format',
        message,
      );
    }
  });

  it('refuses several arrays in one file', async () => {
    const file = Buffer.concat([fileOf('int8'), fileOf('int8')]);
    await assertRejects(nd.nd4j.read(file), 'format', /bytes follow the array/);
  });
});

describe('nd4j.write', () => {
  it("gives ND4J's own bytes for each dtype, scalars and empty arrays", async () => {
    const names = [...RECORDED.keys()].filter((name) => /^\w+( scalar| empty)?$/.test(name));
    assert.equal(names.length, 13 * 3 + 1);
    for (const name of names.filter((each) => each !== 'strings')) {
      const written = await nd.nd4j.write(await nd.nd4j.read(fileOf(name)));
      assert.deepEqual(Buffer.from(written), fileOf(name), name);
    }
  });

  it('writes a view in C order, as ND4J does', async () => {
    const x = nd.arange(24).astype('float32').reshape([2, 3, 4]);
    const written = await nd.nd4j.write(x.transpose([1, 2, 0]));
    assert.deepEqual(Buffer.from(written), fileOf('float32 permuted'));
  });

  it('keeps every bit, and takes lists', async () => {
    const x = nd.array([2n ** 64n - 1n, 2n ** 53n + 1n], { dtype: 'uint64' });
    assertSameArray(await nd.nd4j.read(await nd.nd4j.write(x)), x);
    const list = [[-0, NaN, 5e-324]];
    assert.deepEqual((await nd.nd4j.read(await nd.nd4j.write(list))).toArray(), list);
  });

  it('refuses what is no array', async () => {
    await assertRejects(nd.nd4j.write('text'), 'argument', /^nd4j.write: /);
  });
});
