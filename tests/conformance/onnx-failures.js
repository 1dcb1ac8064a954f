/** The cases of ONNX's suite that do not pass, each with its reason. This list may only shrink. */
export const ONNX_FAILURES = {};
