// Lets gradients through the layers that round their activations, as if they did not round: the
// straight-through estimator. The results stay as they were.
import { array } from '../array/create.js';
import { bitsOf } from '../core/dtype.js';
import type { EdgePair } from '../core/native.js';
import type { SavedOp } from '../graph/saved-format.js';
import { type Draft, inputsOf, opNode } from './draft.js';
import { BASE, wrap } from './wrappers.js';

export const DYNAMIC_PRODUCT = 'onnx.com.microsoft.DynamicQuantizeMatMul';
const DYNAMIC_QUANTIZER = 'onnx.DynamicQuantizeLinear';

export function edgeAt(node: SavedOp, parameter: string): EdgePair | undefined {
  const argument = node.arguments[parameter];
  return argument && 'edges' in argument ? argument.edges[0] : undefined;
}

/** The node behind an edge, if it runs one of those ops. */
function opBehind(draft: Draft, edge: EdgePair | undefined, ...ops: string[]) {
  const saved = edge && draft.nodes[draft.sourceOf(edge)[0]]!.saved;
  return saved?.kind === 'op' && ops.includes(saved.op) ? saved : undefined;
}

/** The node as one DynamicQuantizeMatMul, if it ends the steps in which exporters spell that. */
function asDynamicProduct(draft: Draft, node: SavedOp) {
  const bothWays = (product: SavedOp | undefined) => {
    const factors = product ? [edgeAt(product, 'a'), edgeAt(product, 'b')] : [];
    return [factors, [...factors].reverse()];
  };
  const fused = (product: SavedOp | undefined, step?: EdgePair, scale?: EdgePair) => {
    const inputs = product ? [edgeAt(product, 'a'), step, edgeAt(product, 'a_zero_point')] : [];
    const quantizer = opBehind(draft, inputs[0], DYNAMIC_QUANTIZER);
    const isOwn = (edge: EdgePair | undefined, output: number) =>
      opBehind(draft, edge, DYNAMIC_QUANTIZER) === quantizer && draft.sourceOf(edge!)[1] === output;
    const shape = scale && draft.typeOf(scale).shape;
    if (!quantizer || !inputs.every(isOwn) || !shape || shape.length > 1) return [];
    const { b, b_zero_point, bias } = product!.arguments;
    const given = { a: edgeAt(quantizer, 'x'), b, b_scale: scale, b_zero_point, bias };
    return [opNode(node.name, DYNAMIC_PRODUCT, given)];
  };
  if (node.op === 'onnx.com.microsoft.MatMulIntegerToFloat') {
    return fused(node, edgeAt(node, 'a_scale'), edgeAt(node, 'b_scale'))[0];
  }
  return bothWays(node.op === 'multiply' ? node : undefined).flatMap(([sums, scales]) => {
    const cast = opBehind(draft, sums, 'onnx.Cast');
    const product = cast && opBehind(draft, edgeAt(cast, 'input'), 'onnx.MatMulInteger');
    return bothWays(opBehind(draft, scales, 'multiply')).flatMap((pair) => fused(product, ...pair));
  })[0];
}

/** That op has the gradient of the plain product, and holds its weights as they are. */
export function fuseDynamicProducts(draft: Draft): void {
  const spare = draft.nodes.flatMap(({ saved, outputs }, id) => {
    const suits = saved.kind === 'op' && outputs[0]?.dtype === 'float32';
    const fused = suits && asDynamicProduct(draft, saved);
    if (!fused) return [];
    const read = draft.readBy(id);
    draft.set(id, fused);
    return read;
  });
  draft.prune(spare);
}

/** x as a dynamic product rounds it. */
export function addRounded(draft: Draft, x: EdgePair, { name }: SavedOp, region: number): EdgePair {
  const [id] = draft.add(opNode(`${name}/levels`, DYNAMIC_QUANTIZER, { x }), region);
  const given: Record<string, EdgePair> = { x: [id, 0], x_scale: [id, 1], zero_point: [id, 2] };
  return draft.add(opNode(`${name}/input`, 'onnx.DequantizeLinear', given), region);
}

/** Wraps each dequantiser of a quantiser's levels that a variable bears on. */
export function passThroughQuantizers(draft: Draft): void {
  const varying = new Set<number>();
  for (const id of draft.ordered(draft.nodes.flatMap((_, each) => each))) {
    const node = draft.nodes[id]!;
    const { kind, name } = node.saved;
    const varies = draft.readBy(id).some((source) => varying.has(source));
    if (varies || kind === 'variable' || kind === 'parameter') varying.add(id);
    const dequantizer = opBehind(draft, [id, 0], 'onnx.DequantizeLinear', 'dequantize');
    if (!varies || dequantizer !== node.saved || name.endsWith(BASE)) continue;
    const [levels, scale] = inputsOf(node) as [EdgePair, EdgePair];
    const quantizer = opBehind(draft, levels, 'onnx.QuantizeLinear', 'quantize', DYNAMIC_QUANTIZER);
    if (!quantizer) continue;

    wrap(draft, id, (base, add) => {
      const stopped = (part: string, x: EdgePair) => add(part, 'stop_gradient', { x });
      // A quantiser often stands for a ReLU too, so nothing may pass where it saturates.
      const bound = (op: 'minimum' | 'maximum') => {
        const dtype = draft.typeOf(levels).dtype!;
        const count = 2 ** bitsOf(dtype);
        const level = (op === 'maximum' ? count - 1 : 0) - (dtype[0] === 'u' ? 0 : count / 2);
        let end = draft.addValue(`${name}/lora/${op}`, array(level, { dtype }));
        const isUniform = draft.typeOf(scale).shape?.every((size) => size === 1);
        if (!isUniform) end = add('ends', op, { a: levels, b: end });
        const [first] = Object.keys(dequantizer.arguments);
        const value = add('end', dequantizer.op, { ...dequantizer.arguments, [first!]: end });
        return isUniform ? value : stopped('bound', value);
      };
      let x = edgeAt(quantizer, 'x')!;
      if (quantizer.op !== DYNAMIC_QUANTIZER) {
        const dtype = node.outputs[0]!.dtype!;
        if (draft.typeOf(x).dtype !== dtype) x = add('cast', 'astype', { x, dtype: { dtype } });
        x = add('clipped', 'clip', { x, min: bound('minimum'), max: bound('maximum') });
      }
      return [stopped('rounded', base), add('zero', 'subtract', { a: x, b: stopped('fixed', x) })];
    });
  }
}
