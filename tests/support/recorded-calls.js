// Replays the calls that scripts/fixtures/image_signal.py recorded.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { arraysOf, assertTensors } from './graph-case.js';
import * as nd from './nd.js';
import { readFixture } from './shared-cases.js';

export function describeRecordedCalls(namespace) {
  const all = readFixture('image-signal.jsonl.gz');
  const calls = all.filter(({ path }) => path.startsWith(`${namespace}.`));
  assert.ok(calls.length > 0);
  describe(`recorded calls of nd.${namespace}`, () => {
    for (const { path, x, y, arguments: rest, atol } of calls) {
      it(`${path} ${JSON.stringify(rest)}`, () => {
        const leading = x ? [arraysOf({ x }).x] : [];
        const result = nd[namespace][path.split('.')[1]](...leading, ...rest);
        assertTensors({ y: result }, { y }, { kind: 'close', atol });
      });
    }
  });
}
