// Works in the page, then passes an array through two workers. Its address gives the threads.
import * as nd from 'nd4wasm';
import * as bare from 'nd4wasm/embind';
import { runFiveOps } from './five-ops.js';

const query = new URLSearchParams(location.search);
const threads = Number(query.get('threads') ?? 1);

function throughWorkers(x) {
  const start = () => new Worker(new URL('./square.js', import.meta.url), { type: 'module' });
  const [first, second] = [start(), start()];
  const [between, back] = [new MessageChannel(), new MessageChannel()];
  const out = new MessageChannel();
  first.postMessage({ threads }, [out.port2, between.port1]);
  second.postMessage({ threads: 1 }, [between.port2, back.port1]);
  const bytes = x.bytes();
  out.port1.postMessage({ bytes, dtype: x.dtype, shape: x.shape, loaded: [] }, [bytes.buffer]);
  return new Promise((resolve, reject) => {
    back.port2.onmessage = ({ data }) => resolve(data);
    first.onerror = second.onerror = (event) => reject(new Error(`a worker: ${event.message}`));
  });
}

async function run() {
  await nd.init({ threads });
  const ops = await runFiveOps(nd, bare, new URL('core-ops.pb', location.href));
  const { bytes, dtype, shape, loaded } = await throughWorkers(nd.ones([300, 300]));
  const power = nd.unique(nd.fromBytes(bytes, { dtype, shape })).toArray();
  const counts = [nd.runtime(), ...loaded].map((info) => info.threadsReason ?? info.threads);
  return { ops, power, threads: counts };
}

void run()
  .catch(String)
  .then((results) => {
    const value = JSON.stringify(results);
    document.body.append(Object.assign(document.createElement('output'), { value }));
    if (query.has('post')) return fetch('/results', { method: 'POST', body: value });
  });
