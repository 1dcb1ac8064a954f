// Inputs that fuzzing found, at their smallest.
import { it } from 'node:test';
import { assertRejects } from '../support/assertions.js';
import * as nd from '../support/nd.js';
import { openSavedGraph, sealSavedGraph } from '../support/saved-graph.js';

it('refuses a saved node whose fields have the wrong types', async () => {
  const sd = new nd.SameDiff();
  nd.exp(sd.placeholder('x', { dtype: 'float32', shape: [] }));
  const file = await sd.save();
  sd.dispose();
  const reading = (edges) => ({ arguments: { x: { edges } } });
  for (const [fields, code, message] of [
    [{ name: 1 }, 'format', /expected a name/],
    [{ op: null }, 'format', /expected a name/],
    [reading([0]), 'format', /pairs of indices/],
    [reading([[0, 0, 1]]), 'format', /pairs of indices/],
    [reading([[2 ** 32, 0]]), 'format', /pairs of indices/],
    [{ kind: 'forward', inputs: [[0]], after: [] }, 'format', /pairs of indices/],
    [{ kind: 'if', inputs: [[0, 0]], regions: [1] }, 'format', /pairs of indices/],
    [{ op: 'tf.Cast', arguments: {} }, 'argument', /expected a dtype for DstT/],
  ]) {
    const parts = openSavedGraph(file);
    Object.assign(parts.graph.nodes[1], fields);
    await assertRejects(nd.SameDiff.load(sealSavedGraph(parts)), code, message);
  }
});
