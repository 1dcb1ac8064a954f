// Draws nodes and the edges among them.
import type { NodeInfo } from 'nd4wasm';
import { svg } from '../shared/dom.js';
import { shortened } from '../shared/format.js';
import { Remote } from '../shared/remote.js';
import type { Box, Tasks } from './layout-worker.js';

const HEIGHT = 38;
const LONGEST_LABEL = 28;

export const layouts = new Remote<Tasks>(
  () => new Worker(new URL('./layout-worker.ts', import.meta.url), { type: 'module' }),
);

/** A long name keeps its end, since exporters put scopes first. */
function nameLabel(whole: string): string {
  const name = whole.replace(/_output_0(_\w*quantized)?$/, '');
  return name.length > LONGEST_LABEL ? `…${name.slice(1 - LONGEST_LABEL)}` : name;
}

function pathThrough(points: { x: number; y: number }[]): string {
  const bends = points.slice(1, -1).map(({ x, y }, i) => {
    const next = points[i + 2]!;
    return `Q${x},${y} ${(x + next.x) / 2},${(y + next.y) / 2}`;
  });
  return `M${points[0]!.x},${points[0]!.y}${bends.join('')}L${points.at(-1)!.x},${points.at(-1)!.y}`;
}

/** Gives the picture, and each node's element in it. A later call stops an earlier one. */
export async function drawNodes(nodes: NodeInfo[]) {
  const indices = new Map(nodes.map(({ name }, i) => [name, i]));
  const labels = nodes.map(
    ({ op, name }) => [shortened(op, LONGEST_LABEL), nameLabel(name)] as const,
  );
  const boxes = labels.map(([op, name], i): Box => ({
    width: 26 + Math.max(7.6 * op.length, 6.4 * name.length, 56),
    height: HEIGHT,
    sources: nodes[i]!.inputs.flatMap((input) => indices.get(input) ?? []),
  }));
  layouts.stop();
  const { size, centres, edges } = await layouts.call('arrange', boxes);

  const elements = labels.map(([op, name], i) => {
    const [{ x, y }, { width, height }] = [centres[i]!, boxes[i]!];
    return svg(
      'g',
      { id: `node-${i}`, role: 'option', 'aria-label': `${nodes[i]!.op} ${nodes[i]!.name}` },
      svg('rect', { x: x - width / 2, y: y - height / 2, width, height, rx: 7 }),
      svg('text', { x, y: y - 3 }, op),
      svg('text', { x, y: y + 11 }, name),
    );
  });
  const arrow = {
    id: 'arrow',
    refX: 5,
    refY: 2.5,
    markerWidth: 5,
    markerHeight: 5,
    orient: 'auto',
  };
  const picture = svg(
    'svg',
    { ...size, role: 'none' },
    svg('marker', arrow, svg('path', { d: 'M0,0L5,2.5L0,5z' })),
    ...edges.map((points) => svg('path', { d: pathThrough(points), 'marker-end': 'url(#arrow)' })),
    ...elements,
  );
  return { picture, elements };
}
