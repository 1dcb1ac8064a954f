// Times one row of the benchmark, in Node or in a page.
//
// A row is { name, floor, goal, prepare }. `prepare()` gives { check, contestants, release }, with
// contestants by name, `nd4wasm` among them. Each is { run, read, free }: `run()` does the work,
// `read(result)` gives what `check` takes, and `free(result)` is timed with `run`.
// `prepare` may be async, and so may `run` if its contestant has `isAsync: true`. A contestant
// with `scale` stands for that multiple of its work. A row with `isShare` has a yardstick in place
// of peers.
import { timeInTurns } from './timing.js';

async function measure({ name, floor, goal, isShare, prepare }) {
  const { check, contestants, release } = await prepare();
  const { nd4wasm, ...others } = contestants;
  for (const [who, { run, read = (result) => result, free }] of Object.entries(contestants)) {
    const result = await run();
    try {
      check(read(result), who);
    } catch (cause) {
      throw new Error(`${name}: ${who} gave a wrong result: ${cause.message}`, { cause });
    }
    free?.(result);
  }
  const [ours, ...theirs] = await timeInTurns([nd4wasm, ...Object.values(others)]);
  await release?.();
  const peers = Object.entries(others)
    .map(([peer, { scale = 1 }], i) => ({ peer, time: theirs[i] * scale }))
    .sort((a, b) => a.time - b.time);
  return { name, floor, goal, isShare, ours, peers };
}

/** `files` maps each file of rows to a function that imports it. `wanted` are parts of names. */
export async function measureRows(files, wanted, report) {
  for (const [file, load] of Object.entries(files)) {
    for (const row of (await load()).rows) {
      if (!isWanted(wanted, `${file} ${row.name}`)) continue;
      await report(await measure(row));
      // A scope cannot span an await, so the collector frees the row's arrays.
      globalThis.gc?.();
      await new Promise((resolve) => setTimeout(resolve));
    }
  }
}

export const isWanted = (wanted, name) =>
  wanted.length === 0 || wanted.some((part) => name.toLowerCase().includes(part.toLowerCase()));
