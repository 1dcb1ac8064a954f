// Low-rank adapters: a frozen layer's weights W count as W + A·B × alpha / rank.
import { array } from '../array/create.js';
import { type DType, isFloat } from '../core/dtype.js';
import { fail } from '../core/error.js';
import type { EdgePair } from '../core/native.js';
import { checkNumber, checkOptions } from '../core/options.js';
import { heUniform } from '../generated/initializers.js';
import { eye, zeros } from '../generated/root.js';
import type { Generator } from '../generator.js';
import type { SameDiff } from '../graph/samediff.js';
import type { SavedOp } from '../graph/saved-format.js';
import { trainingOf } from '../train/state.js';
import { type Draft, editGraph, inputsOf, opNode } from './draft.js';
import {
  addRounded,
  DYNAMIC_PRODUCT,
  edgeAt,
  fuseDynamicProducts,
  passThroughQuantizers,
} from './quantizers.js';
import { choose, readersOf, type Use, usesIn, type WeightChoice } from './weights.js';
import { type AddPart, partsOf, wrap, wrappersIn } from './wrappers.js';

export interface LoraOptions {
  /** The size that each update passes through. Default: 8. */
  rank?: number;
  /** Updates are multiplied by alpha / rank. Default: the rank. */
  alpha?: number;
  /** Default: the matrices of all dense layers that are frozen, or of all if none is. */
  targets?: WeightChoice;
  /** Draws the first factors. */
  rng?: Generator;
}

/** These take x first and its weights second, and give their product plus any bias. */
const DENSE =
  /^(matmul|dot|linear|nd4j\.(matmul|xw_plus_b)|tf\.\w*MatMul\w*|onnx\.(Gemm|.*FusedMatMul))$/;
/** Likewise, with weights that are no array of floats. */
const PACKED = /\.(MatMulNBits|MatMulBnb4|DynamicQuantizeMatMul)$/;
/** Other layers whose weights are worth adapting. */
const LAYERS = /conv(\d|_|$|Trans)|einsum|tensordot|gemm|relu_layer|\.Attention|lstm|gru|rnn/i;
const TRANSPOSES_WEIGHTS = ['transB', 'transpose_b', 'adj_y'];

/** A literal argument as text, with commas between any items. */
const textOf = (node: SavedOp, name: string) =>
  String(Object.values(node.arguments[name] ?? {})[0]);

/** What the settings of a dense layer must be, for it only to multiply x by its weights. */
const PLAIN: [name: RegExp, value: RegExp][] = [
  [/^(transA|transBatch.|transpose_a|adj_x|iArgs)$/, /^(false|[0,]*)$/],
  [/^(alpha|tArgs)$/, /^(1(,0)?)?$/],
];

const isPlain = (node: SavedOp): boolean =>
  Object.keys(node.arguments).every((name) =>
    PLAIN.every(([key, value]) => !key.test(name) || value.test(textOf(node, name))),
  );

const isTransposed = (node: SavedOp): boolean =>
  !PACKED.test(node.op) && TRANSPOSES_WEIGHTS.some((name) => /true|1/.test(textOf(node, name)));

/** A use of a weight that can be adapted, as a matrix of that many rows and columns. */
interface Site extends Use {
  readonly sizes: [number, number];
  /** Whether x passes through the factors. Otherwise their product is added to the weights. */
  readonly isFactored: boolean;
}

function siteAt(draft: Draft, use: Use): Site[] {
  const node = draft.nodes[use.reader]!;
  const { saved } = node;
  const [x, weights] = [inputsOf(node)[0]!, inputsOf(node)[use.place]!];
  const { dtype, shape } = draft.typeOf(weights);
  const result = node.outputs[0];
  if (saved.kind !== 'op' || !shape || shape.includes(null) || !result?.dtype) return [];
  const sizes = shape as [number, number];
  if (PACKED.test(saved.op)) {
    const given = [+textOf(saved, 'K'), +textOf(saved, 'N')] as [number, number];
    if (/false|0/.test(textOf(saved, 'transB'))) given.reverse();
    const isDynamic = saved.op === DYNAMIC_PRODUCT;
    if (use.place !== 1 || (isDynamic && sizes.length !== 2)) return [];
    return [{ ...use, sizes: isDynamic ? sizes : given, isFactored: true }];
  }
  const isDense = DENSE.test(saved.op);
  const isLayer = isDense ? use.place < 2 : LAYERS.test(saved.op);
  if (!isLayer || sizes.length < 2 || sizes.includes(0) || !isFloat(dtype!)) return [];
  if (use.place === 1 && sizes.length === 2 && isDense && isPlain(saved) && draft.typeOf(x).dtype) {
    return [
      { ...use, sizes: isTransposed(saved) ? [sizes[1], sizes[0]] : sizes, isFactored: true },
    ];
  }
  // A filter's outputs are at the end that is not its window.
  const size = sizes.reduce((a, b) => a * b);
  const rows = sizes[0] > sizes.at(-1)! ? sizes[0] : size / sizes.at(-1)!;
  const isBias = !isDense && Math.min(rows, size / rows) <= 2;
  return isBias ? [] : [{ ...use, sizes: [rows, size / rows], isFactored: false }];
}

function candidatesIn(draft: Draft) {
  return [...usesIn(draft)].flatMap(([id, uses]) => {
    const { saved } = draft.nodes[id]!;
    const sites = /\.lora_[ab]_*$/.test(saved.name)
      ? []
      : uses.flatMap((use) => siteAt(draft, use));
    const name = saved.name.replace(/\/(levels|float16|packed|default)_*$/, '');
    const { dtype, shape } = draft.typeOf([draft.idOf(name) ?? id, 0]);
    const isAdapted = uses.some(({ reader, path }) =>
      [reader, ...path].some((each) => draft.nodes[each]!.saved.name.includes('/lora/')),
    );
    const readers = readersOf(draft, uses);
    return sites.length > 0 || (isAdapted && shape!.length > 1 && !name.includes('.lora_'))
      ? [{ id, name, dtype, shape, readers, sites, isAdapted }]
      : [];
  });
}

function defaultTargets(draft: Draft) {
  const dense = candidatesIn(draft).flatMap((weight) => {
    const sites = weight.sites.filter(({ op }) => DENSE.test(op) || PACKED.test(op));
    return sites.length > 0 ? [{ ...weight, sites }] : [];
  });
  const frozen = dense.filter(({ id }) => draft.nodes[id]!.saved.kind === 'constant');
  if (dense.length === 0) fail('argument', 'the graph has no dense layer: name the targets');
  return frozen.length > 0 ? frozen : dense;
}

const workingDType = (dtype: DType | null) => (dtype === 'float64' ? dtype : 'float32');

const converted = (add: AddPart, x: EdgePair, from: DType | null, dtype: DType): EdgePair =>
  from === dtype ? x : add('cast', 'astype', { x, dtype: { dtype } });

/** Gives the reader a node of its own for its weights, and gives that node's id. */
function ownWeights(draft: Draft, { reader, place }: Site): number {
  const node = draft.nodes[reader]!;
  const edge = inputsOf(node)[place]!;
  const name = `${node.saved.name}/weights${place}`;
  const type = [draft.typeOf(edge)];
  const own = draft.add({ name, kind: 'forward', inputs: [edge], after: [] }, node.region, type);
  let next = 0;
  draft.rewire(reader, (each) => (next++ === place ? own : each));
  return own[0];
}

function adapt(draft: Draft, site: Site, factor: number, factors: (dtype: DType) => EdgePair[]) {
  const id = site.isFactored ? site.reader : ownWeights(draft, site);
  const node = draft.nodes[id]!;
  const { saved, region } = node;
  const { dtype, shape } = node.outputs[0]!;
  const working = workingDType(dtype);
  const [first, second] = factors(working);
  let x = inputsOf(node)[0]!;
  const given = draft.typeOf(x).dtype;
  // The merged layer will see x as the adapter does.
  if (site.op === DYNAMIC_PRODUCT) x = addRounded(draft, x, saved as SavedOp, region);
  wrap(draft, id, (base, add) => {
    const scale = draft.addValue(`${saved.name}/lora/scale`, array(factor, { dtype: working }));
    const down = site.isFactored
      ? add('down', 'matmul', { a: converted(add, x, given, working), b: first })
      : first;
    const scaled = add('scaled', 'multiply', { a: down, b: scale });
    let update = add('up', 'matmul', { a: scaled, b: second });
    if (!site.isFactored) {
      update = add('shaped', 'reshape', { x: update, shape: { integers: shape!.map(String) } });
    }
    return [base, converted(add, update, working, dtype!)];
  });
}

/** Gives the names of the new variables. */
export function addLora(sd: SameDiff, options: unknown): string[] {
  const given = checkOptions(options, ['rank', 'alpha', 'targets', 'rng']);
  const { rank: wanted = 8, alpha = wanted, targets } = given;
  const rank = checkNumber(wanted, 'rank', 'counting');
  const factor = checkNumber(alpha, 'alpha', 'positive') / rank;
  const rng = given.rng as Generator | undefined;
  const added: string[] = [];
  editGraph(sd, (draft) => {
    fuseDynamicProducts(draft);
    const chosen =
      targets === undefined ? defaultTargets(draft) : choose(candidatesIn(draft), targets);
    for (const { id, name, sites, isAdapted } of chosen) {
      if (isAdapted) fail('argument', `'${name}' has an adapter already: call mergeLora first`);
      const { saved } = draft.nodes[id]!;
      if (saved.kind === 'variable') draft.set(id, { ...saved, kind: 'constant', weight: true });
      // Layers that read a weight in the same way share its adapter, so they stay tied.
      const shared = new Map<string, EdgePair[]>();
      for (const site of sites) {
        const [rows, columns] = site.sizes;
        const flips = site.path.filter((each) =>
          /transpose|swap_axes/.test((draft.nodes[each]!.saved as SavedOp).op),
        ).length;
        const isFlipped = (flips + +isTransposed(draft.nodes[site.reader]!.saved as SavedOp)) % 2;
        adapt(draft, site, factor, (dtype) => {
          const key = String([rows, isFlipped, site.isFactored, dtype]);
          const start = () => [
            // Uniform within ±1 / √rows, as is usual for adapters.
            heUniform([rows, rank], { dtype, gain: 6 ** -0.5, rng }),
            zeros([rank, columns], dtype),
          ];
          const factors =
            shared.get(key) ??
            start().map((x, i) => {
              const edge = draft.addValue(`${name}.lora_${'ab'[i]}`, x, 'variable');
              added.push(draft.nodes[edge[0]]!.saved.name);
              return edge;
            });
          shared.set(key, factors);
          return factors;
        });
      }
    }
    passThroughQuantizers(draft);
  });
  trainingOf(sd).keepOnly(sd.variables, added);
  return added;
}

/** The weights of a packed product, as floats: what it makes of an identity matrix. */
function unpacked(draft: Draft, node: SavedOp, add: AddPart, first: EdgePair): EdgePair {
  const a = draft.addValue('identity', eye(draft.typeOf(first).shape![0]!, { dtype: 'float32' }));
  return add('unpacked', node.op, { ...node.arguments, a, bias: undefined });
}

/** Gives the names of the constants that now hold the adapted weights. */
export function mergeLora(sd: SameDiff): string[] {
  const merged = editGraph(sd, (draft) => {
    const spare: number[] = [];
    const constants = new Map<string, { edge: EdgePair; names: string[] }>();
    for (const [id, baseId] of wrappersIn(draft)) {
      const { saved, region, outputs } = draft.nodes[id]!;
      const base = draft.nodes[baseId]!;
      const part = (name: string) => draft.nodes[draft.idOf(`${saved.name}/lora/${name}`) ?? -1];
      const [down, scaled, up] = [part('down'), part('scaled'), part('up')];
      const add = partsOf(draft, id);
      spare.push(...draft.readBy(id));
      if (!up) {
        draft.set(id, { ...base.saved, name: saved.name });
        continue;
      }

      const node = base.saved as SavedOp;
      const isPacked = down !== undefined && PACKED.test(node.op);
      const weights = inputsOf(base)[down ? 1 : 0]!;
      const first = down ? inputsOf(down)[1]! : inputsOf(scaled!)[0]!;
      const dtype = draft.typeOf(isPacked ? [id, 0] : weights).dtype!;
      const sum = (): EdgePair => {
        if (!down) return [id, 0];
        const a = add('merging', 'multiply', { a: first, b: inputsOf(scaled!)[1] });
        let b = add('merging', 'matmul', { a, b: inputsOf(up)[1] });
        if (isTransposed(node)) b = add('merging', 'transpose', { x: b });
        const frozen = isPacked ? unpacked(draft, node, add, first) : weights;
        const total = converted(add, add('merging', 'add', { a: frozen, b }), null, dtype);
        spare.push(total[0]);
        return total;
      };
      const source = draft.sourceOf(weights);
      const key = String([source, first]);
      if (!constants.has(key)) {
        const { name } = draft.nodes[source[0]]!.saved;
        const edge = draft.addValue(`${name}/merged`, draft.evaluate(sum()));
        Object.assign(draft.nodes[edge[0]]!.saved, { weight: true });
        constants.set(key, { edge, names: isPacked ? [] : [name] });
      }
      const { edge } = constants.get(key)!;

      if (isPacked) {
        const x = node.op === DYNAMIC_PRODUCT ? inputsOf(down)[0] : inputsOf(base)[0];
        const bias = edgeAt(node, 'bias');
        const product = opNode(saved.name, 'matmul', { a: x, b: edge });
        const a = bias && draft.add({ ...product, name: `${saved.name}/product` }, region, outputs);
        draft.set(id, a ? opNode(saved.name, 'add', { a, b: bias }) : product);
      } else if (down) {
        let next = 0;
        draft.set(id, { ...base.saved, name: saved.name });
        draft.rewire(id, (each) => (next++ === 1 ? edge : each));
      } else {
        draft.nodes.forEach((_, reader) => {
          if (draft.readBy(reader).includes(id))
            draft.rewire(reader, (each) => (each[0] === id ? edge : each));
        });
        spare.push(id);
      }
    }
    draft.prune(spare);
    return Array.from(constants.values(), ({ edge: [id], names: [name] }) => {
      if (name && draft.idOf(name) === undefined) draft.rename(id, name);
      return draft.nodes[id]!.saved.name;
    });
  });
  trainingOf(sd).keepOnly(sd.variables, []);
  return merged;
}
