// nd4wasm/onnxruntime: the API of onnxruntime-web, which is onnxruntime-common's with a backend.
import * as common from 'onnxruntime-common';
import { install } from './onnxruntime/backend.js';

export * from 'onnxruntime-common';

/** @internal Its types are those of onnxruntime-common. */
export const InferenceSession = install();

const api: typeof common = { ...common, InferenceSession };
export default api;
