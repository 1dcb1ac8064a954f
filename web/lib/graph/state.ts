// What a SameDiff holds. It is kept apart from the class, so that the files which the class calls
// need not import it.
import { classes } from '../core/classes.js';
import { Collector } from '../core/collector.js';
import { fail, naming, refuse } from '../core/error.js';
import {
  checked,
  native,
  type NativeGraph,
  type NativeValue,
  type Signature,
} from '../core/native.js';
import { Life } from '../core/tracing.js';
import type { RuleHolder } from '../gradients/rules.js';
import type { SameDiff } from './samediff.js';

/** The outputs of a node that have SDVariables. It tells the node from one that took its place. */
export type NodeIdentity = NativeValue[];

interface State {
  /** Undefined once the graph is disposed. */
  graph: NativeGraph | undefined;
  readonly found: Map<string, NativeValue>;
  outputsNamedAsInputs?: Map<string, NativeValue>;
  readonly rules: RuleHolder;
  /** For each node that has an SDVariable. */
  identities: NodeIdentity[];
  readonly life: Life;
  reserved?: Set<string>;
  signature?: Signature;
  runs: number;
  /** What made-up names of nodes begin with. */
  prefix: string;
}

const states = new WeakMap<object, State>();
const collector = new Collector<NativeGraph>((graph) => graph.delete());

const stateOf = (sd: SameDiff): State => states.get(sd) ?? refuse('a SameDiff', sd);

export const isGraph = (value: unknown): value is SameDiff => states.has(value as object);

const newGraph = () => new (classes().SameDiff)() as unknown as NativeGraph;

export function createState(sd: SameDiff): void {
  const graph = naming('SameDiff', newGraph);
  states.set(sd, {
    graph,
    found: new Map(),
    rules: new Set(),
    identities: [],
    life: new Life(),
    runs: 0,
    prefix: '',
  });
  collector.register(sd, graph, sd);
}

export function disposeState(sd: SameDiff): void {
  const state = stateOf(sd);
  if (state.runs > 0) fail('argument', 'a graph cannot be disposed while it runs');
  collector.unregister(sd);
  state.graph?.delete();
  state.graph = undefined;
  state.life.end();
}

/** A compiled function that ran the graph is traced again. */
export const endTraces = (sd: SameDiff): void => stateOf(sd).life.end();

export function nativeOf(sd: SameDiff): NativeGraph {
  native();
  const { graph, life } = stateOf(sd);
  life.noteUse();
  return graph ?? fail('disposed', 'the graph has been disposed');
}

/** Runs the graph in a way that may call the user's code, which may not dispose it. */
export function running(sd: SameDiff, run: (graph: NativeGraph) => void): void {
  const state = stateOf(sd);
  state.runs++;
  try {
    run(nativeOf(sd));
  } finally {
    state.runs--;
  }
}

/** If `build` fails, whatever it added is taken back. */
export function building<T>(sd: SameDiff, build: () => T): T {
  const state = stateOf(sd);
  const [nodes, regions] = [nativeOf(sd).nodeCount(), nativeOf(sd).regionCount()];
  try {
    return build();
  } catch (error) {
    state.found.clear();
    state.identities.length = Math.min(state.identities.length, nodes);
    state.graph?.truncate(nodes, regions);
    throw error;
  }
}

/** Swaps the graph for an empty one that `fill` fills, unless that fails. SDVariables follow their names. */
export function rebuild(sd: SameDiff, fill: () => void): void {
  const state = stateOf(sd);
  if (state.runs > 0) fail('argument', 'a graph cannot be edited while it runs');
  const [old, graph] = [nativeOf(sd), newGraph()];
  const identities: NodeIdentity[] = [];
  const updates: [NodeIdentity, NativeValue][] = [];
  try {
    state.graph = graph;
    fill();
    state.identities.forEach((identity) => {
      const { name } = checked(old.describeNode(identity.find(Boolean)!.node));
      if (checked(graph.unusedName(name)) === name) return;
      const { node } = checked(graph.find(name));
      identities[node] = identity;
      identity.forEach((_, output) =>
        updates.push([identity, checked(graph.valueAt(node, output))]),
      );
    });
  } catch (error) {
    state.graph = old;
    graph.delete();
    throw error;
  }
  for (const [identity, value] of updates) identity[value.output] = value;
  Object.assign(state, { identities, outputsNamedAsInputs: undefined });
  state.found.clear();
  state.life.end();
  collector.unregister(sd);
  collector.register(sd, graph, sd);
  old.delete();
}

/** From now on, the nodes that are given no name get one that begins so. */
export function setNamePrefix(sd: SameDiff, prefix: string): void {
  stateOf(sd).prefix = prefix;
}

/** Names that an importer has yet to give, which no other node may take. */
export const reservedNames = (sd: SameDiff): Set<string> => (stateOf(sd).reserved ??= new Set());

export function unusedName(sd: SameDiff, wanted: string): string {
  const name = checked(nativeOf(sd).unusedName(wanted));
  return stateOf(sd).reserved?.has(name) ? unusedName(sd, `${name}_1`) : name;
}

export const madeUpName = (sd: SameDiff, stem: string): string =>
  unusedName(sd, stateOf(sd).prefix + stem);

export const nodeIdentity = (sd: SameDiff, node: number): NodeIdentity =>
  (stateOf(sd).identities[node] ??= []);

export const hasIdentity = (sd: SameDiff, node: number, identity: NodeIdentity): boolean =>
  stateOf(sd).identities[node] === identity;

/** What the ONNX model that the graph came from states of its inputs and outputs. */
export const signatureOf = (sd: SameDiff): Signature | undefined => stateOf(sd).signature;

export function setSignature(sd: SameDiff, signature: Signature | undefined): void {
  stateOf(sd).signature = signature;
}

export const rulesOf = (sd: SameDiff): RuleHolder => stateOf(sd).rules;

export function valueNamed(sd: SameDiff, name: string): NativeValue {
  const graph = nativeOf(sd);
  const { found } = stateOf(sd);
  const value = found.get(name) ?? checked(graph.find(name));
  // A later node could take a name such as 'node:1' for its own.
  if (!name.includes(':')) found.set(name, value);
  return value;
}

/** A signature's output is `name:output` if it has an input of that name too. */
export function outputNamedAsInput(sd: SameDiff, name: string): NativeValue | undefined {
  const state = stateOf(sd);
  state.outputsNamedAsInputs ??= new Map(
    checked(nativeOf(sd).describeDeclared()).outputs.flatMap((edge) => {
      const value = checked(nativeOf(sd).valueAt(...edge));
      return value.name.endsWith(':output') ? [[value.name.replace(/:output$/, ''), value]] : [];
    }),
  );
  return state.outputsNamedAsInputs.get(name);
}
