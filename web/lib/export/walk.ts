// Translates the nodes of a graph in their order, and its regions into ONNX's subgraphs.
import type { EdgePair, NativeGraph, NodeDescription, RegionDescription } from '../core/native.js';
import type { SameDiff } from '../graph/samediff.js';
import { type Argument, Call, isRefusal } from './call.js';
import { type Entry, valueIn } from './entry.js';
import {
  checked,
  describeNodes,
  inContext,
  native,
  nativeOf,
  NDArray,
  type NdError,
  NODE_KINDS,
  opNamed,
  Tag,
  writeFrame,
} from './host.js';
import { scalar } from './onnx/arrays.js';
import { currentGuards, within } from './onnx/builder.js';
import { branch } from './onnx/control.js';
import {
  bytesOf,
  constant,
  countOf,
  openShape,
  tensor,
  unsupported,
  type Value,
} from './onnx/values.js';
import { translateCall } from './ops/rows.js';
import { merge, Switches } from './switches.js';
import { translateSteps } from './tracing/translate.js';
import { whileLoop } from './while-loop.js';

/** A result that ONNX cannot compute is written out if it follows from constants and is no larger. */
const MAX_FOLDED_ELEMENTS = 4096;

export const edgeKey = (edge: EdgePair): string => edge.join();
const edgeWords = (edges: readonly EdgePair[]) => [edges.length, ...edges.flat()];

export function neededValues(sd: SameDiff, feeds: EdgePair[], fetches: EdgePair[]): boolean[][] {
  writeFrame([...edgeWords(feeds), ...edgeWords(fetches)]);
  return checked(native().neededValues(nativeOf(sd)));
}

const edgesIn = (node: NodeDescription, index: number): EdgePair[] => {
  const argument = node.arguments[index];
  return argument && 'edges' in argument ? argument.edges : [];
};

export class Walk {
  readonly #sd: SameDiff;
  readonly #graph: NativeGraph;
  readonly #nodes: NodeDescription[];
  readonly #regions: RegionDescription[];
  /** The nodes of each region. */
  readonly #members: number[][];
  readonly #needs: boolean[][];
  readonly #entries = new Map<string, Entry>();
  readonly #fed = new Set<string>();
  readonly #read = new Set<string>();
  readonly #switches = new Switches();

  constructor(sd: SameDiff, needs: boolean[][]) {
    this.#sd = sd;
    this.#graph = nativeOf(sd);
    this.#nodes = describeNodes(this.#graph);
    this.#regions = checked(this.#graph.describeRegions());
    this.#members = this.#regions.map(() => []);
    this.#nodes.forEach(({ region }, index) => this.#members[region]!.push(index));
    this.#needs = needs;
  }

  feed(edge: EdgePair, value: Value): void {
    this.#fed.add(edgeKey(edge));
    this.#entries.set(edgeKey(edge), { value, guards: [] });
  }

  hasRead(edge: EdgePair): boolean {
    return this.#read.has(edgeKey(edge));
  }

  #entryAt(edge: EdgePair): Entry {
    this.#read.add(edgeKey(edge));
    return this.#entries.get(edgeKey(edge)) ?? { value: undefined, guards: [] };
  }

  valueAt(edge: EdgePair): Value {
    return valueIn(this.#entryAt(edge));
  }

  translateRegion(region: number): void {
    for (const index of this.#members[region]!) {
      const kind = NODE_KINDS[this.#nodes[index]!.kind]!;
      if (kind === 'parameter' || !this.#needs[index]!.includes(true)) continue;
      const { op, name } = this.#nodes[index]!;
      // No output depends on it, but the next run's would.
      if (op === 'tf._NextValue')
        unsupported(`node '${name}': ONNX has no variable that a run assigns`);
      this.#entriesOf(index).forEach((entry, output) => {
        const key = edgeKey([index, output]);
        if (!this.#fed.has(key)) this.#entries.set(key, entry);
      });
    }
  }

  /** The chosen results of a region, given the chosen parameters. */
  #call(region: number, parameters: readonly (Value | undefined)[], chosen: readonly number[]) {
    const isParameter = (index: number) => NODE_KINDS[this.#nodes[index]!.kind] === 'parameter';
    for (const [i, index] of this.#members[region]!.filter(isParameter).entries()) {
      this.#entries.set(edgeKey([index, 0]), { value: parameters[i], guards: [] });
    }
    this.translateRegion(region);
    return chosen.map((i) => this.valueAt(this.#regions[region]!.results[i]!));
  }

  #entriesOf(index: number): Entry[] {
    const node = this.#nodes[index]!;
    const kind = NODE_KINDS[node.kind]!;
    if (kind === 'constant' || kind === 'variable') {
      const x = NDArray.adopt(checked(this.#graph.shareValue(index)));
      const value = tensor(x.dtype, x.shape, bytesOf(x), node.name);
      return [{ value, guards: [], isConstant: true }];
    }
    const lists = node.arguments.map((_, i) => edgesIn(node, i).map((edge) => this.#entryAt(edge)));
    const guardsOf = (entries: Entry[]) => [...new Set(entries.flatMap(({ guards }) => guards))];
    if (kind === 'forward') {
      // What runs first only checks something, which ONNX cannot do; but it may lie on a branch.
      const [given = [], after = []] = lists;
      const entries = given.length > 0 ? given : [{ value: constant(1, 'bool'), guards: [] }];
      return entries.map((entry) => ({ ...entry, guards: guardsOf([entry, ...after]) }));
    }
    const inputs = kind === 'op' ? lists.flat() : lists[0]!;
    const guards =
      kind === 'merge'
        ? inputs[0]!.guards.filter((guard) => inputs.every((x) => x.guards.includes(guard)))
        : guardsOf(inputs);
    const isConstant =
      kind === 'op' &&
      inputs.every((x) => x.isConstant) &&
      !opNamed(node.op).parameters.some(({ type }) => type === 'stream');
    const place = { guards: [...currentGuards(), ...guards], label: node.name };
    try {
      if (node.op === 'tf.Switch') return this.#switches.route(inputs, guards);
      const values = within(place, () =>
        kind === 'merge' ? merge(inputs, guards) : this.#translate(index, lists),
      );
      return values.map((value) => ({ value, guards, isConstant }));
    } catch (error) {
      if (!isRefusal(error)) throw error;
      const isNamed = error.message.startsWith("node '");
      const named = isNamed ? error : inContext(`node '${node.name}' (${node.op || kind})`, error);
      return node.outputs.map((_, output) => {
        const folded = isConstant ? this.#folded([index, output]) : undefined;
        return { value: folded ?? (named as NdError), guards, isConstant };
      });
    }
  }

  #folded(edge: EdgePair): Value | undefined {
    const { region, outputs } = this.#nodes[edge[0]]!;
    const shape = openShape(outputs[edge[1]]!.shape);
    const isLarge = (count: number) => count > MAX_FOLDED_ELEMENTS && count < Infinity;
    if (region !== 0 || isLarge(countOf({ shape }))) return undefined;
    try {
      const { name } = checked(this.#graph.valueAt(...edge));
      const x = this.#sd.output({}, name, { optimize: false })[name]!;
      return isLarge(x.size) ? undefined : tensor(x.dtype, x.shape, bytesOf(x), name);
    } catch (error) {
      if (!isRefusal(error)) throw error;
      return undefined;
    }
  }

  #translate(index: number, lists: Entry[][]): (Value | undefined)[] {
    const node = this.#nodes[index]!;
    const wanted = this.#needs[index]!;
    const chosen = wanted.flatMap((isWanted, i) => (isWanted ? [i] : []));
    const spread = (values: readonly Value[]) => wanted.map((_, i) => values[chosen.indexOf(i)]);
    const [first, second] = node.blocks;
    switch (NODE_KINDS[node.kind]) {
      case 'if': {
        const taking = (region: number) => () => this.#call(region, [], chosen);
        return spread(branch(valueIn(lists[0]![0]!), taking(first), taking(second)));
      }
      case 'while':
        return spread(
          whileLoop(
            chosen.map((i) => valueIn(lists[0]![i]!)),
            (values) => scalar(this.#call(first, spread(values), [0])[0]!),
            (values) => this.#call(second, spread(values), chosen),
          ),
        );
      case 'gradient':
        return this.#gradient(index);
      default: {
        const op = opNamed(node.op);
        const args = node.arguments.map((argument, i): Argument => {
          if (!('edges' in argument)) return Object.keys(argument)[0] ? argument : undefined;
          const values = lists[i]!.map(valueIn);
          return op.parameters[i]!.type === 'arrays' ? values : values[0];
        });
        return translateCall(new Call(op, args, wanted));
      }
    }
  }

  /** The function and its backward pass are traced as one op. */
  #gradient(index: number): (Value | undefined)[] {
    const node = this.#nodes[index]!;
    if (node.region !== 0) unsupported('a gradient cannot be exported inside a branch or loop');
    const all = node.arguments.flatMap((_, i) => edgesIn(node, i));
    const edges = [...new Map(all.map((edge) => [edgeKey(edge), edge])).values()];
    const results = node.outputs.map((_, output): EdgePair => [index, output]);
    return translateSteps({
      key: node.name,
      inputs: edges.map((edge) => this.valueAt(edge)),
      wanted: this.#needs[index]!,
      transcribe: (inputs) => {
        const feeds = [Tag.arrays, inputs.length, ...inputs.flat()];
        writeFrame([...edgeWords(edges), ...edgeWords(results), ...feeds]);
        return checked(native().transcribeNodes(this.#graph));
      },
    });
  }
}
