// Branches and loops as nodes. Their functions run once, to build the nodes inside.
import type { DType } from '../core/dtype.js';
import { fail, refuse } from '../core/error.js';
import { Tag, writeFrame } from '../core/frame.js';
import { checked, type EdgePair } from '../core/native.js';
import { checkFunction, checkNumber, checkOptions, checkString, isList } from '../core/options.js';
import { typeWords } from '../ops/infer.js';
import { outputsOf, toVariable } from './add-node.js';
import type { SameDiff } from './samediff.js';
import { SDVariable } from './sd-variable.js';
import { madeUpName, nativeOf } from './state.js';

export const DEFAULT_MAX_ITERATIONS = 1e6;

export function writeEdges(...lists: (readonly EdgePair[])[]): void {
  writeFrame(lists.flatMap((edges) => [edges.length, ...edges.flat()]));
}

export function writeVariables(sd: SameDiff, variables: readonly SDVariable[]): void {
  const values = variables.map((variable) => SDVariable.valueIn(sd, variable));
  writeEdges(values.map(({ node, output }) => [node, output]));
}

/** A function may give one value, or a list of them. A number takes the dtype expected of it. */
function variablesOf(sd: SameDiff, given: unknown, like: readonly SDVariable[] = []): SDVariable[] {
  const items = isList(given) ? Array.from(given) : [given];
  if (given === undefined || items.length === 0) refuse('one value or more', given);
  return items.map((item, i) => toVariable(sd, item, like[i]?.dtype));
}

/** Builds a region, and returns its number. */
export function region(sd: SameDiff, build: () => SDVariable[]): number {
  const index = checked(nativeOf(sd).beginRegion());
  writeVariables(sd, build());
  checked(nativeOf(sd).endRegion());
  return index;
}

export const nameFor = (sd: SameDiff, name: unknown, stem: string): string =>
  name === undefined ? madeUpName(sd, stem) : checkString(name, 'name');

/** An input of the region that is being built. */
export function addParameter(
  sd: SameDiff,
  stem: string,
  dtype: DType | null,
  shape: unknown,
): SDVariable {
  const name = nameFor(sd, undefined, stem);
  writeFrame(dtype ? typeWords(dtype, shape) : [Tag.absent]);
  return outputsOf(sd, checked(nativeOf(sd).addParameter(name)))[0]!;
}

export function addIf(
  sd: SameDiff,
  condition: unknown,
  branches: [unknown, unknown],
  options: unknown,
): SDVariable | SDVariable[] {
  const { name } = checkOptions(options, ['name']);
  const [ifTrue, ifFalse] = branches.map((branch) => checkFunction<() => unknown>(branch));
  const test = toVariable(sd, condition);
  let [returned, results]: [unknown, SDVariable[]] = [undefined, []];
  const first = region(sd, () => (results = variablesOf(sd, (returned = ifTrue!()))));
  const second = region(sd, () => variablesOf(sd, ifFalse!(), results));
  const nodeName = nameFor(sd, name, 'if');
  writeVariables(sd, [test]);
  const outputs = outputsOf(sd, checked(nativeOf(sd).addIf(nodeName, first, second)));
  return isList(returned) ? outputs : outputs[0]!;
}

export function addWhile(
  sd: SameDiff,
  given: unknown,
  functions: [unknown, unknown],
  options: unknown,
): SDVariable[] {
  const settings = checkOptions(options, ['name', 'maxIterations', 'shapes']);
  const { name, maxIterations = DEFAULT_MAX_ITERATIONS, shapes = [] } = settings;
  const limit = checkNumber(maxIterations, 'maxIterations', 'whole');
  const [test, body] = functions.map((f) => checkFunction<(...x: SDVariable[]) => unknown>(f));
  if (!isList(given)) refuse('a list of initial values', given);
  const initial = variablesOf(sd, given);
  if (!isList(shapes)) refuse('a list for shapes', shapes);
  if (shapes.length > initial.length) fail('argument', 'there are more shapes than loop variables');

  const parameters = () =>
    initial.map(({ dtype, shape }, i) =>
      addParameter(sd, 'loop_variable', dtype, shapes[i] === undefined ? shape : shapes[i]),
    );
  const first = region(sd, () => variablesOf(sd, test!(...parameters())));
  const second = region(sd, () => variablesOf(sd, body!(...parameters()), initial));
  const nodeName = nameFor(sd, name, 'while');
  writeVariables(sd, initial);
  return outputsOf(sd, checked(nativeOf(sd).addWhile(nodeName, first, second, limit)));
}
