import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel } from '@dagrejs/dagre';
import { serve } from '../shared/serve.js';

export interface Box {
  width: number;
  height: number;
  /** The indices of the boxes that lead to it. */
  sources: number[];
}

const tasks = {
  arrange(boxes: Box[]) {
    const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>();
    graph.setGraph({ nodesep: 16, edgesep: 10, ranksep: 22, marginx: 14, marginy: 14 });
    boxes.forEach(({ width, height, sources }, i) => {
      graph.setNode(`${i}`, { width, height });
      for (const source of sources) graph.setEdge(`${source}`, `${i}`, {});
    });
    layout(graph);
    const { width = 0, height = 0 } = graph.graph();
    return {
      size: { width, height },
      centres: boxes.map((_, i) => graph.node(`${i}`) as { x: number; y: number }),
      edges: graph.edges().map((edge) => graph.edge(edge).points!),
    };
  },
};

export type Tasks = typeof tasks;
serve(tasks);
