// The public API.
import './generated/methods.js';

export { array, asarray, fromBytes } from './array/create.js';
export * from './array/dtype-info.js';
export { NDArray } from './array/ndarray.js';
export type { Integer, Integers, Nested, Operand, Slice } from './array/operand.js';
export type { NamedArrays } from './array/tree.js';
export { keep, scope } from './array/ownership.js';
export * from './constants.js';
export type { Complex, ComplexDType, DType, FloatDType } from './core/dtype.js';
export { type ErrorCode, NdError } from './core/error.js';
export type { ArrayType, Signature, StatedValue } from './core/native.js';
export type { DataOf, TypedArray } from './core/typed-array.js';
export { importDl4j } from './dl4j/archive.js';
export { loadNpy, loadNpz, saveNpy, saveNpz } from './files/numpy.js';
export type { LoadOptions, LoadProgress } from './files/loading.js';
export { type ExportedValue, exportOnnx, type ExportOptions } from './export/export-onnx.js';
export type { ImportOptions } from './files/model.js';
export { importOnnx, type OnnxImportOptions } from './files/onnx.js';
export { loadSafetensors, saveSafetensors } from './files/plain-safetensors.js';
export type { FileSource } from './files/read.js';
export type { FolderSource } from './files/folder.js';
export { importSameDiff, type SameDiffImportOptions } from './files/samediff.js';
export { importSavedModel, type SavedModelOptions } from './files/saved-model.js';
export { importTensorFlow } from './files/tensorflow.js';
export * as fft from './generated/fft.js';
export * as initializers from './generated/initializers.js';
export * as linalg from './generated/linalg.js';
export * as loss from './generated/loss.js';
export * as metrics from './generated/metrics.js';
export * as nn from './generated/nn.js';
export * from './generated/root.js';
export { variance as var } from './generated/root.js';
export { checkGradient, type GradientCheck } from './gradients/check.js';
export { customGradient } from './gradients/custom.js';
export {
  grad,
  hessian,
  jacobian,
  jvp,
  type Pullback,
  valueAndGrad,
  vjp,
} from './gradients/transforms.js';
export { cond, scan, whileLoop } from './transforms/control-flow.js';
export { type Compiled, jit } from './transforms/jit.js';
export { type BatchAxes, vmap } from './transforms/vmap.js';
export type { Dataset } from './train/batches.js';
export type { FitHistory, FitOptions, FitProgress } from './train/fit-options.js';
export { minimize, type MinimizeOptions, type Minimum } from './train/minimize.js';
export { butter, type ButterOptions } from './science/butter.js';
export { curveFit, type CurveFitOptions } from './science/curve-fit.js';
export type { IvpEvent } from './science/events.js';
export {
  leastSquares,
  type LeastSquaresResult,
  type SearchOptions,
} from './science/least-squares.js';
export type { PiecewisePolynomial } from './science/piecewise.js';
export { type IvpOptions, type IvpSolution, solveIvp } from './science/solve-ivp.js';
export { cubicSpline, type CubicSplineOptions } from './science/spline.js';
export * as schedules from './train/schedules.js';
export type { TrainingInfo } from './train/state.js';
export type { Updater, UpdaterOptions } from './train/updater.js';
export * as updaters from './train/updaters.js';
export type { LoraOptions } from './tuning/lora.js';
export type { WeightChoice, WeightFilter, WeightInfo } from './tuning/weights.js';
export { Generator } from './generator.js';
export type { NodeInfo, NodeTime } from './graph/nodes.js';
export { quantize, type QuantizeOptions } from './graph/quantize.js';
export {
  type Feeds,
  type OutputOptions,
  type RunOptions,
  SameDiff,
  type ValueInfo,
} from './graph/samediff.js';
export { SDVariable } from './graph/sd-variable.js';
export * as image from './image.js';
export * as layers from './layers.js';
export * as nd4j from './nd4j.js';
export { average, gradient, histogram2d, lfilter, polyfit, sosfilt } from './ops/numpy-forms.js';
export { DynamicCustomOp } from './ops/custom-op.js';
export { exec } from './ops/exec.js';
export type { GenericArguments } from './ops/generic-call.js';
export { inferOutputs, type TypeSpec } from './ops/infer.js';
export { opInfo, type OpInfo, ops } from './ops/info.js';
export { Lu, OneHot, RandomBernoulli, RandomPoisson, Rank } from './ops/nd4j-classes.js';
export * as random from './random.js';
export {
  init,
  type InitOptions,
  memory,
  type MemoryInfo,
  runtime,
  type RuntimeInfo,
} from './runtime.js';
