// Runs one recorded call of an ND4J op: eagerly, compiled, and as a node whose sizes are unknown.
import assert from 'node:assert/strict';
import { arrayOf, assertInferred, assertTensors, reloaded } from './graph-case.js';
import * as nd from './nd.js';
import { readFixture } from './shared-cases.js';

/** The calls that one list in scripts/fixtures/nd4j-calls gave. */
export const ownRecordings = (list) => readFixture(`nd4j/calls-${list}.jsonl.gz`);

export const execOn = ({ op, iArgs, tArgs, bArgs, dArgs }, inputs, more) =>
  nd.nd4j.exec(op, { inputs, iArgs, tArgs, bArgs, dArgs, ...more });

function assertOutputs(results, { outputs, check }) {
  assert.equal(results.length, outputs.length);
  assertTensors(results, outputs, check);
}

/** An op may need the elements or sizes of an input to tell its results' shapes or number. */
function unlessRefused(code, pattern, run) {
  try {
    return run();
  } catch (error) {
    if (error.code !== code || !pattern.test(error.message)) throw error;
    return undefined;
  }
}

/** Each gives a placeholder's shape, from that of its input. */
const DECLARED = [
  (shape) => shape,
  (shape) => shape.map((n, axis) => (axis ? n : null)),
  () => null,
];

async function runAsNode(recording, declared) {
  const graphs = [new nd.SameDiff()];
  try {
    const [sd] = graphs;
    const inputs = recording.inputs.map(({ dtype, shape }, i) =>
      sd.placeholder(`x${i}`, { dtype, shape: declared(shape) }),
    );
    const outputs = unlessRefused('shape', /how many results/, () =>
      execOn(recording, inputs, { graph: sd }),
    );
    if (!outputs) return;
    outputs.forEach((output, i) => assertInferred(output, recording.outputs[i]));
    const names = outputs.map(({ name }) => name);
    graphs.push((await reloaded(sd))[1]);
    for (const graph of graphs) {
      nd.scope(() => {
        const feeds = Object.fromEntries(recording.inputs.map((x, i) => [`x${i}`, arrayOf(x)]));
        const results = graph.output(feeds, names);
        assertOutputs(
          names.map((name) => results[name]),
          recording,
        );
      });
    }
  } finally {
    for (const sd of graphs) sd.dispose();
  }
}

/** A recording with `error` is one that ND4J refuses, and so must we. */
export async function runNd4jCall(recording) {
  if (recording.error !== undefined) {
    const run = () => nd.scope(() => void execOn(recording, recording.inputs.map(arrayOf)));
    return assert.throws(run, (error) => error instanceof nd.NdError && error.code !== 'internal');
  }
  nd.scope(() => {
    const inputs = recording.inputs.map(arrayOf);
    assertOutputs(execOn(recording, inputs), recording);
    const compiled = nd.jit((arrays) => execOn(recording, arrays));
    try {
      const results = unlessRefused('trace', /depends on the elements/, () => compiled(inputs));
      if (results) assertOutputs(results, recording);
    } finally {
      compiled.dispose();
    }
  });
  for (const declared of DECLARED) await runAsNode(recording, declared);
}
