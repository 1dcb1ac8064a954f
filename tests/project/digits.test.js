import assert from 'node:assert/strict';
import { it } from 'node:test';
import { convolutionalNetwork, loadDigits } from '../../web/examples/digit-models.js';
import * as nd from '../support/nd.js';
import { weightsOf } from '../support/regression.js';

it("reads digits within two points of Keras's best of four seeds", async () => {
  const { denseAccuracy, convolutionalAccuracy } = await import('../../web/examples/digits.js');
  assert.ok(denseAccuracy >= 0.914 - 0.02, `dense: ${denseAccuracy}`);
  assert.ok(convolutionalAccuracy >= 0.958 - 0.02, `convolutional: ${convolutionalAccuracy}`);
});

it('resumes an interrupted run bit for bit, dropout and batch norm included', async () => {
  const { training } = await loadDigits();
  const options = () => ({ loss: 'loss', updater: nd.updaters.adam(), epochs: 2 });
  const [unbroken, broken] = [convolutionalNetwork(3), convolutionalNetwork(3)];
  const expected = await unbroken.fit(training, options());

  const controller = new AbortController();
  const onProgress = ({ step }) => step === 17 && controller.abort();
  const { signal } = controller;
  await assert.rejects(broken.fit(training, { ...options(), onProgress, signal }), {
    code: 'aborted',
  });
  const resumed = await nd.SameDiff.load(await broken.save());
  assert.deepEqual(await resumed.fit(training, options()), expected);
  assert.deepEqual(weightsOf(resumed), weightsOf(unbroken));
  assert.notEqual(resumed.get('first.mean').value().data()[0], 0);
});
