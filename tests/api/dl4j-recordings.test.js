import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertClose, assertRejects, assertType } from '../support/assertions.js';
import { archiveOf, feedsOf, NETWORKS } from '../support/dl4j.js';
import { assertInferred, reloaded } from '../support/graph-case.js';
import * as nd from '../support/nd.js';
import { readFixture } from '../support/shared-cases.js';

const TOLERANCES = {
  float16: { atol: 5e-3 },
  float32: { rtol: 1e-4, atol: 1e-5 },
  float64: { rtol: 1e-10, atol: 1e-12 },
};

async function assertComputes(archive, { inputs, outputs }) {
  const graphs = await reloaded(await nd.importDl4j(archive));
  graphs.forEach((sd, isCopy) => {
    assert.deepEqual([sd.inputs.length, sd.outputs.length], [inputs.length, outputs.length]);
    nd.scope(() => {
      const results = sd.output(feedsOf(sd, inputs), undefined, { optimize: !isCopy });
      sd.outputs.forEach(({ name }, i) => {
        const { dtype, shape, values } = outputs[i];
        assertInferred(sd.get(name), outputs[i]);
        assertType(results[name], dtype, shape);
        assertClose(results[name], values, TOLERANCES[dtype]);
      });
    });
    sd.dispose();
  });
}

describe('networks that DL4J 1.0.0-M2.1 recorded', () => {
  for (const [name, network] of NETWORKS) it(name, () => assertComputes(archiveOf(name), network));

  it("reads YOLO's priors as the early betas spelt them", () => {
    const archive = archiveOf('yolo NCHW', ({ confs: [, { layer }] }) => {
      layer.boundingBoxes = { dataBuffer: layer.boundingBoxes.data, orderingField: 'c' };
    });
    return assertComputes(archive, NETWORKS.get('yolo NCHW'));
  });

  it('orders a graph as DL4J does, if the archive has no order', () => {
    const archive = archiveOf('wide', (graph) => delete graph.topologicalOrderStr);
    return assertComputes(archive, NETWORKS.get('wide'));
  });
});

describe('networks that earlier releases recorded', () => {
  it('refuses a LocallyConnected2D, whose weights changed their order', async () => {
    const name = 'locally connected Same NCHW';
    const stored = Buffer.from(NETWORKS.get(name).files['coefficients.bin'], 'base64');
    const row = await nd.nd4j.write((await nd.nd4j.read(stored)).expandDims(0));
    const archive = archiveOf(name, (_, files) => (files['coefficients.bin'] = row));
    await assertRejects(nd.importDl4j(archive), 'unsupported', /beta7 and 1.0.0-M1 order/);
  });

  for (const network of readFixture('dl4j/earlier.jsonl.gz')) {
    it(network.name, () => {
      const archive = Buffer.from(network.archive, 'base64');
      if (network.name !== '1.0.0-beta7 conv1d') return assertComputes(archive, network);
      return assertRejects(nd.importDl4j(archive), 'unsupported', /beta7 and 1.0.0-M1 order/);
    });
  }
});
