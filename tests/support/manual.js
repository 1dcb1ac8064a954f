// Turns a page of the manual into a program.
import { readFileSync } from 'node:fs';

/** Runs in the program. It compares as JSON, where an array is its nested lists. */
function shows(actual, expected, code) {
  const [got, said] = [actual, expected].map((value) => JSON.stringify(value));
  if (got !== said) throw new Error(`${code} gives ${got}, not ${said}`);
}

const withChecks = (sample) =>
  sample.replace(
    /^ *(.*); *\/\/ → (.*)$/gm,
    (_, code, result) => `shows(${code}, ${result}, ${JSON.stringify(code)});`,
  );

/**
 * The program's files by name, or nothing for a page without samples. A sample that begins with a
 * comment such as `// worker.js` is that file. The rest make main.js, where each sees those above.
 */
export function programOf(page) {
  const files = {};
  const imports = new Set(["import * as nd from 'nd4wasm';"]);
  const bodies = [];
  for (const [, sample] of readFileSync(page, 'utf8').matchAll(/^```js\n(.*?)^```/gms)) {
    const name = /^\/\/ (\S+\.js)\n/.exec(sample)?.[1];
    if (name) files[name] = sample;
    else bodies.push(withChecks(sample.replace(/^import .*/gm, (line) => imports.add(line) && '')));
  }
  if (bodies.length === 0) return undefined;
  const body = bodies.reduceRight((later, sample) => `{\n${sample}${later}}\n`, '');
  if (body.includes('// →')) throw new Error(`${page} shows a result that is not checked`);
  return { ...files, 'main.js': [...imports, shows, 'await nd.init();', body].join('\n') };
}
