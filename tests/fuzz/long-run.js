// Plays a target on the built package for a time, from a random round, and keeps each finding.
import { randomInt } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { play, TARGETS } from './play.js';

const [target, seconds, folder] = process.argv.slice(2);
if (!TARGETS.includes(target)) throw new Error(`expected one of ${TARGETS.join(', ')}`);
const limits = { end: 2 ** 31 - 1, deadline: Date.now() + 1000 * seconds, patience: 5000 };
const start = randomInt(2 ** 30);
let first = start;
while (Date.now() < limits.deadline) {
  const { round, error, input } = await play(target, { ...limits, first, shared: true });
  first = Math.max(round, first) + 1;
  if (!error) break;
  const path = join(folder, `round-${round}`);
  writeFileSync(path, input);
  console.log(`${path}: ${target === 'exec' ? input : ''}\n${error.stack}`);
  process.exitCode = 1;
}
console.log(`${target}: ${first - 1 - start} rounds`);
