import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { describe, it } from 'node:test';
import { assertRejects } from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { casePath, needs } from '../support/shared-cases.js';

const tensorOf = (x) => ({
  dtype: x.dtype,
  shape: x.shape,
  data: Buffer.from(x.bytes()).toString('base64'),
});

describe('files that NumPy wrote', needs('npy'), () => {
  const expectations = JSON.parse(readFileSync(casePath('npy/expected.json'), 'utf8'));

  for (const name of readdirSync(casePath('npy')).filter((file) => /\.np[yz]$/.test(file))) {
    it(name, async () => {
      const [file, expected] = [readFileSync(casePath(`npy/${name}`)), expectations[name]];
      if (expected.refuse === 'complex') {
        // The recording is older than the complex dtypes. The elements end the file.
        const z = await nd.loadNpy(file);
        assert.match(z.dtype, /^complex/);
        assert.deepEqual(Buffer.from(z.bytes()), file.subarray(10 + file.readUInt16LE(8)));
      } else if (expected.refuse) {
        await assertRejects(nd.loadNpy(file), 'unsupported', new RegExp(expected.refuse));
      } else if (name.endsWith('.npy')) {
        assert.deepEqual(tensorOf(await nd.loadNpy(file)), expected);
      } else {
        const arrays = Object.entries(await nd.loadNpz(file));
        assert.deepEqual(Object.fromEntries(arrays.map(([k, x]) => [k, tensorOf(x)])), expected);
      }
    });
  }
});
