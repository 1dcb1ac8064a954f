// Each piece of work, as nd4wasm and as TensorFlow.js write it.
import type * as Tf from '@tensorflow/tfjs-core';
import * as nd from 'nd4wasm';
import type { RowName } from './titles.js';

export interface Row {
  /** Of the input, and then of each weight. */
  shapes: number[][];
  ours(x: nd.SDVariable, ...weights: nd.SDVariable[]): nd.SDVariable;
  tfjs(tf: typeof Tf, x: Tf.Tensor4D, ...weights: Tf.Tensor4D[]): Tf.Tensor;
}

export const ROWS: Record<RowName, Row> = {
  product: {
    shapes: [
      [512, 512],
      [512, 512],
    ],
    ours: (x, w) => x.matmul(w),
    tfjs: (tf, x, w) => tf.matMul(x, w),
  },
  network: {
    shapes: [
      [1, 64],
      [64, 64],
      [64, 10],
    ],
    ours: (x, first, second) => nd.nn.relu(x.matmul(first)).matmul(second),
    tfjs: (tf, x, first, second) =>
      tf.matMul(tf.fused.matMul({ a: x, b: first, activation: 'relu' }), second),
  },
  convolution: {
    shapes: [
      [1, 56, 56, 64],
      [3, 3, 64, 64],
    ],
    ours: (x, w) => nd.nn.conv2d(x, w, { padding: 'same' }),
    tfjs: (tf, x, w) => tf.conv2d(x, w, 1, 'same'),
  },
  depthwise: {
    shapes: [
      [1, 112, 112, 32],
      [3, 3, 32, 1],
    ],
    ours: (x, w) => nd.nn.depthwiseConv2d(x, w, { padding: 'same' }),
    tfjs: (tf, x, w) => tf.depthwiseConv2d(x, w, 1, 'same'),
  },
  softmax: {
    shapes: [[1000, 1000]],
    ours: (x) => nd.nn.softmax(x),
    tfjs: (tf, x) => tf.softmax(x),
  },
  sum: { shapes: [[1e6]], ours: (x) => x.sum(), tfjs: (tf, x) => tf.sum(x) },
};
