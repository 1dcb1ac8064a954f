// Exports a graph: its inputs and outputs, and the file.
import type { EdgePair, NativeValue, StatedValue } from '../core/native.js';
import type { SameDiff } from '../graph/samediff.js';
import { fail, refuse } from './host.js';
import { isFixed, Open, parameter, type Shape, unsupported } from './onnx/values.js';
import { type Named, writeModel } from './onnx/write.js';
import { edgeKey, neededValues, Walk } from './walk.js';

/** An input or output as the caller gave it. */
export interface Port {
  readonly name: string;
  readonly value: NativeValue;
  readonly shape: unknown;
}

type Sizes = StatedValue['shape'];

const edgeOf = ({ value }: Port): EdgePair => [value.node, value.output];

function checkedSizes({ name, shape }: Port): Sizes {
  const isSize = (n: unknown) =>
    n === null || typeof n === 'string' || (Number.isSafeInteger(n) && (n as number) >= 0);
  if (shape === undefined || shape === null) return null;
  if (Array.isArray(shape) && Array.from(shape).every(isSize)) return shape as Sizes;
  refuse(`a list of sizes, names and nulls for the shape of '${name}'`, shape);
}

/** The first of these that says something of an axis counts. An open size keeps its name. */
function shapeFrom(port: Port, known: Shape | null, stated?: readonly StatedValue[]): Shape | null {
  const given = checkedSizes(port);
  const own = port.value.shape;
  const rank = (known ?? own)?.length;
  const differs = (n: unknown, axis: number) =>
    isFixed(n) && [own?.[axis], known?.[axis]].some((size) => isFixed(size) && size !== n);
  if (given && ((rank ?? given.length) !== given.length || given.some(differs))) {
    const sizes = (known ?? own)!.map((n) => (isFixed(n) ? n : '?'));
    fail('shape', `'${port.name}' has the shape [${sizes.join(', ')}], not [${given.join(', ')}]`);
  }
  const names = stated?.find(({ name }) => name === port.value.name)?.shape;
  const axes = known ?? given ?? own ?? names;
  if (!axes) return null;
  return axes.map((_, axis) => {
    const fixed = [known?.[axis], given?.[axis]].find(isFixed) ?? (known ? null : own?.[axis]);
    const wanted = [given?.[axis], names?.length === axes.length && names[axis]];
    const name = wanted.find((n) => typeof n === 'string');
    return fixed ?? (name ? new Open(name) : (known?.[axis] ?? new Open()));
  });
}

function checkDistinct(ports: readonly Port[], keyOf: (port: Port) => unknown, role: string): void {
  const keys = ports.map(keyOf);
  const again = ports.find((_, i) => keys.indexOf(keys[i]) < i);
  if (again) fail('argument', `'${again.name}' is among the ${role} twice`);
}

/** With `dropsUnused`, a placeholder that the outputs do not need is no input of the model. */
export function exportModel(
  sd: SameDiff,
  feeds: readonly Port[],
  fetches: readonly Port[],
  dropsUnused: boolean,
): Uint8Array<ArrayBuffer> {
  if (fetches.length === 0) fail('argument', 'expected at least one output');
  checkDistinct(feeds, (port) => edgeKey(edgeOf(port)), 'inputs');
  checkDistinct(fetches, ({ name }) => name, 'outputs');
  const { signature } = sd;
  const needs = neededValues(sd, feeds.map(edgeOf), fetches.map(edgeOf));
  const walk = new Walk(sd, needs);
  const isStated = ({ value }: Port) => signature?.inputs.some(({ name }) => name === value.name);
  const inputs = feeds.map((port): Named => {
    const { name, value } = port;
    const dtype = value.dtype ?? unsupported(`the dtype of '${name}' is not known`);
    const input = parameter({ dtype, shape: shapeFrom(port, null, signature?.inputs) });
    walk.feed(edgeOf(port), input);
    return { name, value: input };
  });
  walk.translateRegion(0);
  const outputs = fetches.map((port): Named => {
    const value = walk.valueAt(edgeOf(port));
    const namesake = inputs.find(({ name }) => name === port.name);
    // ONNX lets a name stand for one value only.
    const name =
      namesake && namesake.value.origin !== value.origin ? `${port.name}_out` : port.name;
    return { name, value: { ...value, shape: shapeFrom(port, value.shape, signature?.outputs) } };
  });
  const kept = inputs.filter(
    (_, i) => !dropsUnused || isStated(feeds[i]!) || walk.hasRead(edgeOf(feeds[i]!)),
  );
  for (const [role, ports] of Object.entries({ inputs: kept, outputs })) {
    const name = ports.find(({ value }) => !value.shape)?.name;
    if (name === undefined) continue;
    const example = `{ ${role}: [{ name: '${name}', shape: ['batch', 4] }] }`;
    fail('shape', `ONNX needs the number of axes of '${name}': give it as in ${example}`);
  }
  return writeModel(kept, outputs);
}
