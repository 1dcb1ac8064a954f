// Accepts the public API as it now is, by rewriting the report that the tests compare it with, and
// the pages that list the ops; and by adding to the list of the ops that saved files may hold.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readRegistry } from '../bindings/generator/registry.js';
import { apiReport, REPORT_PATH } from './lib/api-report.js';
import { buildWasm } from './lib/cmake.js';
import { generatedPages } from './lib/generated-pages.js';
import { root } from './lib/process.js';
import { addToList } from './lib/saved-ops.js';

writeFileSync(REPORT_PATH, apiReport());
for (const [page, text] of await generatedPages()) writeFileSync(join(root, page), text);
addToList((await readRegistry(join(buildWasm(['dev']), 'dev'))).allOps);
