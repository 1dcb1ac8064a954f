// Gives the readers of one value another.
import { fail } from '../core/error.js';
import type { EdgePair, NativeValue } from '../core/native.js';
import { findValue } from '../graph/run.js';
import type { SameDiff } from '../graph/samediff.js';
import { editGraph } from './draft.js';

function checkAlike(old: NativeValue, next: NativeValue): void {
  const [a, b] = [old.shape, next.shape];
  const hasShape =
    !a || !b || (a.length === b.length && a.every((n, i) => (n ?? b[i]) === (b[i] ?? n)));
  if (hasShape && (old.dtype ?? next.dtype) === (next.dtype ?? old.dtype)) return;
  const text = ({ name, dtype, shape }: NativeValue) =>
    `'${name}' is ${dtype} [${shape?.map(String).join(', ') ?? '...'}]`;
  fail(hasShape ? 'dtype' : 'shape', `${text(old)}, but ${text(next)}`);
}

export function replace(sd: SameDiff, ref: unknown, replacement: unknown): void {
  const old = findValue(sd, ref);
  const next = findValue(sd, replacement);
  checkAlike(old, next);
  editGraph(sd, (draft) => {
    const node = draft.nodes[old.node]!;
    if (draft.nodes[next.node]!.region !== 0) {
      fail('argument', `'${next.name}' exists only inside its branch or loop`);
    }
    let count = 0;
    const mapTo = (to: EdgePair) => (edge: EdgePair) =>
      edge[0] === old.node && edge[1] === old.output ? (count++, to) : edge;
    const map = mapTo([next.node, next.output]);
    // What the replacement is computed from must go on reading the old value.
    const behind = draft.behind(next.node);
    draft.nodes.forEach(({ saved }, id) => {
      if (behind.has(id)) return;
      draft.rewire(id, map);
      for (const region of 'regions' in saved ? saved.regions : []) {
        if (region > 0) draft.results[region] = draft.results[region]!.map(map);
      }
    });

    const inner = count;
    draft.results[0]!.forEach(map);
    if (count > inner) {
      // Callers ask for a model's output by name.
      const { name } = node.saved;
      if (node.outputs.length === 1 && node.saved.kind !== 'placeholder') {
        draft.rename(old.node, `${name}/replaced`);
      }
      const inputs: EdgePair[] = [[next.node, next.output]];
      const output = draft.add({ name: old.name, kind: 'forward', inputs, after: [] }, 0);
      draft.nodes[output[0]]!.isHidden = true;
      draft.results[0] = draft.results[0]!.map(mapTo(output));
    }
    if (count === 0) {
      fail('argument', `nothing reads '${old.name}' but what '${next.name}' is computed from`);
    }
    node.isHidden ||= node.region === 0 && 'op' in node.saved && !behind.has(old.node);
  });
}
