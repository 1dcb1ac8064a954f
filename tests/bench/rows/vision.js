import { againstPeer, race, withModels } from '../model-row.js';

/** LiteRT.js runs Keras's MobileNetV2, which has the same layers and other weights. */
const againstLiteRt = (name, ours, theirs, [floor, goal]) => ({
  name,
  floor,
  goal,
  model: ours,
  peerFile: theirs,
  prepare: () =>
    race({ nd4wasm: { work: { name: ours } }, 'LiteRT.js': { work: { name: theirs } } }, null),
});

export const rows = await withModels([
  againstPeer('ResNet18', { name: 'resnet18' }, [2.4, 3.3]),
  // A rounding error can move an activation to the next level.
  againstPeer('ResNet18 in int8', { name: 'resnet18_qdq' }, [1.2, 1.5], { tolerance: 0.05 }),
  againstLiteRt('MobileNetV2 in float32', 'mobilenet_v2', 'mobilenet_v2.tflite', [1.3, 1.6]),
  againstLiteRt('MobileNetV2 in int8', 'mobilenet_v2_qdq', 'mobilenet_v2_int8.tflite', [0.9, 1.2]),
]);
