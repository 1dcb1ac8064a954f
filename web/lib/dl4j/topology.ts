// Either kind of network as a list of vertices, in the order in which their parameters are stored.
import { fail, naming } from './host.js';
import { preprocessorPasses } from './preprocessors.js';
import { Settings } from './settings.js';
import type { Sizes } from './shapes.js';
import { type Vertex, vertexOf, vertexTakes } from './vertices.js';

const MAX_VERTICES = 20_000;

export interface Topology {
  readonly inputs: readonly string[];
  readonly vertices: readonly Vertex[];
  readonly outputs: readonly string[];
}

function multiLayerNetwork(configuration: Settings): Topology {
  const preprocessors = configuration.map('inputPreProcessors');
  const layers = configuration.children('confs').map((each) => each.child('layer'));
  const names = layers.map((layer, i) => layer.text('layerName', `layer${i}`));
  // DL4J lets these layers share a name.
  const taken = new Set<string>();
  const unused = (name: string, i: number): string =>
    taken.has(name) ? unused(`${name}_${i}`, i) : (taken.add(name), name);
  const unique = names.map(unused);
  const input = unused('input', 0);
  const vertices = layers.map((layer, i) => {
    const json = preprocessors.get(String(i));
    const preprocessor = json ? new Settings(json, 'a preprocessor') : undefined;
    return { name: unique[i]!, inputs: [unique[i - 1] ?? input], preprocessor, layer };
  });
  return { inputs: [input], vertices, outputs: unique.slice(-1) };
}

function readersOf(vertices: Iterable<Vertex>): Map<string, Vertex[]> {
  const readers = new Map<string, Vertex[]>();
  for (const vertex of vertices) {
    for (const name of new Set(vertex.inputs)) {
      if (!readers.has(name)) readers.set(name, []);
      readers.get(name)!.push(vertex);
    }
  }
  return readers;
}

/**
 * The order of an early release, which stored none: Kahn's algorithm, meeting each vertex's readers
 * as a Java HashSet of their numbers lists them.
 */
function kahnOrder(inputs: string[], vertices: Map<string, Vertex>): string[] {
  const numbered = [...vertices.keys()].find((name) => /^\d+$/.test(name));
  if (numbered !== undefined) {
    // JSON.parse moves such keys to the front.
    fail('unsupported', `a vertex is named '${numbered}': save the network with a later DL4J`);
  }
  const numbers = new Map([...vertices.values()].map((vertex, i) => [vertex, inputs.length + i]));
  const waiting = new Map([...numbers.keys()].map((each) => [each, new Set(each.inputs).size]));
  const readers = readersOf(vertices.values());
  const order = [...inputs];
  for (const name of order) {
    const next = readers.get(name) ?? [];
    const buckets = Math.max(16, 2 ** Math.ceil(Math.log2(next.length / 0.75)));
    const bucketOf = (vertex: Vertex) => numbers.get(vertex)! % buckets;
    for (const vertex of next.sort((a, b) => bucketOf(a) - bucketOf(b))) {
      waiting.set(vertex, waiting.get(vertex)! - 1);
      if (waiting.get(vertex) === 0) order.push(vertex.name);
    }
  }
  return order;
}

function computationGraph(configuration: Settings): Topology {
  const inputs = configuration.names('networkInputs');
  const edges = configuration.map('vertexInputs');
  const vertices = new Map<string, Vertex>();
  for (const [name, json] of configuration.map('vertices')) {
    naming(`vertex '${name}'`, () => {
      const names = new Settings({ inputs: edges.get(name) ?? [] }, name).names('inputs');
      vertices.set(name, vertexOf(name, names, new Settings(json, 'it')));
    });
  }
  if (new Set([...inputs, ...vertices.keys()]).size < inputs.length + vertices.size) {
    fail('format', 'an input has the name of another, or of a vertex');
  }
  const order = new Set(
    configuration.has('topologicalOrderStr')
      ? configuration.names('topologicalOrderStr')
      : kahnOrder(inputs, vertices),
  );
  const left = [...vertices.keys()].find((name) => !order.has(name));
  if (left !== undefined) fail('format', `vertex '${left}' is in a cycle, or lacks an input`);
  const ordered = [...order].flatMap((name) => vertices.get(name) ?? []);
  return { inputs, vertices: ordered, outputs: configuration.names('networkOutputs') };
}

export function topologyOf(configuration: Settings): Topology {
  const isChain = configuration.has('confs');
  const count = isChain ? configuration.list('confs').length : configuration.map('vertices').size;
  if (count > MAX_VERTICES) {
    fail('limit', `the network has ${count} layers and vertices, and the limit is ${MAX_VERTICES}`);
  }
  if (isChain) return multiLayerNetwork(configuration);
  if (configuration.has('vertices')) return computationGraph(configuration);
  fail('format', 'configuration.json describes no MultiLayerNetwork or ComputationGraph');
}

export const contextOf = ({ name, layer }: Vertex): string =>
  `${layer ? 'layer' : 'vertex'} '${name}'`;

/** The sizes after the batch that the readers of each value expect, as far as they tell. */
export function expectedSizes({ vertices }: Topology): Map<string, Sizes> {
  const expected = new Map<string, Sizes>();
  const knownIn = (sizes?: Sizes) => sizes?.filter(Boolean).length ?? -1;
  const takes = vertices.map((vertex) => naming(contextOf(vertex), () => vertexTakes(vertex)));
  for (let i = vertices.length; i-- > 0;) {
    const [{ name, inputs }, own] = [vertices[i]!, takes[i]];
    const later = expected.get(name);
    const sizes = own === 'same' ? later : own === 'rank' ? later?.map(() => null) : own;
    for (const input of inputs) {
      if (sizes && knownIn(sizes) >= knownIn(expected.get(input))) expected.set(input, sizes);
    }
  }
  return expected;
}

/** The sizes that the first preprocessor of an input would pass on unchanged. */
export function passedSizes({ vertices }: Topology, input: string): Sizes | undefined {
  const reader = vertices.find(
    ({ inputs, preprocessor }) => preprocessor && inputs.includes(input),
  );
  return reader && preprocessorPasses(reader.preprocessor!);
}
