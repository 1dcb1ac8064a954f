// A worker that takes a matrix from one port, and passes its square to another.
import * as nd from 'nd4wasm';

async function square(threads, { bytes, dtype, shape, loaded }, to) {
  await nd.init({ threads });
  const x = nd.fromBytes(bytes, { dtype, shape });
  const result = x.matmul(x).bytes();
  const message = { bytes: result, dtype, shape, loaded: [...loaded, nd.runtime()] };
  to.postMessage(message, [result.buffer]);
}

onmessage = ({ data: { threads }, ports: [from, to] }) => {
  from.onmessage = ({ data }) => square(threads, data, to).catch(reportError);
};
