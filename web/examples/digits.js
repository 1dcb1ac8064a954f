// Trains two small networks to read handwritten digits.
import * as nd from 'nd4wasm';
import { convolutionalNetwork, denseNetwork, loadDigits } from './digit-models.js';

await nd.init();
const { training, test } = await loadDigits();

/** @type {(name: string, sd: nd.SameDiff, epochs: number) => Promise<number>} */
async function train(name, sd, epochs) {
  const { metrics } = await sd.fit(training, {
    loss: 'loss',
    updater: nd.updaters.adam(),
    epochs,
    validation: test,
    metrics: ['accuracy'],
  });
  sd.dispose();
  const accuracy = metrics.accuracy?.at(-1) ?? NaN;
  console.log(
    `${name}: ${(100 * accuracy).toFixed(1)}% of held-out digits, after ${epochs} epochs`,
  );
  return accuracy;
}

export const denseAccuracy = await train('64-64-10', denseNetwork(1), 50);
export const convolutionalAccuracy = await train('convolutional', convolutionalNetwork(1), 30);
