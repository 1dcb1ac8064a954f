// Times every row of tests/bench/rows beside its peers, and prints the ratios as Markdown.
//
// A row is { name, floor, goal, prepare }. `prepare()` gives { check, contestants }, with
// contestants by name, `nd4wasm` among them. Each is { run, read, free }: `run()` does the work,
// `read(result)` gives what `check` takes, and `free(result)` is timed with `run`.
// `prepare` may be async, and so may `run` if its contestant has `isAsync: true`.
import { readdirSync } from 'node:fs';
import { cpus } from 'node:os';
import { setTimeout } from 'node:timers/promises';
import { printImports } from './imports.js';
import { printMemory } from './memory.js';
import { timeInTurns } from './timing.js';

const wanted = process.argv.slice(2).map((part) => part.toLowerCase());
const isWanted = (name) =>
  wanted.length === 0 || wanted.some((part) => name.toLowerCase().includes(part));

const timeText = (ms) =>
  ms < 0.1 ? `${Number((ms * 1000).toPrecision(3))} µs` : `${Number(ms.toPrecision(3))} ms`;

async function measure({ name, floor, goal, prepare }) {
  const { check, contestants } = await prepare();
  const { nd4wasm, ...peers } = contestants;
  for (const [who, { run, read = (result) => result, free }] of Object.entries(contestants)) {
    const result = await run();
    try {
      check(read(result), who);
    } catch (cause) {
      throw new Error(`${name}: ${who} gave a wrong result`, { cause });
    }
    free?.(result);
  }
  const [ours, ...theirs] = await timeInTurns([nd4wasm, ...Object.values(peers)]);
  const ranked = Object.keys(peers)
    .map((peer, i) => ({ peer, time: theirs[i] }))
    .sort((a, b) => a.time - b.time);
  const ratio = ranked[0].time / ours;
  const cells = [
    name,
    timeText(ours),
    ranked.map(({ peer, time }) => `${peer} ${timeText(time)}`).join(', '),
    `${Number(ratio.toPrecision(3))}×`,
    `${floor}×, ${goal}×`,
    ratio >= goal ? 'goal' : ratio >= floor ? 'floor' : 'BELOW',
  ];
  console.log(`| ${cells.join(' | ')} |`);
  if (ratio < floor) process.exitCode = 1;
}

console.log(`Node ${process.versions.node}, ${cpus()[0].model}, one thread\n`);
console.log('| Work | nd4wasm | Peers, fastest first | Ratio | Floor, goal | Meets |');
console.log('|---|---|---|---|---|---|');
for (const file of readdirSync(new URL('rows', import.meta.url)).sort()) {
  const { rows } = await import(`./rows/${file}`);
  for (const row of rows.filter(({ name }) => isWanted(`${file} ${name}`))) {
    await measure(row);
    // A scope cannot span an await, so the collector frees the row's arrays.
    globalThis.gc?.();
    await setTimeout();
  }
}
if (isWanted('imports')) await printImports();
if (isWanted('memory')) printMemory();
