// SavedModels that change their variables, on loading or in a signature, or replace a gradient.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { assertArray, assertClose, assertFails, assertSameArray } from '../support/assertions.js';
import { arraysOf, assertTensors, reloaded } from '../support/graph-case.js';
import * as nd from '../support/nd.js';
import { assertSignature, savedModelsIn } from '../support/saved-models.js';

const MODELS = savedModelsIn('saved-model-state.jsonl.gz');
const x = [0.5, -2, 3];

const open = (name, signature) => nd.importSavedModel(MODELS[name].files, { signature });

describe("SavedModels with state give TensorFlow's results", () => {
  for (const [name, { files, signatures }] of Object.entries(MODELS)) {
    for (const [signature, expected] of Object.entries(signatures)) {
      it(`${name}: ${signature}`, () => assertSignature(files, signature, expected));
    }
  }
});

for (const name of ['main-op', 'legacy-init-op', 'init-op']) {
  describe(`the ${name} of a SavedModel`, () => {
    it('leaves weights that train apart', async () => {
      const sd = await open(name);
      assert.deepEqual(sd.makeTrainable().sort(), ['kept', 'local', 'twin', 'w']);
      sd.get('twin').assign([0, 0, 0]);
      assertArray(sd.get('w').value(), [18, 30, 42]);
    });

    it('makes a variable unsupported if it assigns it in a way that we cannot follow', async () => {
      for (const signature of ['sparse', 'branched']) {
        const sd = await open(name, signature);
        assertFails(() => sd.output({ x }), 'unsupported', new RegExp(`main op.*'${signature}'`));
      }
    });
  });
}

describe('a variable that a signature assigns', () => {
  it('is left out if no output needs it, so that no stale value can be fetched', async () => {
    const sd = await open('assigning', 'remembering');
    assert.deepEqual(
      sd.nodes.filter(({ name }) => /last|add|Read/.test(name)),
      [],
    );
  });

  it('is refused if only an assertion reads it', async () => {
    const sd = await open('assigning', 'limited');
    assertFails(() => sd.output({ x }), 'unsupported', /AssignVariableOp/);
  });
});

describe("Keras models with tables and state give TensorFlow's results, run after run", () => {
  for (const [name, { files, signatures }] of Object.entries(
    savedModelsIn('keras-state.jsonl.gz'),
  )) {
    it(name, async () => {
      const runs = Object.values(signatures);
      const sd = await nd.importSavedModel(files);
      assert.deepEqual(sd.unsupported, []);
      const check = (graph, { inputs, outputs, check }) =>
        assertTensors(graph.output(arraysOf(inputs)), outputs, check);
      check(sd, runs[0]);
      // A saved graph holds the state that it has come to.
      for (const graph of await reloaded(sd)) runs.slice(1).forEach((run) => check(graph, run));
    });
  }
});

describe("a SavedModel's custom gradient", () => {
  const slope = (sd, of = 'x') => sd.gradients({ x }, 'y', [of])[of];

  it('is followed if it passes the gradient straight through', async () => {
    for (const sd of await reloaded(await open('gradients', 'straight_through'))) {
      assertArray(slope(sd), [1, 1, 1]);
    }
  });

  it("is the derivative for TensorFlow's own silu", async () => {
    const expected = nd.grad((z) => z.multiply(nd.sigmoid(z)).sum())(nd.array(x));
    assertClose(slope(await open('gradients', 'silu')), expected, { atol: 1e-6 });
  });

  it('is the same once TensorFlow has loaded the model and saved it again', async () => {
    for (const signature of ['straight_through', 'silu']) {
      const [first, again] = [
        await open('gradients', signature),
        await open('saved-again', signature),
      ];
      assertSameArray(slope(again), slope(first));
    }
    const clipped = await open('saved-again', 'clipped');
    assertFails(() => slope(clipped), 'gradient', /tf\.custom_gradient/);
  });

  it('is otherwise an error, also after saving', async () => {
    for (const signature of ['clipped', 'with_variable', 'false_silu']) {
      for (const sd of await reloaded(await open('gradients', signature))) {
        assertFails(() => slope(sd), 'gradient', /IdentityN.*tf\.custom_gradient/);
      }
    }
    const sd = await open('gradients', 'with_variable');
    assertFails(() => slope(sd, 'w'), 'gradient', /tf\.custom_gradient/);
  });
});
