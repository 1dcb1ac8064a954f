// The variables that hold a batch norm's mean and variance, which no gradient may move.
import { type NativeArgument, NODE_KINDS } from '../core/native.js';
import { SameDiff } from '../graph/samediff.js';
import { describeNodes } from '../graph/nodes.js';
import { opNamed } from '../ops/schema.js';

/** Our own ops, and those of the frameworks. */
const BATCH_NORM = /batch_?norm/i;
const PASSES_ON = /(^|\.)(identity|astype|cast|reshape|squeeze|slice|ReadVariableOp)$/i;

const edgesOf = (argument?: NativeArgument) =>
  argument && 'edges' in argument ? argument.edges : [];

export function statisticsOf(sd: SameDiff): Set<string> {
  const nodes = describeNodes(SameDiff.nativeOf(sd));
  const edges = nodes
    .filter(({ kind, op }) => NODE_KINDS[kind] === 'op' && BATCH_NORM.test(op))
    .flatMap(({ op, arguments: args }) =>
      opNamed(op).parameters.flatMap(({ name }, i) =>
        /^[mv]$|mean|var/i.test(name) ? edgesOf(args[i]) : [],
      ),
    );
  const names = new Set<string>();
  for (const [node, output] of edges) {
    const { name, kind, op, arguments: args } = nodes[node]!;
    if (NODE_KINDS[kind] === 'variable') names.add(name);
    const source = edgesOf(args[0])[output];
    if (source && (NODE_KINDS[kind] === 'forward' || PASSES_ON.test(op))) edges.push(source);
  }
  return names;
}
