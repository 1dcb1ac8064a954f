import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { pathToFileURL } from 'node:url';
import { assertSignature } from '../support/saved-models.js';
import { casePath, needs } from '../support/shared-cases.js';

describe('SavedModels', needs('saved-models'), () => {
  for (const name of readdirSync(casePath('saved-models'))) {
    const folder = casePath(`saved-models/${name}`);
    const signatures = JSON.parse(readFileSync(join(folder, 'expected.json'), 'utf8'));
    for (const [signature, expected] of Object.entries(signatures)) {
      it(`${name}: ${signature}`, () =>
        assertSignature(pathToFileURL(folder), signature, expected));
    }
  }
});
