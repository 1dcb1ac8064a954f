// Runs one recorded model: its outputs, its gradients, and both again after save and load.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { describe, it } from 'node:test';
import { assertClose, assertType } from './assertions.js';
import * as nd from './nd.js';
import { readFixture } from './shared-cases.js';

const IMPORTERS = {
  tensorflow: 'importTensorFlow',
  onnx: 'importOnnx',
  samediff: 'importSameDiff',
};

const bytesOf = (base64) => Buffer.from(base64, 'base64');
export const arrayOf = ({ data, dtype, shape }) => nd.fromBytes(bytesOf(data), { dtype, shape });

export const arraysOf = (tensors) =>
  Object.fromEntries(Object.entries(tensors).map(([name, tensor]) => [name, arrayOf(tensor)]));

export const importCase = ({ format, model }) => nd[IMPORTERS[format]](bytesOf(model));

/** The graph, and its copy after save and load. */
export const reloaded = async (sd) => [sd, await nd.SameDiff.load(await sd.save())];

function assertTensor(actual, tensor, check) {
  assertType(actual, tensor.dtype, tensor.shape);
  if (check.kind === 'shape') return;
  if (!/float|complex/.test(tensor.dtype)) assert.deepEqual(actual.data(), arrayOf(tensor).data());
  else assertClose(actual, arrayOf(tensor), check.kind === 'close' ? check : {});
}

export function assertTensors(results, tensors, check) {
  for (const [name, tensor] of Object.entries(tensors)) {
    try {
      assertTensor(results[name], tensor, check);
    } catch (error) {
      if (!(error instanceof assert.AssertionError)) throw error;
      assert.fail(`${name}: ${error.message}`);
    }
  }
}

export function assertInferred(variable, { dtype, shape }) {
  const fits = (size, axis) => size === null || size === shape[axis];
  const known = variable.shape;
  assert.ok(
    variable.dtype === dtype && (!known || (known.length === shape.length && known.every(fits))),
    `${variable.name} is ${dtype} [${shape}], but was inferred as ${variable.dtype} [${known}]`,
  );
}

function assertResults(sd, { inputs, outputs, gradients, check }) {
  const feeds = arraysOf(inputs);
  assertTensors(sd.output(feeds, Object.keys(outputs)), outputs, check);
  for (const [name, tensor] of Object.entries(outputs)) assertInferred(sd.get(name), tensor);
  if (!gradients) return;
  const { of, wrt } = gradients;
  assertTensors(sd.gradients(feeds, of, Object.keys(wrt)), wrt, gradients.check ?? check);
}

/** `nextStep` has the weights after one more step of the file's own training, or after `steps`. */
async function assertNextStep(sd, { inputs, nextStep, steps = 1, check }) {
  const feeds = arraysOf(inputs);
  await sd
    .fit(feeds, { epochs: steps })
    .finally(() => Object.values(feeds).forEach((x) => x.dispose()));
  nd.scope(() => assertTensors(sd.output({}, Object.keys(nextStep)), nextStep, check));
}

/** A recording with `error` is one that its framework refuses, and so must we. */
export async function runGraphCase(recording) {
  const graphs = [];
  const run = async () => {
    graphs.push(await importCase(recording));
    graphs.push(await nd.SameDiff.load(await graphs[0].save()));
    for (const sd of graphs) {
      nd.scope(() => {
        if (recording.error) sd.output(arraysOf(recording.inputs));
        else assertResults(sd, recording);
      });
      if (recording.nextStep) await assertNextStep(sd, recording);
    }
  };
  const isRefusal = (error) => error instanceof nd.NdError && error.code !== 'internal';
  try {
    await (recording.error ? assert.rejects(run, isRefusal) : run());
  } finally {
    for (const sd of graphs) sd.dispose();
  }
}

/**
 * `failures` gives, for each case that does not pass, its `reason` and the `error` that it must
 * throw, as `assert.rejects` takes one. A case that passes must leave it.
 */
export function describeCases(recordings, failures = {}) {
  for (const recording of recordings) {
    const { reason, error } = failures[recording.name] ?? {};
    const run = () => runGraphCase(recording);
    if (!reason) it(recording.name, run);
    else
      it(`${recording.name} fails: ${reason}`, () => assert.rejects(run, error ?? assert.fail()));
  }
}

/** Each file of the project's own recordings of a framework, as [name, recordings]. */
export function fixturesOf(framework) {
  const folder = new URL(`../fixtures/${framework}/`, import.meta.url);
  return readdirSync(folder)
    .filter((name) => name.endsWith('.jsonl.gz'))
    .map((file) => [file, readFixture(`${framework}/${file}`)]);
}

export function describeFixtures(framework) {
  for (const [file, recordings] of fixturesOf(framework)) {
    describe(`${framework}/${file}`, () => describeCases(recordings));
  }
}
