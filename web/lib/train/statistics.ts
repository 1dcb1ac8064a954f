// The variables that no gradient may move: a batch norm's mean and variance, and a model's state.
import { fail } from '../core/error.js';
import {
  checked,
  type NativeArgument,
  type NativeGraph,
  NODE_KINDS,
  type NodeDescription,
} from '../core/native.js';
import type { SameDiff } from '../graph/samediff.js';
import { describeNodes } from '../graph/nodes.js';
import type { SDVariable } from '../graph/sd-variable.js';
import { nativeOf } from '../graph/state.js';
import { opNamed } from '../ops/schema.js';

/** Our own ops, and those of the frameworks. */
const BATCH_NORM = /batch_?norm/i;
const ND4J_INPUTS = ['x', 'mean', 'variance'];
const COPIES =
  /(^|\.)(identity|astype|cast|castlike|copy|reshape|ravel|squeeze|slice|ReadVariableOp)$/i;

const edgesOf = (argument?: NativeArgument) =>
  argument && 'edges' in argument ? argument.edges : [];

/** The variables that batch norms' parameters of those names are views or copies of. */
function variablesBehind(nodes: NodeDescription[], norm: RegExp, parameter: RegExp): Set<string> {
  const edges = nodes
    .filter(({ kind, op }) => NODE_KINDS[kind] === 'op' && norm.test(op))
    .flatMap(({ op, arguments: args }) =>
      // ND4J's op has one list of inputs.
      op === 'nd4j.batchnorm'
        ? edgesOf(args[0]).filter((_, i) => parameter.test(ND4J_INPUTS[i] ?? ''))
        : opNamed(op).parameters.flatMap(({ name }, i) =>
            parameter.test(name) ? edgesOf(args[i]) : [],
          ),
    );
  const names = new Set<string>();
  for (const [node, output] of edges) {
    const { name, kind, op, arguments: args } = nodes[node]!;
    if (NODE_KINDS[kind] === 'variable') names.add(name);
    if (NODE_KINDS[kind] === 'forward') edges.push(...edgesOf(args[0]).slice(output, output + 1));
    if (NODE_KINDS[kind] === 'op' && (COPIES.test(op) || opNamed(op).isView)) {
      edges.push(...edgesOf(args[0]));
    }
  }
  return names;
}

/** Describing a large graph takes longer than a small step, so a later fit does not do it again. */
const known = new WeakMap<
  NativeGraph,
  { key: string; statistics: Set<string>; trained: Set<string> }
>();

function batchNormVariables(graph: NativeGraph) {
  // Within one native graph, nodes are only added, or become variables.
  const key = String([graph.nodeCount(), checked(graph.variables()).length]);
  if (known.get(graph)?.key !== key) {
    const nodes = describeNodes(graph);
    const statistics = variablesBehind(nodes, BATCH_NORM, /^[mv]$|mean|var/i);
    for (const name of variablesBehind(nodes, /^tf\._NextValue$/, /variable/)) statistics.add(name);
    // An exporter may merge a scale of ones with a variance of ones, so only our own op is asked.
    const trained = variablesBehind(nodes, /^batch_norm$/, /scale|offset/);
    known.set(graph, { key, statistics, trained });
  }
  return known.get(graph)!;
}

/** Leaves out the statistics. One that also holds a scale or an offset would never be trained. */
export function withoutStatistics(sd: SameDiff, variables: SDVariable[]): SDVariable[] {
  const { statistics, trained } = batchNormVariables(nativeOf(sd));
  const mixed = variables.find(({ name }) => statistics.has(name) && trained.has(name));
  if (mixed) {
    fail(
      'argument',
      `'${mixed.name}' holds a batch norm's scale or offset, which are trained, and its mean or ` +
        'variance, which are not: keep them in separate variables',
    );
  }
  return variables.filter(({ name }) => !statistics.has(name));
}
