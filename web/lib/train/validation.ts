// Evaluating the loss and the metrics on validation data.
import type { NDArray } from '../array/ndarray.js';
import { keepAnywhere, scope } from '../array/ownership.js';
import { fail, naming } from '../core/error.js';
import { checked, NODE_KINDS, type NodeDescription } from '../core/native.js';
import type { Pacer } from '../core/pacer.js';
import { astype, concat, sum } from '../generated/root.js';
import { describeNodes, edgesOf, valueName } from '../graph/nodes.js';
import type { SameDiff } from '../graph/samediff.js';
import { SDVariable } from '../graph/sd-variable.js';
import { nativeOf } from '../graph/state.js';
import { callGeneric } from '../ops/generic-call.js';
import { opNamed } from '../ops/schema.js';
import { type Batch, rowsOf } from './batches.js';

/** The ops whose result for all the data is not the mean of their results for its batches. */
const SCORES = ['precision', 'recall', 'f1', 'roc_auc', 'roc_curve', 'r2'];

export const meanOf = (x: NDArray): number =>
  x.size === 1 ? Number(x.item()) : sum(astype(x, 'float64')).item() / x.size;

/** The nodes of those ops that a metric is computed from. */
function scoresBehind(metric: SDVariable, nodes: NodeDescription[]): NodeDescription[] {
  const regions = checked(nativeOf(metric.graph).describeRegions());
  const reached = new Set([nodes[SDVariable.valueIn(metric.graph, metric).node]!]);
  const scores = [];
  let readsBatch = false;
  for (const node of reached) {
    const kind = NODE_KINDS[node.kind];
    readsBatch ||= kind === 'placeholder';
    if (kind === 'op' && SCORES.includes(node.op)) scores.push(node);
    else {
      const results = node.blocks.flatMap((block) => (block ? regions[block]!.results : []));
      for (const [source] of [...edgesOf(node), ...results]) reached.add(nodes[source]!);
    }
  }
  if (scores.length > 0 && (readsBatch || scores.some(({ region }) => region !== 0))) {
    fail(
      'argument',
      `the metric '${metric.name}' needs ${scores[0]!.op} of all the validation data, so that ` +
        'cannot stand in a branch or loop, or be combined with the values of one batch',
    );
  }
  return scores;
}

export class Validator {
  readonly #sd: SameDiff;
  readonly #values: SDVariable[];
  /** Those of the values that are means over the batches. */
  readonly #averaged: SDVariable[];
  readonly #scores = new Set<NodeDescription>();
  readonly #nodes: NodeDescription[];

  constructor(sd: SameDiff, loss: SDVariable, metrics: SDVariable[]) {
    this.#sd = sd;
    this.#values = [loss, ...metrics];
    this.#averaged = [loss];
    this.#nodes = metrics.length > 0 ? describeNodes(nativeOf(sd)) : [];
    for (const metric of metrics) {
      const scores = scoresBehind(metric, this.#nodes);
      if (scores.length === 0) this.#averaged.push(metric);
      for (const score of scores) this.#scores.add(score);
    }
  }

  #inputsOf(node: NodeDescription): string[] {
    return edgesOf(node).map(([source, output]) => valueName(this.#nodes[source]!, output));
  }

  /** Runs a score's op on its inputs from all the batches. Gives its results by name. */
  #score(node: NodeDescription, batches: Record<string, NDArray>[]): [string, NDArray][] {
    const inputs = this.#inputsOf(node);
    const attrs = opNamed(node.op).parameters.map(({ name, namedOnly }, i): [string, unknown] => {
      const argument = node.arguments[i]!;
      if ('integer' in argument) return [name, BigInt(argument.integer)];
      if (!('edges' in argument)) return [name, Object.values(argument)[0]];
      const input = inputs.shift()!;
      const parts = batches.map((batch) => batch[input]!);
      return [name, namedOnly ? parts[0] : concat(parts)];
    });
    const results = callGeneric(node.op, { attrs: Object.fromEntries(attrs) }) as NDArray[];
    return results.map((result, output) => [valueName(node, output), result]);
  }

  /** The loss, then each metric. A mean weights each batch by its rows. */
  async run(data: AsyncIterable<Batch> | Iterable<Batch>, pacer: Pacer): Promise<number[]> {
    const inputs = [...this.#scores].flatMap((node) => this.#inputsOf(node));
    const sums = this.#averaged.map(() => 0);
    const kept: Record<string, NDArray>[] = [];
    let rows = 0;
    try {
      for await (const batch of data) {
        await pacer.pause();
        scope(() => {
          const feeds = naming('validation', batch);
          const fetches = [...this.#averaged, ...inputs];
          const results = naming('validation', () => this.#sd.output(feeds, fetches));
          this.#averaged.forEach(
            ({ name }, i) => (sums[i]! += meanOf(results[name]!) * rowsOf(feeds)),
          );
          rows += rowsOf(feeds);
          kept.push(keepAnywhere(Object.fromEntries(inputs.map((name) => [name, results[name]!]))));
        });
      }
      if (rows === 0) fail('argument', 'the validation data gave no batches');
      return naming('validation', () =>
        scope(() => {
          const scores = [...this.#scores].flatMap((node) => this.#score(node, kept));
          return this.#values.map((value, i) => {
            // The loss may be one of the metrics too, and is a mean all the same.
            const place = this.#averaged.indexOf(value, Math.min(i, 1));
            return place < 0
              ? meanOf(value.value(Object.fromEntries(scores)))
              : sums[place]! / rows;
          });
        }),
      );
    } finally {
      for (const batch of kept) for (const x of Object.values(batch)) x.dispose();
    }
  }
}
