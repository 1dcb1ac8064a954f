// Finds each op's working space: the smallest heap in which it runs, less its inputs and outputs.
import { spawnSync } from 'node:child_process';

const MB = 2 ** 20;
const STEP = MB / 4;

/** `work` is source text, run in a process of its own. */
const WORK = [
  {
    name: 'LU float64, n = 1024',
    allowed: 4 * MB,
    work: `const a = nd.ones([1024, 1024]); nd.linalg.lu(a, { allowSingular: true })`,
  },
  { name: '4e6 Poisson, one rate', allowed: MB, work: `nd.random.poisson([4e6], 100)` },
  { name: '4e6 Poisson, own rates', allowed: MB, work: `nd.random.poisson([], nd.ones([4e6]))` },
  {
    name: '4e6 Poisson, TensorFlow stream',
    allowed: MB,
    work: `nd.random.poisson([4e6], 100, { seeds: [1, 2] })`,
  },
  { name: '4e6 Bernoulli', allowed: MB, work: `nd.random.bernoulli([4e6], 0.3)` },
  {
    name: 'one-hot, 100,000 × 100',
    allowed: MB,
    work: `nd.oneHot(nd.ones([1e5], 'int32'), 100)`,
  },
];

/** The bytes of the arrays alive after the work, or undefined if it ran out of memory. */
export function bytesAfter(work, maxMemory) {
  const program = `
    import * as nd from 'nd4wasm';
    await nd.init({ maxMemory: ${maxMemory} });
    try { ${work}; console.log(nd.memory().bytes); }
    catch (error) { if (error.code !== 'out_of_memory') throw error; }`;
  const child = spawnSync(process.execPath, ['--input-type=module', '--eval', program]);
  if (child.status !== 0) throw new Error(String(child.stderr));
  return child.stdout.length > 0 ? Number(child.stdout) : undefined;
}

/** How far the least heap that suffices exceeds the arrays. */
function overhead(work) {
  const arrays = bytesAfter(work, 1024 * MB);
  let [tooFew, enough] = [0, 256];
  while (enough - tooFew > 1) {
    const steps = (tooFew + enough) / 2;
    if (bytesAfter(work, arrays + steps * STEP) === undefined) tooFew = steps;
    else enough = steps;
  }
  return enough * STEP;
}

export function printMemory(print) {
  const ownUse = overhead('nd.zeros([2e6])'); // the module's stack and data
  print('\n## Working space\n\n| Work | Working space, to 0.25 MB | Allowed |\n|---|---|---|');
  for (const { name, allowed, work } of WORK) {
    const space = overhead(work) - ownUse;
    print(`| ${name} | ${space / MB} MB | ${allowed / MB} MB |`);
    if (space > allowed) process.exitCode = 1;
  }
}
