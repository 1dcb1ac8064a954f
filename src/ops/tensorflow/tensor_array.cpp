// TensorFlow 1's lists, which ops change in place. Each run makes its own, and the `flow` that
// passes from op to op only puts them in order.
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/registry/call.h"
#include "ops/sizes.h"
#include "ops/tensorflow/families.h"
#include "ops/tensorflow/list_elements.h"

namespace nd::tensorflow {
namespace {

using Sizes = std::optional<Dims>;

ArrayList& writable(const NDArray& handle) { return const_cast<ArrayList&>(ArrayList::in(handle)); }

Arrays create(int64_t size, DType dtype, const Sizes& shape, bool grows) {
  ArrayList list(dtype, partial_shape(shape), size);
  list.grows = grows;
  return {list.on_edge(), scalar(0, DType::kFloat32)};
}

Arrays infer_create() { return {list_type(), scalar_type<DType::kFloat32>()}; }

NDArray write(const NDArray& handle, int64_t index, const NDArray& value, const NDArray& flow) {
  ArrayList& list = writable(handle);
  if (index < list.size() && list.get(index)) {
    fail(ErrorCode::kArgument, "element ", index, " has been written already");
  }
  list.set(index, value);
  return flow;
}

NDArray scatter(const NDArray& handle, const Dims& indices, const NDArray& x, const NDArray& flow) {
  scatter_elements(writable(handle), indices, x);
  return flow;
}

NDArray split(const NDArray& handle, const NDArray& x, const Dims& lengths, const NDArray& flow) {
  split_elements(writable(handle), lengths, x);
  return flow;
}

NDArray read(const NDArray& handle, int64_t index, const NDArray& /*flow*/, DType dtype) {
  return read_element(list_of(handle, dtype), index, {});
}

NDArray gather(const NDArray& handle, const NDArray& indices, const NDArray& /*flow*/, DType dtype,
               const Sizes& shape) {
  require_rank_of("indices", indices, 1);
  return stack_elements(list_of(handle, dtype), known_integers(indices), partial_shape(shape));
}

NDArray infer_gather(const NDArray& /*handle*/, const NDArray& /*indices*/, const NDArray& /*flow*/,
                     DType dtype, const Sizes& shape) {
  return elements_type(dtype, {kUnknown}, partial_shape(shape));
}

Arrays concat(const NDArray& handle, const NDArray& /*flow*/, DType dtype, const Sizes& row) {
  return concat_elements(list_of(handle, dtype), partial_shape(row ? Dims{-1} + *row : row), {});
}

Arrays infer_concat(const NDArray& /*handle*/, const NDArray& /*flow*/, DType dtype,
                    const Sizes& row) {
  return {elements_type(dtype, {kUnknown}, partial_shape(row)),
          NDArray::without_data(DType::kInt64, {kUnknown})};
}

NDArray size(const NDArray& handle, const NDArray& /*flow*/) {
  return scalar(static_cast<double>(ArrayList::in(handle).size()), DType::kInt32);
}

NDArray infer_flow(const Arguments& arguments) {
  return arguments.array(arguments.schema().index_of("flow_in"));
}

constexpr uint16_t kFlags = kAnyRank | kVaries;

constexpr Op kOps[] = {
    {"tf._TensorArray(size: size, *, dtype: dtype, shape: ints?, grows: bool = false) "
     "-> handle: float32, flow: float32",
     "", bind_with_infer<create, infer_create>, kFlags},
    {"tf.TensorArrayWriteV3(list handle: array, index: size, value: array, flow_in: array) "
     "-> flow_out: float32",
     "", bind_with_infer<write, infer_flow>, kFlags},
    {"tf.TensorArrayScatterV3(list handle: array, indices: shape, value: array, flow_in: array) "
     "-> flow_out: float32",
     "", bind_with_infer<scatter, infer_flow>, kFlags},
    {"tf.TensorArraySplitV3(list handle: array, value: array, lengths: shape, flow_in: array) "
     "-> flow_out: float32",
     "", bind_with_infer<split, infer_flow>, kFlags},
    {"tf.TensorArrayReadV3(list handle: array, index: size, flow_in: array, *, dtype: dtype) "
     "-> value: dtype",
     "", bind_with_infer<read, unknown_rank>, kFlags},
    {"tf.TensorArrayGatherV3(list handle: array, indices: array, flow_in: array, *, dtype: dtype, "
     "element_shape: ints?) -> value: dtype",
     "", bind_with_infer<gather, infer_gather>, kFlags},
    {"tf.TensorArrayConcatV3(list handle: array, flow_in: array, *, dtype: dtype, "
     "element_shape_except0: ints?) -> value: dtype, lengths: int64",
     "", bind_with_infer<concat, infer_concat>, kFlags},
    {"tf.TensorArraySizeV3(list handle: array, flow_in: array) -> size: int32", "",
     bind_with_infer<size, scalar_type<DType::kInt32>>, kFlags},
};

}  // namespace

std::span<const Op> tensor_array_ops() { return kOps; }

}  // namespace nd::tensorflow
