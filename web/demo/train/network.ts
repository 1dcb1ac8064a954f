import * as nd from 'nd4wasm';

/** Two convolutions and a dense layer, from 'images' and 'labels' to 'logits' and 'loss'. */
export function newNetwork(): nd.SameDiff {
  const [sd, rng] = [new nd.SameDiff(), new nd.Generator(1)];
  const layer = (name: string, shape: number[]) =>
    [
      sd.variable(`${name}.weights`, nd.initializers.heUniform(shape, { rng })),
      sd.variable(`${name}.bias`, nd.zeros([shape.at(-1)!], { dtype: 'float32' })),
    ] as const;
  const convolve = (x: nd.SDVariable, name: string, from: number, to: number) =>
    nd.nn.relu(nd.nn.conv2d(x, ...layer(name, [3, 3, from, to]), { padding: 'same' }));

  nd.scope(() => {
    const images = sd.placeholder('images', { dtype: 'float32', shape: [null, 8, 8] });
    const labels = sd.placeholder('labels', { dtype: 'uint8', shape: [null] });
    const strokes = convolve(images.reshape([-1, 8, 8, 1]), 'first', 1, 16);
    const shapes = nd.nn.maxPool2d(convolve(strokes, 'second', 16, 32), 2);
    const features = nd.nn.dropout(shapes.reshape([-1, 512]), 0.4, { rng });
    const logits = nd.nn.linear(features, ...layer('output', [512, 10]), { name: 'logits' });
    nd.loss.sparseSoftmaxCrossEntropy(logits, labels, { name: 'loss' });
  });
  return sd;
}
