// A graph's nodes, as plain data.
import {
  checked,
  type EdgePair,
  type NativeGraph,
  type NativeTime,
  NODE_KINDS,
  type NodeDescription,
} from '../core/native.js';
import type { ValueInfo } from './samediff.js';

export interface NodeInfo {
  readonly name: string;
  /** An op's name, an unsupported node's type, or a kind such as `placeholder` or `while`. */
  readonly op: string;
  /** The names of the nodes that it reads. A branch or loop reads the results of its bodies. */
  readonly inputs: string[];
  readonly outputs: ValueInfo[];
}

export interface NodeTime {
  readonly node: string;
  readonly op: string;
  /** For all its calls, of which a node in a loop has many. */
  readonly ms: number;
  readonly calls: number;
  /** The later nodes that ran as one step with it, in an optimised run. */
  readonly fused: string[];
}

export const describeNodes = (graph: NativeGraph): NodeDescription[] =>
  Array.from({ length: graph.nodeCount() }, (_, node) => checked(graph.describeNode(node)));

export const opOf = ({ op, kind }: NodeDescription): string => op || NODE_KINDS[kind]!;

export const edgesOf = (node: NodeDescription): EdgePair[] =>
  node.arguments.flatMap((argument) => ('edges' in argument ? argument.edges : []));

export const valueName = ({ name }: NodeDescription, output: number): string =>
  output ? `${name}:${output}` : name;

export function listNodes(graph: NativeGraph): NodeInfo[] {
  const nodes = describeNodes(graph);
  const regions = checked(graph.describeRegions());
  return nodes.map((node) => {
    const results = node.blocks.flatMap((block) => (block ? regions[block]!.results : []));
    return {
      name: node.name,
      op: opOf(node),
      inputs: [...new Set([...edgesOf(node), ...results].map(([source]) => nodes[source]!.name))],
      outputs: node.outputs.map((type, output) => ({ name: valueName(node, output), ...type })),
    };
  });
}

export const nodeTimes = (graph: NativeGraph, times: readonly NativeTime[]): NodeTime[] =>
  times.map(({ nodes, ms, calls }) => {
    const [first, ...others] = nodes.map((node) => checked(graph.describeNode(node)));
    return {
      node: first!.name,
      op: opOf(first!),
      ms,
      calls,
      fused: others.map(({ name }) => name),
    };
  });
