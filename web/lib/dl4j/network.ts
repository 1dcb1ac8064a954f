// Adds a whole network to a graph: inputs, normaliser, vertices and outputs.
import type { SDVariable } from '../graph/sd-variable.js';
import {
  checked,
  fail,
  isHalf,
  naming,
  nativeOf,
  reservedNames,
  scope,
  setNamePrefix,
  writeVariables,
} from './host.js';
import { normalized, type Normalizer, reverted, type Scaling } from './normalizer.js';
import type { Sizes } from './shapes.js';
import type { Network } from './site.js';
import { contextOf, expectedSizes, passedSizes, type Topology } from './topology.js';
import { addVertex } from './vertices.js';

/** Where a preprocessor takes both rows and images, the normaliser tells which the network was fed. */
function fitting(
  scaling: Scaling | undefined,
  sizes: Sizes | undefined,
  other: () => Sizes | undefined,
) {
  const features = scaling?.centre.shape[0];
  if (features === undefined || sizes?.[0] === features) return sizes;
  const passed = other();
  return passed?.[0] === features ? passed : sizes;
}

export function addNetwork(network: Network, topology: Topology, normalizer?: Normalizer): void {
  const { sd } = network;
  const { inputs, vertices, outputs } = topology;
  const [ofInputs, ofOutputs] = normalizer ?? [];
  if (inputs.length === 0 || outputs.length === 0) fail('format', 'it has no input or no output');
  normalizer?.forEach((scalings, side) => {
    const names = side ? outputs : inputs;
    if ([...scalings.keys()].every((i) => i in names)) return;
    fail('format', `the normaliser is for a network with more ${side ? 'outputs' : 'inputs'}`);
  });

  network.checkSize(inputs.length + outputs.length);
  const reserved = reservedNames(sd);
  for (const { name } of vertices) reserved.add(name);
  const values = new Map<string, SDVariable>();
  const valueOf = (name: string) =>
    values.get(name) ?? fail('format', `'${name}' is missing, or is computed too late`);
  const expected = expectedSizes(topology);
  const embeddings = vertices.filter(({ layer }) => layer?.core.is('Embedding EmbeddingSequence'));
  const indices = new Set(embeddings.flatMap((vertex) => vertex.inputs));
  for (const [i, name] of inputs.entries()) {
    const sizes = fitting(ofInputs?.get(i), expected.get(name), () => passedSizes(topology, name));
    // A float16 cannot tell indices apart beyond 2048.
    const dtype = isHalf(network.dtype) && indices.has(name) ? 'float32' : network.dtype;
    network.inputs.set(
      name,
      sd.placeholder(name, { dtype, shape: sizes ? [null, ...sizes] : null }),
    );
  }
  [...network.inputs].forEach(([name, x], i) => {
    const scaling = ofInputs?.get(i);
    setNamePrefix(sd, `${name}/`);
    const add = () => network.named(`${name}/normalized`, normalized(x, scaling!));
    values.set(name, scaling ? naming('the normaliser', add) : x);
  });

  const positions = new Map(outputs.map((name, i) => [name, i]));
  const results = new Map<string, SDVariable>();
  vertices.forEach((vertex, i) => {
    const { name, isFrozen = false } = vertex;
    const site = { network, name, prefix: `${name}_`, isFrozen };
    const previous = vertices[i - 1];
    const before = previous?.name === vertex.inputs[0] ? previous?.layer : undefined;
    const scaling = ofOutputs?.get(positions.get(name) ?? -1);
    setNamePrefix(sd, `${name}/`);
    naming(contextOf(vertex), () => {
      const y = scope(() => addVertex(vertex.inputs.map(valueOf), vertex, site, before));
      reserved.delete(name);
      values.set(name, network.named(scaling ? `${name}/normalized` : name, y));
      if (scaling) results.set(name, network.named(name, reverted(valueOf(name), scaling)));
    });
  });
  setNamePrefix(sd, '');
  if (network.remaining > 0) {
    fail('format', `coefficients.bin has ${network.remaining} more parameters than the layers`);
  }
  const declared = outputs.map((name) => results.get(name) ?? valueOf(name));
  const count = nativeOf(sd).nodeCount();
  writeVariables(sd, declared);
  checked(nativeOf(sd).declare(count));
}
