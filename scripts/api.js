// Accepts the public API as it now is, by rewriting the report that the tests compare it with, and
// the pages that list the ops.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { apiReport, REPORT_PATH } from './lib/api-report.js';
import { generatedPages } from './lib/generated-pages.js';
import { root } from './lib/process.js';

writeFileSync(REPORT_PATH, apiReport());
for (const [page, text] of await generatedPages()) writeFileSync(join(root, page), text);
