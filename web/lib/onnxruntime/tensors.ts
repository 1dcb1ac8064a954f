// Between onnxruntime's tensors and arrays.
import { Tensor } from 'onnxruntime-common';
import { type ComplexDType, type DType, fromBytes, type NDArray, NdError } from '../index.js';
import type { HeldOutput } from './held-outputs.js';

type NumericType = Exclude<DType, 'bfloat16' | ComplexDType>;

/** Tensor turns the bits of float16 into a Float16Array, if the engine has that. */
const TYPED_ARRAYS = {
  bool: Uint8Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  float16: Uint16Array,
  float32: Float32Array,
  float64: Float64Array,
} satisfies Record<NumericType, unknown>;

function checkType(type: string, role: string): NumericType {
  if (Object.hasOwn(TYPED_ARRAYS, type)) return type as NumericType;
  throw new NdError('unsupported', `${role}: tensors of type ${type} are not supported`);
}

function tensorOfBytes(type: NumericType, bytes: Uint8Array<ArrayBuffer>, dims?: number[]): Tensor {
  return new Tensor(type, new TYPED_ARRAYS[type](bytes.buffer), dims);
}

/** A copy of the array, which is that output. */
export const tensorOf = (name: string, x: NDArray): Tensor =>
  tensorOfBytes(checkType(x.dtype, `output '${name}'`), x.bytes(), [...x.shape]);

/** The tensors whose elements have not been read yet. */
const unread = new WeakMap<object, HeldOutput>();

/**
 * A tensor whose elements are copied out when they are first read. Its methods all go through the
 * field `cpuData`, and so do apps that post a tensor or read that field themselves.
 */
export function deferredTensor(name: string, held: HeldOutput): Tensor {
  const type = checkType(held.dtype, `output '${name}'`);
  const tensor = tensorOfBytes(type, new Uint8Array());
  const dims = [...held.shape];
  let data: unknown;
  const settle = (value: unknown) => {
    data = value;
    unread.get(tensor)?.release();
    unread.delete(tensor);
    // A frozen tensor keeps its getter.
    Reflect.defineProperty(tensor, 'cpuData', { value, writable: true });
  };
  const read = () => {
    const bytes = unread.get(tensor)?.takeBytes();
    if (bytes) settle(tensorOfBytes(type, bytes).data);
    return data;
  };
  unread.set(tensor, held);
  Object.assign(tensor, { dims, size: dims.reduce((a, b) => a * b, 1) });
  return Object.defineProperty(tensor, 'cpuData', { get: read, set: settle });
}

/** The output that a feed still stands for, if nobody can have changed its elements. */
export const heldBehind = (tensor: unknown): HeldOutput | undefined => unread.get(tensor as object);

/** The feed as a new array, or a new view. Another copy of the class Tensor will do. */
export function arrayOf(name: string, tensor: Tensor): NDArray {
  const role = `input '${name}'`;
  if (typeof tensor?.type !== 'string' || !Array.isArray(tensor.dims)) {
    throw new NdError('argument', `${role} is not a Tensor`);
  }
  const { location = 'cpu', dims: shape } = tensor;
  if (location === 'none') throw new NdError('disposed', `${role} has been disposed`);
  if (!location.startsWith('cpu')) {
    throw new NdError('unsupported', `${role} is in a ${location}: call its getData() first`);
  }
  const dtype = checkType(tensor.type, role);
  return heldBehind(tensor)?.view(shape) ?? fromBytes(tensor.data as Uint8Array, { dtype, shape });
}

/** Writes a result into the tensor that the caller has given for it. */
export function fill(name: string, target: Tensor, result: Tensor): Tensor {
  const [expected, given] = [result, target].map(
    ({ type, dims }) => `${type} [${dims.join(', ')}]`,
  );
  if (expected !== given) {
    const code = target.type === result.type ? 'shape' : 'dtype';
    throw new NdError(code, `output '${name}' is ${expected}, but its tensor is ${given}`);
  }
  if (target.type === 'string') {
    Object.assign(target.data, result.data);
    return target;
  }
  const bytesOf = ({ data }: Tensor) => {
    const { buffer, byteOffset, byteLength } = data as ArrayBufferView;
    return new Uint8Array(buffer, byteOffset, byteLength);
  };
  bytesOf(target).set(bytesOf(result));
  return target;
}
