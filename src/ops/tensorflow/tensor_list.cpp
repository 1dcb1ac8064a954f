// TensorFlow 2's lists, which are values: an op that changes one gives a new one.
#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/sizes.h"
#include "ops/tensorflow/families.h"
#include "ops/tensorflow/list_elements.h"
#include "primitives/shape/views.h"

namespace nd::tensorflow {
namespace {

NDArray reserve(const NDArray& shape, int64_t size, DType dtype) {
  return inferring() ? list_type() : ArrayList(dtype, partial_shape(shape), size).on_edge();
}

NDArray scatter_into(const NDArray& handle, const NDArray& x, const Dims& indices) {
  if (inferring()) return list_type();
  ArrayList list = ArrayList::in(handle);
  list.grows = true;
  scatter_elements(list, indices, x);
  return list.on_edge();
}

NDArray scatter_new(const NDArray& x, const Dims& indices, const NDArray& shape, int64_t size) {
  return scatter_into(reserve(shape, size == -1 ? 0 : size, x.dtype()), x, indices);
}

NDArray from_tensor(const NDArray& x, const NDArray& shape) {
  if (inferring()) return list_type();
  require_min_rank_of("tensor", x, 1);
  ArrayList list(x.dtype(), merge_partial(partial_shape(shape), x.shape().from(1)), x.dim(0));
  scatter_elements(list, Dims::iota(x.dim(0)), x);
  return list.on_edge();
}

NDArray split(const NDArray& x, const NDArray& shape, const Dims& lengths) {
  if (inferring()) return list_type();
  ArrayList list(x.dtype(), partial_shape(shape), std::ssize(lengths));
  split_elements(list, lengths, x);
  return list.on_edge();
}

NDArray set_item(const NDArray& handle, int64_t index, const NDArray& item, bool grows) {
  if (inferring()) return list_type();
  ArrayList list = ArrayList::in(handle);
  list.grows = grows;
  list.set(index, item);
  return list.on_edge();
}

NDArray push_back(const NDArray& handle, const NDArray& item) {
  return inferring() ? list_type() : set_item(handle, ArrayList::in(handle).size(), item, true);
}

NDArray resize(const NDArray& handle, int64_t size) {
  if (inferring()) return list_type();
  ArrayList list = ArrayList::in(handle);
  list.resize(size);
  return list.on_edge();
}

NDArray get_item(const NDArray& handle, int64_t index, const NDArray& shape, DType dtype) {
  if (inferring()) return elements_type(dtype, {}, partial_shape(shape));
  return read_element(list_of(handle, dtype), index, partial_shape(shape));
}

Arrays pop_back(const NDArray& handle, const NDArray& shape, DType dtype) {
  const int64_t last = inferring() ? kUnknown : ArrayList::in(handle).size() - 1;
  const NDArray item = get_item(handle, last, shape, dtype);
  return {resize(handle, last), item};
}

NDArray gather_items(const NDArray& handle, const Dims& indices, const NDArray& shape,
                     DType dtype) {
  if (inferring()) return elements_type(dtype, {std::ssize(indices)}, partial_shape(shape));
  return stack_elements(list_of(handle, dtype), indices, partial_shape(shape));
}

NDArray stack_items(const NDArray& handle, const NDArray& shape, DType dtype, int64_t count) {
  if (inferring()) return elements_type(dtype, with_unknowns({count}), partial_shape(shape));
  const int64_t size = ArrayList::in(handle).size();
  if (count != -1 && count != size) {
    fail(ErrorCode::kShape, "expected a list of ", count, " arrays, got ", size);
  }
  return gather_items(handle, Dims::iota(size), shape, dtype);
}

Arrays concat_items(const NDArray& handle, const NDArray& shape, const std::optional<Dims>& lengths,
                    DType dtype) {
  if (inferring()) throw ShapeNotKnown{};
  return concat_elements(list_of(handle, dtype), partial_shape(shape), lengths.value_or(Dims()));
}

NDArray length(const NDArray& handle) {
  if (inferring()) return NDArray::without_data(DType::kInt32, {});
  return scalar(static_cast<double>(ArrayList::in(handle).size()), DType::kInt32);
}

NDArray element_shape(const NDArray& handle, DType dtype) {
  if (inferring()) throw ShapeNotKnown{};
  PartialShape shape = ArrayList::in(handle).element_shape;
  if (!shape) return scalar(-1, dtype);
  std::ranges::replace(*shape, kUnknown, -1);
  return size_vector(*shape, dtype);
}

/// Inference must not make a list, which only a run can hold.
constexpr uint8_t kFlags = kAnyRank | kVaries;

constexpr Op kOps[] = {
    {"tf.TensorListReserve(element_shape: array, num_elements: size, *, element_dtype: dtype) "
     "-> output_handle: float32",
     "", bind<reserve>, kFlags},
    {"tf.TensorListFromTensor(tensor: array, element_shape: array) -> output_handle: float32", "",
     bind<from_tensor>, kFlags},
    {"tf.TensorListScatter(tensor: array, indices: shape, element_shape: array, "
     "num_elements: size = -1) -> output_handle: float32",
     "", bind<scatter_new>, kFlags},
    {"tf.TensorListScatterIntoExistingList(input_handle: array, tensor: array, indices: shape) "
     "-> output_handle: float32",
     "", bind<scatter_into>, kFlags},
    {"tf.TensorListSplit(tensor: array, element_shape: array, lengths: shape) "
     "-> output_handle: float32",
     "", bind<split>, kFlags},
    {"tf.TensorListSetItem(input_handle: array, index: size, item: array, *, "
     "resize_if_index_out_of_bounds: bool = false) -> output_handle: float32",
     "", bind<set_item>, kFlags},
    {"tf.TensorListPushBack(input_handle: array, tensor: array) -> output_handle: float32", "",
     bind<push_back>, kFlags},
    {"tf.TensorListResize(input_handle: array, size: size) -> output_handle: float32", "",
     bind<resize>, kFlags},
    {"tf.TensorListPopBack(input_handle: array, element_shape: array, *, element_dtype: dtype) "
     "-> output_handle: float32, tensor: element_dtype",
     "", bind<pop_back>, kFlags},
    {"tf.TensorListGetItem(input_handle: array, index: size, element_shape: array, *, "
     "element_dtype: dtype) -> item: element_dtype",
     "", bind<get_item>, kFlags},
    {"tf.TensorListGather(input_handle: array, indices: shape, element_shape: array, *, "
     "element_dtype: dtype) -> values: element_dtype",
     "", bind<gather_items>, kFlags},
    {"tf.TensorListStack(input_handle: array, element_shape: array, *, element_dtype: dtype, "
     "num_elements: int = -1) -> tensor: element_dtype",
     "", bind<stack_items>, kFlags},
    {"tf.TensorListConcatV2(input_handle: array, element_shape: array?, leading_dims: ints?, *, "
     "element_dtype: dtype) -> tensor: element_dtype, lengths: int64",
     "", bind<concat_items>, kFlags},
    {"tf.TensorListLength(input_handle: array) -> length: int32", "", bind<length>, kFlags},
    {"tf.TensorListElementShape(input_handle: array, *, shape_type: dtype) "
     "-> element_shape: shape_type",
     "", bind<element_shape>, kFlags},
};

}  // namespace

std::span<const Op> tensor_list_ops() { return kOps; }

}  // namespace nd::tensorflow
