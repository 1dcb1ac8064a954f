// Registers nd4wasm with onnxruntime-common.
import { type Backend, env, InferenceSession, registerBackend } from 'onnxruntime-common';
import { importFromNode, inNode } from '../core/host.js';
import { init, NdError, runtime } from '../index.js';
import { LabelledSession } from './labelled-session.js';
import { openModel } from './model-files.js';

type Options = InferenceSession.SessionOptions;

const OWN_NAME = 'nd4wasm';
const CPU_NAMES = ['wasm', 'cpu', 'xnnpack'];
const DEVICE_NAMES = ['webgpu', 'webgl', 'webnn', 'cuda', 'dml', 'coreml', 'tensorrt', 'qnn'];
/** onnxruntime-web's is 10, and a second backend of the same name and priority is an error. */
const PRIORITY = 11;
const MAX_THREADS = 64;

/** By default half the cores, up to four, as in onnxruntime-web. */
async function threadCount(): Promise<number> {
  const asked = env.wasm.numThreads ?? 0;
  if (Number.isInteger(asked) && asked > 0) return Math.min(asked, MAX_THREADS);
  if (!inNode() && !globalThis.crossOriginIsolated) return 1;
  const cores = inNode()
    ? (await importFromNode<{ availableParallelism(): number }>('os')).availableParallelism()
    : navigator.hardwareConcurrency;
  return Math.min(4, Math.ceil((cores || 1) / 2));
}

async function start(): Promise<void> {
  // If the app has called init itself, this fails, and the app's settings stand.
  await init({ threads: await threadCount() }).catch(async (error: unknown) => {
    if (!(error instanceof NdError && error.code === 'argument')) throw error;
    await init();
  });
  env.wasm.numThreads = runtime().threads;
}

const backend: Backend = {
  // onnxruntime-common would keep a failure of this for good, so each session starts the module.
  init: () => Promise.resolve(),
  async createInferenceSessionHandler(model, options = {}) {
    await start();
    const sd = await openModel(model, options.externalData);
    try {
      return new LabelledSession(sd, options);
    } catch (error) {
      sd.dispose();
      throw error;
    }
  },
};

const refusal = (names: string[]): NdError =>
  new NdError(
    'unsupported',
    `nd4wasm computes on the CPU, not on ${names.join(' or ')}: add 'wasm' to executionProviders`,
  );

const hasOnnxRuntime = (): boolean => Boolean(env.versions.web ?? env.versions.node);

/** onnxruntime-common keeps the first backend of each name. */
function takeProviderNames(): void {
  const taken: Backend = {
    ...backend,
    createInferenceSessionHandler(model, options) {
      if (hasOnnxRuntime()) {
        console.warn('This session runs on nd4wasm. To use onnxruntime too, import it first.');
      }
      return backend.createInferenceSessionHandler(model, options);
    },
  };
  for (const name of CPU_NAMES) registerBackend(name, taken, PRIORITY);
  const refusing = { ...backend, init: (name: string) => Promise.reject(refusal([name])) };
  // One of negative priority is tried only if it is asked for.
  for (const name of DEVICE_NAMES) registerBackend(name, refusing, -1);
}

function withOwnProvider(options: Options = {}): Options {
  const names = (options.executionProviders ?? []).map((p) => (typeof p === 'string' ? p : p.name));
  if (names.length > 0 && !names.some((name) => [OWN_NAME, ...CPU_NAMES].includes(name))) {
    throw refusal(names);
  }
  return { ...options, executionProviders: [OWN_NAME] };
}

async function createOnOwnProvider(model: ArrayBuffer, ...rest: unknown[]) {
  if (typeof rest[0] !== 'number') {
    return InferenceSession.create(model, withOwnProvider(rest[0] as Options));
  }
  const [offset, length = model.byteLength - offset, options] = rest as [number, number?, Options?];
  return InferenceSession.create(model, offset, length, withOwnProvider(options));
}

/**
 * Gives the class whose sessions run here. That is onnxruntime-common's own, unless onnxruntime has
 * been imported already and holds the providers' names.
 */
export function install(): typeof InferenceSession {
  registerBackend(OWN_NAME, backend, -1);
  if (!hasOnnxRuntime()) {
    takeProviderNames();
    return InferenceSession;
  }
  return new Proxy(InferenceSession, {
    get: (target, key): unknown =>
      key === 'create' ? createOnOwnProvider : Reflect.get(target, key),
  });
}
