import { NDArray } from '../array/ndarray.js';
import { scope } from '../array/ownership.js';
import { fail } from '../core/error.js';
import { checked, type NativeArgument, NODE_KINDS, type NodeDescription } from '../core/native.js';
import { Pacer } from '../core/pacer.js';
import { checksumOf, pacedChecksum } from '../files/checksum.js';
import { METADATA_KEY, replaceMetadata, writeSafetensors } from '../files/safetensors.js';
import { opNamed } from '../ops/schema.js';
import { trainingOf } from '../train/state.js';
import { describeNodes } from './nodes.js';
import type { SameDiff } from './samediff.js';
import {
  KEYS,
  numberText,
  type SavedArgument,
  type SavedGraph,
  type SavedNode,
  type SavedStructure,
  VERSION,
} from './saved-format.js';
import { nativeOf, signatureOf } from './state.js';
import { WeightCopies } from './weight-copies.js';

function savedArgument(argument: NativeArgument): SavedArgument {
  if ('number' in argument) return { number: numberText(argument.number) };
  return 'numbers' in argument ? { numbers: argument.numbers.map(numberText) } : argument;
}

function savedNode(node: NodeDescription, storeValue: () => string): SavedNode {
  const { name, op, outputs, arguments: args, blocks, maxIterations } = node;
  const kind = NODE_KINDS[node.kind]!;
  const [inputs = [], after = []] = args.map((list) => ('edges' in list ? list.edges : []));
  switch (kind) {
    case 'placeholder':
    case 'parameter':
      return { name, kind, ...outputs[0]! };
    case 'constant':
    case 'variable':
      return { name, kind, tensor: storeValue(), ...(node.isWeight && { weight: true }) };
    case 'forward':
    case 'merge':
      return { name, kind, inputs, after };
    case 'unsupported':
      return { name, kind, op, inputs };
    case 'if':
    case 'while':
    case 'gradient':
      return { name, kind, inputs, regions: blocks, maxIterations };
    case 'op': {
      const entries = opNamed(op).parameters.flatMap((parameter, i) =>
        Object.keys(args[i]!).length > 0
          ? [[parameter.name, savedArgument(args[i]!)] as const]
          : [],
      );
      return { name, kind, op, arguments: Object.fromEntries(entries) };
    }
  }
}

/** `store` is given each constant's and variable's very array, in the scope, and names it. */
export function structureOf(
  sd: SameDiff,
  store: (name: string, x: NDArray) => string,
  described = describeNodes(nativeOf(sd)),
): SavedStructure {
  const graph = nativeOf(sd);
  const nodes = described.map((node, i) =>
    savedNode(node, () => store(node.name, NDArray.adopt(graph.shareValue(i)))),
  );
  const regions = checked(graph.describeRegions()).slice(1);
  return { nodes, regions, declared: checked(graph.describeDeclared()) };
}

export function checkRegionsClosed(sd: SameDiff): void {
  const regions = checked(nativeOf(sd).describeRegions()).slice(1);
  if (regions.some(({ end }) => end === null)) fail('argument', 'a branch or loop is being built');
}

function snapshot(sd: SameDiff, keepsTraining: boolean) {
  checkRegionsClosed(sd);
  const tensors = new Map<string, NDArray>();
  const store = (wanted: string, x: NDArray): string => {
    let name = wanted;
    while (name === METADATA_KEY || tensors.has(name)) name += '_';
    tensors.set(name, x);
    return name;
  };
  const structure = structureOf(sd, store);
  const callback = structure.nodes.find((node) => 'op' in node && node.op === 'attach_gradient');
  if (callback) {
    fail(
      'unsupported',
      `node '${callback.name}' holds a JavaScript callback, which cannot be saved`,
    );
  }
  const state = trainingOf(sd);
  const training = (keepsTraining ? state : state.untrained()).saved(store);
  return { ...structure, signature: signatureOf(sd), training, tensors };
}

/** Stands for a checksum that is not known yet, and takes as much room as any. */
const LONGEST_CHECKSUM = 2 ** 32 - 1;

/** Writes what may change. The file still lacks the constants and the checksums. */
function startFile(sd: SameDiff, keepsTraining: boolean, copies: WeightCopies) {
  const { tensors, ...structure } = snapshot(sd, keepsTraining);
  const constants = new Set(structure.nodes.map((node) => node.kind === 'constant' && node.tensor));
  const listed: SavedGraph['tensors'][number][] = Array.from(
    tensors,
    ([name, { dtype, shape }]) => {
      return { name, dtype, shape, crc32: LONGEST_CHECKSUM };
    },
  );
  const head = JSON.stringify(structure satisfies Omit<SavedGraph, 'tensors'>).slice(0, -1);
  const describe = (all: typeof listed) => `${head},"tensors":${JSON.stringify(all)}}`;
  const places = new Map<string, Uint8Array>();
  const byName = new Map(listed.map((tensor) => [tensor.name, tensor]));
  const file = writeSafetensors(
    byName,
    metadataOf(describe(listed), LONGEST_CHECKSUM),
    ({ name }, target) => {
      places.set(name, target);
      copies.add(tensors.get(name)!, target, constants.has(name));
    },
  );
  return { file, listed, places, describe };
}

/** The weights are copied once, from the heap into the file, and are summed there. */
export async function saveGraph(
  sd: SameDiff,
  keepsTraining: boolean,
): Promise<Uint8Array<ArrayBuffer>> {
  const [copies, pacer] = [new WeightCopies(), new Pacer()];
  try {
    const { file, listed, places, describe } = scope(() => startFile(sd, keepsTraining, copies));
    await pacer.pause();
    await copies.finish(pacer);
    const summed: typeof listed = [];
    for (const tensor of listed) {
      summed.push({ ...tensor, crc32: await pacedChecksum(places.get(tensor.name)!, pacer) });
    }
    const description = describe(summed);
    replaceMetadata(
      file,
      metadataOf(description, checksumOf(new TextEncoder().encode(description))),
    );
    return file;
  } finally {
    copies.dispose();
  }
}

const metadataOf = (description: string, checksum: number) => ({
  [KEYS.version]: String(VERSION),
  [KEYS.checksum]: String(checksum),
  [KEYS.graph]: description,
});
