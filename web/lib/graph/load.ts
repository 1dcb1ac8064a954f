// Rebuilds a saved graph through the calls that built it, so that each is checked again.
import { NDArray } from '../array/ndarray.js';
import { checkDType, codeOf } from '../core/dtype.js';
import { describe, fail, NdError, reasonOf } from '../core/error.js';
import { halvesOf, Tag, textWords, writeFrame } from '../core/frame.js';
import {
  checked,
  type EdgePair,
  type Handle,
  native,
  type NativeGraph,
  type Parameter,
  type Signature,
  type StatedValue,
} from '../core/native.js';
import { isList, type Options, toWord64 } from '../core/options.js';
import { checksumOf } from '../files/checksum.js';
import { inspect } from '../files/inspect.js';
import type { ByteStream } from '../files/loading.js';
import {
  corrupted,
  openSafetensors,
  readTensors,
  type StoredTensor,
} from '../files/safetensors.js';
import { integerWords } from '../ops/encoder.js';
import { typeWords } from '../ops/infer.js';
import { opNamed } from '../ops/schema.js';
import { trainingOf } from '../train/state.js';
import { writeEdges } from './control-flow.js';
import { type DTypeOfArgument, migrate } from './migrations.js';
import type { SameDiff } from './samediff.js';
import {
  KEYS,
  type SavedArgument,
  type SavedGraph,
  type SavedNode,
  type SavedOp,
  type SavedStructure,
  VERSION,
} from './saved-format.js';
import { nativeOf, setSignature } from './state.js';

/** Each can be taken once, since whoever takes it may write to it. */
type TakeTensor = (name: string) => Handle;

/** The file that nodes come from. */
interface Source {
  readonly take: TakeTensor;
  readonly version: number;
  /** Whether that node's inference must succeed. Otherwise it fails the runs that reach it. */
  readonly isStrict?: (node: number) => boolean;
}

/** The module trusts the lengths in its frame, and Embind the types of its arguments. */
function checkPairs(pairs: unknown): EdgePair[] {
  const isIndex = (n: unknown) => typeof n === 'number' && n === n >>> 0;
  const isPair = (pair: unknown) => isList(pair) && pair.length === 2 && pair.every(isIndex);
  if (isList(pairs) && pairs.every(isPair)) return pairs as EdgePair[];
  corrupted(`expected pairs of indices, got ${describe(pairs)}`);
}

const checkName = (name: unknown): string =>
  typeof name === 'string' ? name : corrupted(`expected a name, got ${describe(name)}`);

function checkSignature({ inputs, outputs }: Signature): Signature {
  const checkSize = (size: unknown) =>
    size === null || typeof size === 'number' ? size : checkName(size);
  const checkValue = ({ name, type, shape, labels }: StatedValue) => ({
    name: checkName(name),
    type: checkName(type),
    shape: shape === null ? null : shape.map(checkSize),
    ...(labels && { labels: labels.map((x) => (typeof x === 'number' ? x : checkName(x))) }),
  });
  return { inputs: inputs.map(checkValue), outputs: outputs.map(checkValue) };
}

export function argumentWords(
  { name, type }: Parameter,
  argument: SavedArgument | undefined,
): number[] {
  if (!argument) return [Tag.absent];
  if ('edges' in argument) {
    const edges = checkPairs(argument.edges);
    if (type !== 'arrays' && edges.length !== 1) corrupted(`${name} has ${edges.length} inputs`);
    return edges.length > 0 ? [Tag.edges, edges.length, ...edges.flat()] : [Tag.arrays, 0];
  }
  if ('number' in argument) return [Tag.number, Number(argument.number)];
  if ('integer' in argument) return integerWords(BigInt(argument.integer), name);
  if ('bool' in argument) return [Tag.bool, Number(argument.bool)];
  if ('dtype' in argument) return [Tag.dtype, codeOf(checkDType(argument.dtype))];
  if ('text' in argument) return textWords(argument.text);
  if ('numbers' in argument) {
    return [Tag.numbers, argument.numbers.length, ...argument.numbers.map(Number)];
  }
  if ('integers' in argument) {
    const halves = argument.integers.flatMap((text) => halvesOf(toWord64(BigInt(text), name)));
    return [Tag.integers, argument.integers.length, ...halves];
  }
  return [Tag.seeds, 0, 1, 0, 1]; // a stream of its own, put in its place once the node exists
}

function addOp(graph: NativeGraph, saved: SavedOp, version: number): void {
  const dtypeOf: DTypeOfArgument = (argument) => {
    if (argument && 'bool' in argument) return 'bool';
    const [edge] = argument && 'edges' in argument ? checkPairs(argument.edges) : [];
    return edge ? checked(graph.valueAt(...edge)).dtype : null;
  };
  checkName(saved.op);
  const node = migrate(saved, version, dtypeOf);
  const { index, parameters } = opNamed(node.op);
  const unknown = Object.keys(node.arguments).find(
    (key) => !parameters.some((p) => p.name === key),
  );
  if (unknown !== undefined) {
    fail('unsupported', `node '${node.name}' needs a newer nd4wasm: ${node.op} has no ${unknown}`);
  }
  writeFrame(parameters.flatMap((p) => argumentWords(p, node.arguments[p.name])));
  const added = checked(graph.addOp(node.name, index));
  for (const argument of Object.values(node.arguments)) {
    const isFast = 'fastStream' in argument;
    if (!isFast && !('tensorflowStream' in argument)) continue;
    const words = isFast ? argument.fastStream : argument.tensorflowStream;
    const word = (i: number) => toWord64(BigInt(words[i]!), 'a stream');
    checked(graph.setStream(added, isFast, word(0), word(1), word(2)));
  }
}

function addNode(graph: NativeGraph, node: SavedNode, { take, version }: Source): unknown {
  const { name, kind } = node;
  checkName(name);
  switch (kind) {
    case 'placeholder':
      writeFrame(typeWords(node.dtype, node.shape));
      return graph.addPlaceholder(name);
    case 'parameter':
      writeFrame(node.dtype ? typeWords(node.dtype, node.shape) : [Tag.absent]);
      return graph.addParameter(name);
    case 'constant':
    case 'variable': {
      const added = checked(graph.adoptValue(name, take(node.tensor), kind === 'variable'));
      return node.weight && graph.markWeight(added);
    }
    case 'op':
      return addOp(graph, node, version);
    case 'unsupported':
      writeEdges(checkPairs(node.inputs));
      return graph.addUnsupported(name, checkName(node.op));
    case 'forward':
    case 'merge':
      writeEdges(checkPairs(node.inputs), checkPairs(node.after));
      return graph.addJoint(name, kind === 'merge');
    case 'if':
      writeEdges(checkPairs(node.inputs));
      return graph.addIf(name, ...checkPairs([node.regions])[0]!);
    case 'while':
      writeEdges(checkPairs(node.inputs));
      return graph.addWhile(name, ...checkPairs([node.regions])[0]!, Number(node.maxIterations));
    case 'gradient':
      writeEdges(checkPairs(node.inputs));
      return graph.addGradient(name, checkPairs([node.regions])[0]![0]);
    default:
      fail('unsupported', `node '${name as string}' needs a newer nd4wasm`);
  }
}

/** It yields after each node. */
export function* addStructure(
  graph: NativeGraph,
  saved: SavedStructure,
  source: Source,
): Generator<void> {
  const { nodes, regions, declared } = saved;
  // Regions are numbered from 1, in the order in which they begin.
  let [current, begun] = [0, 0];
  for (let next = 0; next <= nodes.length;) {
    const [open, coming] = [regions[current - 1], regions[begun]];
    if (coming?.first === next && coming.parent === current) {
      current = begun = checked(graph.beginRegion());
    } else if (open?.end === next) {
      writeEdges(checkPairs(open.results));
      checked(graph.endRegion());
      current = open.parent;
    } else if (next++ < nodes.length) {
      graph.setLenient(!source.isStrict?.(next - 1));
      checked(addNode(graph, nodes[next - 1]!, source));
      yield;
    }
  }
  if (current !== 0 || begun !== regions.length) corrupted('its regions do not nest');
  graph.setLenient(false);
  writeEdges(checkPairs(declared?.outputs ?? []));
  checked(graph.declare(declared?.nodeCount ?? 0));
}

function versionOf(metadata: Options): number {
  const { [KEYS.version]: version, [KEYS.graph]: text } = metadata;
  if (version === undefined && text === undefined) {
    fail('format', 'this safetensors file has no nd4wasm graph: sd.save() did not write it');
  }
  if (Number(version) > VERSION) {
    const versions = `version ${Number(version)}, and this nd4wasm reads up to ${VERSION}`;
    fail('unsupported', `the file is from a newer release: its format is ${versions}`);
  }
  const isVersion = typeof version === 'string' && /^[1-9]\d*$/.test(version);
  return isVersion && typeof text === 'string' ? +version : corrupted('its metadata is invalid');
}

function descriptionIn(metadata: Options): SavedGraph {
  const text = metadata[KEYS.graph] as string;
  if (metadata[KEYS.checksum] !== String(checksumOf(new TextEncoder().encode(text)))) {
    corrupted("the graph's description fails its checksum");
  }
  return JSON.parse(text) as SavedGraph;
}

/** The checksum of each tensor that the description lists. */
function checksumsFor(saved: SavedGraph, stored: StoredTensor[]): Map<string, number> {
  const byName = new Map(stored.map((tensor) => [tensor.name, tensor]));
  const entries = saved.tensors.map(({ name, dtype, shape, crc32 }) => {
    const tensor = byName.get(name);
    if (tensor?.dtype === dtype && String(tensor.shape) === String(shape)) {
      return [name, crc32] as const;
    }
    corrupted(`tensor '${name}' ${tensor ? 'fails its checksum' : 'is missing'}`);
  });
  return new Map(entries);
}

/** A description that passes its checksum may still be of any shape. */
function interpreting<T>(interpret: () => T): T {
  try {
    return interpret();
  } catch (error) {
    if (error instanceof NdError || error instanceof WebAssembly.RuntimeError) throw error;
    corrupted(`its description is not of a graph (${reasonOf(error)})`);
  }
}

function* fill(sd: SameDiff, saved: SavedGraph, source: Source): Generator<void> {
  yield* addStructure(nativeOf(sd), saved, source);
  setSignature(sd, saved.signature && checkSignature(saved.signature));
  trainingOf(sd).restore(saved.training, (name) => NDArray.share(source.take(name)));
}

export async function loadGraph(stream: ByteStream, create: () => SameDiff): Promise<SameDiff> {
  const { metadata, tensors } = await openSafetensors(stream, (file) =>
    inspect(file, (handle) => native().refuseKnownKinds(handle)),
  );
  const version = interpreting(() => versionOf(metadata));
  const stored = tensors();
  const saved = interpreting(() => descriptionIn(metadata));
  const sums = interpreting(() => checksumsFor(saved, stored));
  const arrays = await readTensors(stream, stored, (name) => sums.has(name), sums);
  const take: TakeTensor = (name) => {
    const handle = arrays.get(name) ?? corrupted(`tensor '${name}' is missing, or is used twice`);
    arrays.delete(name);
    return handle;
  };
  const sd = create();
  try {
    const steps = fill(sd, saved, { take, version });
    while (!interpreting(() => steps.next()).done) await stream.loading.pacer.pause();
    return sd;
  } catch (error) {
    sd.dispose();
    throw error;
  }
}
