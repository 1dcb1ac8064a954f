// ND4J's .fb files: the module builds the graph, and the training is restored here.
import { takeArrays } from '../array/frames.js';
import type { NDArray } from '../array/ndarray.js';
import { scope } from '../array/ownership.js';
import { isFloat } from '../core/dtype.js';
import { fail, NdError, reasonOf, refuse } from '../core/error.js';
import { needsFullEntry } from '../core/full-entry.js';
import { checked, type NativeGraph } from '../core/native.js';
import { isList, isPlainObject, type Options } from '../core/options.js';
import { add, full, identity, reshape, sum } from '../generated/root.js';
import { writeEdges } from '../graph/control-flow.js';
import type { SameDiff } from '../graph/samediff.js';
import type { SDVariable } from '../graph/sd-variable.js';
import { building, nativeOf } from '../graph/state.js';
import { MOMENT_NAMES } from '../train/moments.js';
import { nd4jUpdater } from '../train/nd4j-config.js';
import { trainingOf } from '../train/state.js';
import { load } from './loading.js';
import { importModel, type ImportOptions, iterationLimit } from './model.js';
import type { FileSource } from './read.js';

export interface SameDiffImportOptions extends ImportOptions {
  /** Lets placeholders take any shape, as ND4J does, whatever they declare. Default: false. */
  anyShape?: boolean;
}

type Training = ReturnType<NativeGraph['importSameDiff']>;

function parseConfiguration(text: string): Options {
  try {
    const json: unknown = JSON.parse(text || '{}');
    // This fails for one that nests too deeply to be saved.
    JSON.stringify(json);
    if (isPlainObject(json)) return json;
  } catch {
    // It is refused below.
  }
  fail('format', "the file's training configuration is damaged");
}

const listIn = (value: unknown): unknown[] => (isList(value) ? [...value] : []);
const namesIn = (value: unknown): string[] =>
  listIn(value).filter((name) => typeof name === 'string');

/** Gives the reason why a part of the training cannot be used, if any, for `fit` to report. */
function faultOf(part: string, use: () => void): string | undefined {
  try {
    use();
    return undefined;
  } catch (error) {
    if (!(error instanceof NdError) || error.code === 'out_of_memory') throw error;
    return `the file's ${part} cannot be used, so give the option ${part}: ${reasonOf(error)}`;
  }
}

/** ND4J minimises the sum of all the elements of its losses, and `fit` the mean of one value. */
function totalOf(sd: SameDiff, names: readonly string[]): string {
  const graph = nativeOf(sd);
  const { outputs } = checked(graph.describeDeclared());
  const terms = names.map((name) => {
    const loss = sd.get(name);
    if (loss.dtype && !isFloat(loss.dtype)) fail('dtype', `'${name}' holds ${loss.dtype}`);
    return loss.shape?.length === 0 ? loss : sum(loss);
  });
  const { name } = terms.reduce((a: SDVariable, b: SDVariable) => add(a, b));
  // The sum is no output of the model.
  writeEdges(outputs);
  checked(graph.declare(graph.nodeCount()));
  return name;
}

/** Gives the graph the file's updater, as if it had been saved with it. */
function restoreUpdater(sd: SameDiff, config: Options, state: Map<string, Map<string, NDArray>>) {
  const { kind, options, keys } = nd4jUpdater(config.updater);
  // ND4J starts these two from a small number.
  const start = kind === 'adaGrad' ? 1e-6 : kind === 'rmsProp' && (options.epsilon as number);
  const steps = config.iterationCount as number;
  const arrays: NDArray[] = [];
  const moments = sd.variables.map(({ name, dtype, shape }) => {
    const sizes = shape as number[];
    const stored =
      state.get(name) ?? (start ? [[keys[1]!, full(sizes, start, dtype)] as const] : []);
    const named = Array.from(stored, ([key, value]) => {
      const moment = key && MOMENT_NAMES[keys.indexOf(key)];
      if (!moment || value.dtype !== dtype)
        fail('format', `its state '${key}' does not suit '${name}'`);
      return [moment, String(arrays.push(reshape(value, sizes)) - 1)] as const;
    });
    // ND4J counts the steps of the graph, not those of each weight.
    return { key: name, count: steps, ...Object.fromEntries(named) };
  });
  const training = trainingOf(sd);
  const place = { ...training.place, epoch: config.epochCount as number };
  training.restore({ place, steps, updater: { kind, options }, moments }, (i) =>
    identity(arrays[+i]!),
  );
}

function restoreTraining(
  sd: SameDiff,
  { configuration, losses, state }: Training,
  values: NDArray[],
) {
  if (!configuration && losses.length === 0) return;
  const config = parseConfiguration(configuration);
  const byWeight = new Map(state.map(([weight]) => [weight, new Map<string, NDArray>()]));
  state.forEach(([weight, key], i) => byWeight.get(weight)!.set(key, values[i]!));
  const updaterFault =
    configuration && faultOf('updater', () => restoreUpdater(sd, config, byWeight));

  // As in ND4J, a graph's only output is its loss if none is named.
  const lossVariables = [...new Set(losses.length > 0 ? losses : namesIn(config.lossVariables))];
  if (lossVariables.length === 0 && sd.outputs.length === 1)
    lossVariables.push(sd.outputs[0]!.name);
  let loss: string | undefined;
  const lossFault = faultOf('loss', () => {
    if (lossVariables.length > 0) loss = building(sd, () => totalOf(sd, lossVariables));
  });

  const training = trainingOf(sd);
  training.lastFit = loss === undefined ? undefined : { loss, shuffle: true };
  training.nd4j = {
    lossVariables,
    features: namesIn(config.dataSetFeatureMapping),
    labels: namesIn(config.dataSetLabelMapping),
    loss,
    regularization: listIn(config.regularization) as Options[],
    momentumSchedule: (config.updater as Options | undefined)?.momentumISchedule,
    maximize: config.minimize === false,
    lossFault,
    updaterFault: updaterFault || undefined,
  };
}

/** Opens a file of ND4J's `sd.save`. Nodes of ops that are not supported are in `sd.unsupported`. */
export function importSameDiff(
  file: FileSource,
  options?: SameDiffImportOptions,
): Promise<SameDiff> {
  if (IS_CORE) return needsFullEntry('importSameDiff');
  return load('importSameDiff', options, ['maxIterations', 'anyShape'], async (loading, given) => {
    const { anyShape = false } = given;
    if (typeof anyShape !== 'boolean') refuse('true or false for anyShape', anyShape);
    const limit = iterationLimit(given);
    const bytes = loading.hold(await loading.readAll(file));
    return importModel((graph, sd) =>
      scope(() => {
        const training = checked(graph.importSameDiff(bytes, limit, anyShape));
        restoreTraining(sd, training, takeArrays());
      }),
    );
  });
}
