import { checked, type NativeGraph, NODE_KINDS, type NodeDescription } from '../core/native.js';
import { describeNodes, edgesOf, opOf, valueName } from './nodes.js';

const sizeText = (size: number | null): string => (size === null ? '?' : String(size));

function typeText({ dtype, shape }: NodeDescription['outputs'][number]): string {
  return `${dtype ?? '?'} ${shape ? `[${shape.map(sizeText).join(', ')}]` : '[...]'}`;
}

/** A row for each node, indented by the branches and loops around it. */
export function summarize(graph: NativeGraph): string {
  const nodes = describeNodes(graph);
  const depths: number[] = [];
  for (const { parent } of checked(graph.describeRegions()))
    depths.push((depths[parent] ?? -1) + 1);

  let total = 0;
  const rows = nodes.map((node) => {
    const { name, kind, op, outputs, region } = node;
    const isVariable = NODE_KINDS[kind] === 'variable';
    const count = isVariable ? outputs[0]!.shape!.reduce<number>((a, b) => a * b!, 1) : 0;
    total += count;
    return [
      '  '.repeat(depths[region]!) + name,
      NODE_KINDS[kind] === 'unsupported' ? `${op} (unsupported)` : opOf(node),
      outputs.map(typeText).join(', '),
      isVariable ? String(count) : '',
      edgesOf(node)
        .map(([source, output]) => valueName(nodes[source]!, output))
        .join(', '),
    ];
  });
  const titles = ['Name', 'Op', 'Result', 'Parameters', 'Inputs'];
  const widths = titles.map((title, i) =>
    rows.reduce((most, row) => Math.max(most, row[i]!.length), title.length),
  );
  const line = (cells: string[]) =>
    cells
      .map((cell, i) => (i < cells.length - 1 ? cell.padEnd(widths[i]!) : cell))
      .join('  ')
      .trimEnd();
  const rule = titles.map((title, i) =>
    '-'.repeat(i < titles.length - 1 ? widths[i]! : title.length),
  );
  return [...[titles, rule, ...rows].map(line), `${nodes.length} nodes, ${total} parameters`].join(
    '\n',
  );
}
