import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { pathToFileURL } from 'node:url';
import { assertArray } from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { assertSignature } from '../support/saved-models.js';
import { casePath, needs } from '../support/shared-cases.js';

for (const suite of ['saved-models', 'hard-saved-models']) {
  describe(suite, needs(suite), () => {
    for (const name of readdirSync(casePath(suite))) {
      const folder = casePath(`${suite}/${name}`);
      const signatures = JSON.parse(readFileSync(join(folder, 'expected.json'), 'utf8'));
      for (const [signature, expected] of Object.entries(signatures)) {
        it(`${name}: ${signature}`, () =>
          assertSignature(pathToFileURL(folder), signature, expected));
      }
    }
  });
}

describe('a straight-through rounding', needs('hard-saved-models'), () => {
  it('has the gradient that its model gives it', async () => {
    const folder = casePath('hard-saved-models/custom-gradient');
    const sd = await nd.importSavedModel(pathToFileURL(folder));
    assertArray(sd.gradients({ x: [0.2, 1.7, -3.1] }, 'output_0', ['x']).x, [1, 1, 1]);
  });
});
