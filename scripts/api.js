// Accepts the public API as it now is, by rewriting the report that the tests compare it with.
import { writeFileSync } from 'node:fs';
import { apiReport, REPORT_PATH } from './lib/api-report.js';

writeFileSync(REPORT_PATH, apiReport());
