export const TITLES = {
  product: 'A product of 512 × 512 matrices',
  network: 'A small dense network, on one row',
  convolution: '3 × 3 convolution, 56² × 64',
  depthwise: 'Depthwise convolution, 112² × 32',
  softmax: 'Softmax of 1,000 × 1,000',
  sum: 'The sum of a million numbers',
};

export type RowName = keyof typeof TITLES;
