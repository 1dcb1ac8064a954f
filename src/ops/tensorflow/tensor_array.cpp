// TensorFlow 1's lists, which ops change in place. Each run makes its own, and the `flow` that
// passes from op to op only puts them in order.
#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/registry/call.h"
#include "ops/tensorflow/families.h"
#include "ops/tensorflow/list_elements.h"

namespace nd::tensorflow {
namespace {

using Sizes = std::optional<Dims>;

ArrayList& writable(const NDArray& handle) { return const_cast<ArrayList&>(ArrayList::in(handle)); }

Arrays create(int64_t size, DType dtype, const Sizes& shape, bool grows) {
  if (inferring()) return {list_type(), list_type()};
  ArrayList list(dtype, partial_shape(shape), size);
  list.grows = grows;
  return {list.on_edge(), scalar(0, DType::kFloat32)};
}

NDArray write(const NDArray& handle, int64_t index, const NDArray& value, const NDArray& flow) {
  if (inferring()) return flow;
  ArrayList& list = writable(handle);
  if (index < list.size() && list.get(index)) {
    fail(ErrorCode::kArgument, "element ", index, " has been written already");
  }
  list.set(index, value);
  return flow;
}

NDArray scatter(const NDArray& handle, const Dims& indices, const NDArray& x, const NDArray& flow) {
  if (!inferring()) scatter_elements(writable(handle), indices, x);
  return flow;
}

NDArray split(const NDArray& handle, const NDArray& x, const Dims& lengths, const NDArray& flow) {
  if (!inferring()) split_elements(writable(handle), lengths, x);
  return flow;
}

NDArray read(const NDArray& handle, int64_t index, const NDArray& /*flow*/, DType dtype) {
  if (inferring()) throw ShapeNotKnown{};
  return read_element(list_of(handle, dtype), index, {});
}

NDArray gather(const NDArray& handle, const NDArray& indices, const NDArray& /*flow*/, DType dtype,
               const Sizes& shape) {
  if (inferring()) return elements_type(dtype, {kUnknown}, partial_shape(shape));
  require_rank_of("indices", indices, 1);
  return stack_elements(list_of(handle, dtype), known_integers(indices), partial_shape(shape));
}

Arrays concat(const NDArray& handle, const NDArray& /*flow*/, DType dtype, const Sizes& row) {
  if (inferring()) {
    return {elements_type(dtype, {kUnknown}, partial_shape(row)),
            NDArray::without_data(DType::kInt64, {kUnknown})};
  }
  return concat_elements(list_of(handle, dtype), partial_shape(row ? Dims{-1} + *row : row), {});
}

NDArray size(const NDArray& handle, const NDArray& /*flow*/) {
  if (inferring()) return NDArray::without_data(DType::kInt32, {});
  return scalar(static_cast<double>(ArrayList::in(handle).size()), DType::kInt32);
}

constexpr uint8_t kFlags = kAnyRank | kVaries;

constexpr Op kOps[] = {
    {"tf._TensorArray(size: size, *, dtype: dtype, shape: ints?, grows: bool = false) "
     "-> handle: float32, flow: float32",
     "", bind<create>, kFlags},
    {"tf.TensorArrayWriteV3(handle: array, index: size, value: array, flow_in: array) "
     "-> flow_out: float32",
     "", bind<write>, kFlags},
    {"tf.TensorArrayScatterV3(handle: array, indices: shape, value: array, flow_in: array) "
     "-> flow_out: float32",
     "", bind<scatter>, kFlags},
    {"tf.TensorArraySplitV3(handle: array, value: array, lengths: shape, flow_in: array) "
     "-> flow_out: float32",
     "", bind<split>, kFlags},
    {"tf.TensorArrayReadV3(handle: array, index: size, flow_in: array, *, dtype: dtype) "
     "-> value: dtype",
     "", bind<read>, kFlags},
    {"tf.TensorArrayGatherV3(handle: array, indices: array, flow_in: array, *, dtype: dtype, "
     "element_shape: ints?) -> value: dtype",
     "", bind<gather>, kFlags},
    {"tf.TensorArrayConcatV3(handle: array, flow_in: array, *, dtype: dtype, "
     "element_shape_except0: ints?) -> value: dtype, lengths: int64",
     "", bind<concat>, kFlags},
    {"tf.TensorArraySizeV3(handle: array, flow_in: array) -> size: int32", "", bind<size>, kFlags},
};

}  // namespace

std::span<const Op> tensor_array_ops() { return kOps; }

}  // namespace nd::tensorflow
