// Runs one recorded TensorFlow kernel call as a GraphDef, and checks it against the recording.
import assert from 'node:assert/strict';
import { assertClose, assertType } from './assertions.js';
import {
  constNode,
  graphDef,
  intAttr,
  placeholderNode,
  TYPE_CODES,
  typeAttr,
} from './graph-def.js';
import * as nd from './nd.js';

const bytesOf = ({ data }) => Buffer.from(data, 'base64');
const arrayOf = (tensor) =>
  nd.fromBytes(bytesOf(tensor), { dtype: tensor.dtype, shape: tensor.shape });

function attrOf(value) {
  if (typeof value === 'boolean') return { b: value };
  return value in TYPE_CODES ? typeAttr(value) : intAttr(value);
}

function checkOutputs(sd, feeds, tensors, { check }) {
  const names = tensors.map((_, i) => `op:${i}`);
  const results = sd.output(feeds, names);
  tensors.forEach((tensor, i) => {
    const result = results[names[i]];
    assertType(result, tensor.dtype, tensor.shape);
    if (check.kind === 'close' && tensor.dtype.includes('float')) {
      assertClose(result, arrayOf(tensor), check);
    } else assert.deepEqual(Buffer.from(result.bytes()), bytesOf(tensor));
  });
}

/** With `fed`, the inputs are placeholders; otherwise constants. */
export async function runKernelCase(recording, { fed }) {
  const { op, attrs, inputs } = recording;
  const sources = inputs.map((tensor, i) =>
    fed
      ? placeholderNode(`in${i}`, tensor.dtype, null)
      : constNode(`in${i}`, tensor.dtype, tensor.shape, { content: bytesOf(tensor) }),
  );
  const attr = Object.fromEntries(Object.entries(attrs).map(([k, v]) => [k, attrOf(v)]));
  const node = { name: 'op', op, input: sources.map(({ name }) => name), attr };
  const feeds = fed ? Object.fromEntries(inputs.map((x, i) => [`in${i}`, arrayOf(x)])) : {};

  const run = async () => {
    const sd = await nd.importTensorFlow(graphDef([...sources, node]));
    if (recording.error) sd.output(feeds, ['op']);
    for (const tensors of [recording.outputs, recording.second_run].filter(Boolean)) {
      checkOutputs(sd, feeds, tensors, recording);
    }
  };
  if (!recording.error) return run();
  return assert.rejects(run, (error) => {
    assert.ok(error instanceof nd.NdError, error.stack);
    assert.ok(['shape', 'dtype', 'argument', 'singular'].includes(error.code), error.message);
    return true;
  });
}
