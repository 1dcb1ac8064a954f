import { zipSync } from 'fflate';
import * as nd from '../../support/nd.js';
import { Chance, sizeOf } from '../../support/random-arrays.js';
import { nearTo } from '../near.js';

/** DL4J's LeNet for MNIST. A dense layer's weights are stored by column. */
const SHAPES = [[20], [20, 1, 5, 5], [50], [50, 20, 5, 5], [500, 800], [500], [10, 500], [10]];

function configuration() {
  const layer = (type, activation, fields) => ({
    layer: {
      '@class': `org.deeplearning4j.nn.conf.layers.${type}`,
      activationFn: { '@class': `org.nd4j.linalg.activations.impl.Activation${activation}` },
      ...fields,
    },
  });
  const window = (size, stride) => ({
    kernelSize: [size, size],
    stride: [stride, stride],
    padding: [0, 0],
  });
  const conv = (nin, nout) => layer('ConvolutionLayer', 'ReLU', { nin, nout, ...window(5, 1) });
  const pool = layer('SubsamplingLayer', 'Identity', { poolingType: 'MAX', ...window(2, 2) });
  const reshaping = (type, size, numChannels) => ({
    '@class': `org.deeplearning4j.nn.conf.preprocessor.${type}PreProcessor`,
    inputHeight: size,
    inputWidth: size,
    numChannels,
  });
  return {
    confs: [
      ...[conv(1, 20), pool, conv(20, 50), pool],
      layer('DenseLayer', 'ReLU', { nin: 800, nout: 500 }),
      layer('OutputLayer', 'Softmax', { nin: 500, nout: 10, lossFn: {} }),
    ],
    inputPreProcessors: {
      0: reshaping('FeedForwardToCnn', 28, 1),
      4: reshaping('CnnToFeedForward', 4, 50),
    },
  };
}

async function imported(parameters) {
  const files = {
    'configuration.json': new TextEncoder().encode(JSON.stringify(configuration())),
    'coefficients.bin': await nd.nd4j.write(nd.concat(parameters.map((each) => each.ravel()))),
  };
  return nd.importDl4j(zipSync(files, { level: 0 }));
}

/** With channels last, as nd.nn has them by default. */
function built([b1, w1, b2, w2, w3, b3, w4, b4]) {
  const { conv2d, linear, maxPool2d, relu, softmax } = nd.nn;
  const sd = new nd.SameDiff();
  const block = (x, w, b) => maxPool2d(relu(conv2d(x, w.transpose([2, 3, 1, 0]), b)), 2);
  const input = sd.placeholder('input', { dtype: 'float32', shape: [null, 784] });
  const features = block(block(input.reshape([-1, 28, 28, 1]), w1, b1), w2, b2);
  const hidden = w3.reshape([500, 50, 16]).T.reshape([800, 500]);
  softmax(linear(relu(linear(features.reshape([-1, 800]), hidden, b3)), w4.T, b4));
  return sd;
}

const lenet = (batch) => ({
  name: `A DL4J LeNet, batch of ${batch}`,
  floor: 1 / 1.1,
  goal: 1,
  async prepare() {
    const chance = new Chance(1);
    const random = (shape, scale) =>
      nd.array(
        Float32Array.from({ length: sizeOf(shape) }, () => (chance.next() - 0.5) * scale),
        { shape },
      );
    const parameters = SHAPES.map((shape) => random(shape, 0.2));
    const input = random([batch, 784], 2);
    const graphs = [await imported(parameters), built(parameters)];
    const [nd4wasm, byHand] = graphs.map((sd) => {
      const fetches = [sd.outputs[0].name];
      return { run: () => nd.scope(() => sd.output({ input }, fetches)[fetches[0]].data()) };
    });
    return {
      check: nearTo(byHand.run(), 1e-4),
      contestants: { nd4wasm, 'built with nd.nn': byHand },
      release: () => graphs.forEach((sd) => sd.dispose()),
    };
  },
});

export const rows = [lenet(1), lenet(64)];
