// Edits a graph as plain data, and builds it anew around the same arrays. So every node is inferred
// and checked again, and an edit that fails changes nothing.
import { NDArray } from '../array/ndarray.js';
import { scope } from '../array/ownership.js';
import { fail } from '../core/error.js';
import { checked, type EdgePair, type NodeDescription } from '../core/native.js';
import { tracing } from '../core/tracing.js';
import { recordingHolders } from '../gradients/rules.js';
import { addStructure } from '../graph/load.js';
import { describeNodes } from '../graph/nodes.js';
import type { SameDiff } from '../graph/samediff.js';
import { checkRegionsClosed, structureOf } from '../graph/save.js';
import {
  type SavedArgument,
  type SavedNode,
  type SavedStructure,
  VERSION,
} from '../graph/saved-format.js';
import { nativeOf, rebuild } from '../graph/state.js';
import { trainingOf } from '../train/state.js';

/** A node's place among a draft's nodes is its id, and says nothing of when it runs. */
export interface DraftNode {
  saved: SavedNode;
  readonly region: number;
  /** As they were inferred before the edit. A new node has none, unless it is told. */
  readonly outputs: NodeDescription['outputs'];
  /** Whether it stays out of `sd.outputs` even if nothing reads it. */
  isHidden?: boolean;
}

export function inputsOf({ saved }: DraftNode): EdgePair[] {
  if (saved.kind !== 'op') return 'inputs' in saved ? saved.inputs : [];
  return Object.values(saved.arguments).flatMap((each) => ('edges' in each ? each.edges : []));
}

function withEdges(saved: SavedNode, map: (edge: EdgePair) => EdgePair): SavedNode {
  const mapIn = <T extends object>(holder: T, keys: string[]): T => {
    const lists = Object.entries(holder).filter(([key]) => keys.includes(key));
    const mapped = lists.map(([key, edges]) => [key, (edges as EdgePair[]).map(map)] as const);
    return { ...holder, ...Object.fromEntries(mapped) };
  };
  if (saved.kind !== 'op') return mapIn(saved, ['inputs', 'after']);
  const entries = Object.entries(saved.arguments);
  const mapped = entries.map(([name, each]) => [name, mapIn(each, ['edges'])] as const);
  return { ...saved, arguments: Object.fromEntries(mapped) };
}

const blocksOf = ({ saved }: DraftNode): number[] =>
  'regions' in saved ? saved.regions.filter((region) => region > 0) : [];

export class Draft {
  /** Those that have been removed leave holes. */
  readonly nodes: DraftNode[];
  /** What each region gives. Those of region 0 are the outputs that a model declares. */
  readonly results: EdgePair[][];
  readonly #sd: SameDiff;
  readonly #structure: SavedStructure;
  readonly #tensors: NDArray[] = [];
  readonly #ids = new Map<string, number>();

  /** Its arrays belong to the scope. */
  constructor(sd: SameDiff) {
    const described = describeNodes(nativeOf(sd));
    this.#sd = sd;
    this.#structure = structureOf(sd, (_, x) => this.#store(x), described);
    const { nodes, regions, declared } = this.#structure;
    this.results = [declared!.outputs, ...regions.map(({ results }) => results)];
    this.nodes = nodes.map((saved, id) => {
      this.#ids.set(saved.name, id);
      const { region, outputs } = described[id]!;
      return { saved, region, outputs, isHidden: id < declared!.nodeCount };
    });
  }

  #store = (x: NDArray): string => String(this.#tensors.push(x) - 1);

  idOf(name: string): number | undefined {
    return this.#ids.get(name);
  }

  typeOf([id, output]: EdgePair): DraftNode['outputs'][number] {
    return this.nodes[id]!.outputs[output] ?? { dtype: null, shape: null };
  }

  /** The value that an edge gives again, through any forward nodes. */
  sourceOf(edge: EdgePair): EdgePair {
    for (;;) {
      const { saved } = this.nodes[edge[0]]!;
      const earlier = saved.kind === 'forward' && saved.inputs[edge[1]];
      if (!earlier) return edge;
      edge = earlier;
    }
  }

  /** A name that is taken gets underscores. */
  set(id: number, saved: SavedNode): void {
    let { name } = saved;
    this.#ids.delete(this.nodes[id]!.saved.name);
    while (this.#ids.has(name)) name += '_';
    this.#ids.set(name, id);
    this.nodes[id]!.saved = { ...saved, name };
  }

  rename(id: number, name: string): void {
    this.set(id, { ...this.nodes[id]!.saved, name });
  }

  add(saved: SavedNode, region: number, outputs: DraftNode['outputs'] = []): EdgePair {
    const id = this.nodes.push({ saved: { ...saved, name: '' }, region, outputs }) - 1;
    this.set(id, saved);
    return [id, 0];
  }

  addValue(name: string, x: NDArray, kind: 'constant' | 'variable' = 'constant'): EdgePair {
    return this.add({ name, kind, tensor: this.#store(x) }, 0);
  }

  rewire(id: number, map: (edge: EdgePair) => EdgePair): void {
    this.nodes[id]!.saved = withEdges(this.nodes[id]!.saved, map);
  }

  /** The nodes that it reads, in its regions' results too. */
  readBy(id: number): number[] {
    const node = this.nodes[id]!;
    const after = 'after' in node.saved ? node.saved.after : [];
    const results = blocksOf(node).flatMap((region) => this.results[region]!);
    return [...inputsOf(node), ...after, ...results].map(([source]) => source);
  }

  /** How many nodes and declared outputs read each node. */
  readerCounts(): number[] {
    const counts = Array<number>(this.nodes.length).fill(0);
    for (const [id] of this.results[0]!) counts[id]!++;
    this.nodes.forEach((_, id) => this.readBy(id).forEach((source) => counts[source]!++));
    return counts;
  }

  /** Removes those that nothing reads, and then the ops and weights that only they read. */
  prune(ids: readonly number[]): void {
    const counts = this.readerCounts();
    const pending = [...ids];
    for (const id of pending) {
      const saved = this.nodes[id]?.saved;
      if (!saved || counts[id]! > 0 || 'regions' in saved || 'shape' in saved) continue;
      for (const source of this.readBy(id)) {
        counts[source]!--;
        pending.push(source);
      }
      this.#ids.delete(saved.name);
      // eslint-disable-next-line @typescript-eslint/no-array-delete -- ids must stay as they are
      delete this.nodes[id];
    }
  }

  /** Those nodes and all that they need, each after what it needs. */
  ordered(ids: readonly number[], needs = (id: number) => this.readBy(id)): Set<number> {
    const [order, begun] = [new Set<number>(), new Set<number>()];
    const stack = [...ids].reverse();
    while (stack.length > 0) {
      const id = stack.at(-1)!;
      if (begun.has(id)) order.add(stack.pop()!);
      else for (const source of needs(id).reverse()) if (!begun.has(source)) stack.push(source);
      begun.add(id);
    }
    return order;
  }

  /** What must stand before a node: a region before its owner, and inputs in their old order. */
  #needs(): (id: number) => number[] {
    const members = this.results.map((): number[] => []);
    const latest = new Map<string, number[]>();
    const earlier = this.nodes.map(({ saved: { kind }, region }, id) => {
      members[region]!.push(id);
      const previous = latest.get(kind + region) ?? [];
      if (/placeholder|parameter|variable/.test(kind)) latest.set(kind + region, [id]);
      return previous;
    });
    return (id) => [
      ...earlier[id]!,
      ...blocksOf(this.nodes[id]!).flatMap((region) => members[region]!),
      ...this.readBy(id),
    ];
  }

  /** The nodes that must stand before it, and itself. */
  behind(id: number): Set<number> {
    return this.ordered([id], this.#needs());
  }

  #fill(sd: SameDiff, structure: SavedStructure, order: readonly number[]): void {
    const steps = addStructure(nativeOf(sd), structure, {
      take: (name) => NDArray.handleOf(this.#tensors[Number(name)]!),
      version: VERSION,
      // A node that had no rank may be one that fails, on a branch that is never taken.
      isStrict: (place) => this.nodes[order[place]!]!.outputs[0]?.shape !== null,
    });
    while (!steps.next().done);
  }

  /** Computes a value that follows from constants and variables alone, in a graph of its own. */
  evaluate(edge: EdgePair): NDArray {
    const order = [...this.ordered([edge[0]])];
    const moved = ([id, output]: EdgePair): EdgePair => [order.indexOf(id), output];
    const nodes = order.map((id) => withEdges(this.nodes[id]!.saved, moved));
    const sd = new (this.#sd.constructor as typeof SameDiff)();
    try {
      const declared = { outputs: [moved(edge)], nodeCount: nodes.length };
      this.#fill(sd, { nodes, regions: [], declared }, order);
      return Object.values(sd.output({}, undefined, { optimize: false }))[0]!;
    } finally {
      sd.dispose();
    }
  }

  /** Makes the graph what the draft has become. */
  commit(): void {
    const graph = nativeOf(this.#sd);
    if (graph.nodeCount() !== this.#structure.nodes.length) {
      fail('argument', 'a filter may not change the graph');
    }
    const members = this.results.map((): number[] => []);
    const all = this.nodes.flatMap((_, id) => id);
    for (const id of this.ordered(all, this.#needs())) members[this.nodes[id]!.region]!.push(id);

    const order: number[] = [];
    const places: number[] = [];
    const moved = ([id, output]: EdgePair): EdgePair => [places[id]!, output];
    const nodes: SavedNode[] = [];
    const regions: SavedStructure['regions'] = [];
    const layOut = (region: number, number: number): void => {
      for (const id of members[region]!) {
        const node = this.nodes[id]!;
        const [first = 0, second = 0] = blocksOf(node).map((block) => {
          const own = { parent: number, first: nodes.length, end: 0, results: [] };
          const index = regions.push(own);
          layOut(block, index);
          Object.assign(own, { end: nodes.length, results: this.results[block]!.map(moved) });
          return index;
        });
        places[id] = order.push(id) - 1;
        const saved = withEdges(node.saved, moved);
        nodes.push('regions' in saved ? { ...saved, regions: [first, second] } : saved);
      }
    };
    layOut(0, 0);

    // Only a declared node can be an output if it stands before one that is hidden.
    const nodeCount = order.findLastIndex((id) => this.nodes[id]!.isHidden) + 1;
    const counts = this.readerCounts();
    const kept = checked(graph.outputs())
      .filter(({ node }) => counts[node] === 0 && places[node]! < nodeCount)
      .flatMap(({ node, output }): EdgePair[] =>
        this.nodes[node]!.isHidden ? [] : [[node, output]],
      );
    const outputs = [...this.results[0]!, ...kept].map(moved);
    const declared = { ...this.#structure.declared, outputs, nodeCount };
    rebuild(this.#sd, () =>
      this.#fill(this.#sd, { ...this.#structure, nodes, regions, declared }, order),
    );
  }
}

/** An op's node. Each argument is an edge or a literal. */
export function opNode(
  name: string,
  op: string,
  given: Record<string, EdgePair | SavedArgument | undefined>,
): SavedNode {
  const entries = Object.entries(given).flatMap(([key, value]) =>
    value ? [[key, Array.isArray(value) ? { edges: [value] } : value] as const] : [],
  );
  return { name, kind: 'op', op, arguments: Object.fromEntries(entries) } as SavedNode;
}

export function editGraph<T>(sd: SameDiff, edit: (draft: Draft) => T): T {
  if (tracing.notes || recordingHolders.size > 0) {
    fail('trace', 'a graph cannot be edited inside grad or jit');
  }
  if (trainingOf(sd).isFitting) fail('argument', 'this graph is being fitted');
  checkRegionsClosed(sd);
  return scope(() => {
    const draft = new Draft(sd);
    const result = edit(draft);
    draft.commit();
    return result;
  });
}
