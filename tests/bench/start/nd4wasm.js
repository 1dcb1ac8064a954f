import * as nd from 'nd4wasm';

export async function firstResult(model, data, shape) {
  await nd.init();
  const sd = await nd.importOnnx(model);
  return sd.output({ x: nd.array(data, { shape }) }).y.data();
}
