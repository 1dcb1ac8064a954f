import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { it } from 'node:test';
import { apiReport, REPORT_PATH } from '../../scripts/lib/api-report.js';
import * as nd from '../support/nd.js';

const accepted = readFileSync(REPORT_PATH, 'utf8');

it('has the public API of its report, which `npm run api` rewrites', () => {
  assert.deepEqual(apiReport().split('\n'), accepted.split('\n'));
});

it('reports every export, and the methods', () => {
  const namespaces = Object.values(nd).filter((value) => value && typeof value === 'object');
  const classes = [nd.NDArray, nd.SDVariable];
  const words = new Set(accepted.match(/\w+/g));
  const exported = [nd, ...namespaces].flatMap(Object.keys);
  assert.deepEqual(
    exported.filter((name) => !words.has(name)),
    [],
  );
  for (const { name } of classes) assert.match(accepted, new RegExp(`^${name}\\.sum\\(axis`, 'm'));
});
