// What the rows need that differs between Node and a page.
const fromNode = (name) => import(/* @vite-ignore */ `node:${name}`);

export const inPage = 'location' in globalThis;

/** One of the files that model-files.js puts in build/bench/models. */
export async function readModel(name) {
  if (!inPage) return (await fromNode('fs')).readFileSync(`build/bench/models/${name}`);
  return new Uint8Array(await (await fetch(`/build/bench/models/${name}`)).arrayBuffer());
}

// Taken before page.js hides it.
const PageWorker = globalThis.Worker;

/** Starts worker.js, and gives { ask, stop }. */
export async function startWorker() {
  const worker = inPage
    ? new PageWorker('/build/bench/site/worker.js', { type: 'module' })
    : new (await fromNode('worker_threads')).Worker('./tests/bench/worker.js');
  const answer = () =>
    new Promise((resolve, reject) => {
      const settle = (data) => (data.error ? reject(new Error(data.error)) : resolve(data.value));
      if (inPage) worker.onmessage = ({ data }) => settle(data);
      else worker.once('message', settle);
    });
  await answer();
  return {
    ask(...request) {
      worker.postMessage(request);
      return answer();
    },
    stop: () => worker.terminate(),
  };
}

/** In the worker: answers each `ask(name, ...args)` with `handlers[name](...args)`. */
export async function answerWith(handlers) {
  const port = inPage ? globalThis : (await fromNode('worker_threads')).parentPort;
  port.onmessage = async ({ data: [name, ...args] }) => {
    try {
      port.postMessage({ value: await handlers[name](...args) });
    } catch (error) {
      port.postMessage({ error: String(error) });
    }
  };
  port.postMessage({});
}
