// TensorFlow 2's lists, which are values: an op that changes one gives a new one.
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
  return ArrayList(dtype, partial_shape(shape), size).on_edge();
}

NDArray scatter_into(const NDArray& handle, const NDArray& x, const Dims& indices) {
  ArrayList list = ArrayList::in(handle);
  list.grows = true;
  scatter_elements(list, indices, x);
  return list.on_edge();
}

NDArray scatter_new(const NDArray& x, const Dims& indices, const NDArray& shape, int64_t size) {
  return scatter_into(reserve(shape, size == -1 ? 0 : size, x.dtype()), x, indices);
}

NDArray from_tensor(const NDArray& x, const NDArray& shape) {
  require_min_rank_of("tensor", x, 1);
  ArrayList list(x.dtype(), merge_partial(partial_shape(shape), x.shape().from(1)), x.dim(0));
  scatter_elements(list, Dims::iota(x.dim(0)), x);
  return list.on_edge();
}

NDArray split(const NDArray& x, const NDArray& shape, const Dims& lengths) {
  ArrayList list(x.dtype(), partial_shape(shape), std::ssize(lengths));
  split_elements(list, lengths, x);
  return list.on_edge();
}

NDArray set_item(const NDArray& handle, int64_t index, const NDArray& item, bool grows) {
  ArrayList list = ArrayList::in(handle);
  list.grows = grows;
  list.set(index, item);
  return list.on_edge();
}

NDArray push_back(const NDArray& handle, const NDArray& item) {
  return set_item(handle, ArrayList::in(handle).size(), item, true);
}

NDArray resize(const NDArray& handle, int64_t size) {
  ArrayList list = ArrayList::in(handle);
  list.resize(size);
  return list.on_edge();
}

NDArray get_item(const NDArray& handle, int64_t index, const NDArray& shape, DType dtype) {
  return read_element(list_of(handle, dtype), index, partial_shape(shape));
}

NDArray infer_item(const NDArray& /*handle*/, int64_t /*index*/, const NDArray& shape,
                   DType dtype) {
  return elements_type(dtype, {}, partial_shape(shape));
}

Arrays pop_back(const NDArray& handle, const NDArray& shape, DType dtype) {
  const int64_t last = ArrayList::in(handle).size() - 1;
  const NDArray item = get_item(handle, last, shape, dtype);
  return {resize(handle, last), item};
}

Arrays infer_pop_back(const NDArray& /*handle*/, const NDArray& shape, DType dtype) {
  return {list_type(), elements_type(dtype, {}, partial_shape(shape))};
}

NDArray gather_items(const NDArray& handle, const Dims& indices, const NDArray& shape,
                     DType dtype) {
  return stack_elements(list_of(handle, dtype), indices, partial_shape(shape));
}

NDArray infer_gather(const NDArray& /*handle*/, const Dims& indices, const NDArray& shape,
                     DType dtype) {
  return elements_type(dtype, {std::ssize(indices)}, partial_shape(shape));
}

NDArray stack_items(const NDArray& handle, const NDArray& shape, DType dtype, int64_t count) {
  const int64_t size = ArrayList::in(handle).size();
  if (count != -1 && count != size) {
    fail(ErrorCode::kShape, "expected a list of ", count, " arrays, got ", size);
  }
  return gather_items(handle, Dims::iota(size), shape, dtype);
}

NDArray infer_stack(const NDArray& /*handle*/, const NDArray& shape, DType dtype, int64_t count) {
  return elements_type(dtype, with_unknowns({count}), partial_shape(shape));
}

Arrays concat_items(const NDArray& handle, const NDArray& shape, const std::optional<Dims>& lengths,
                    DType dtype) {
  return concat_elements(list_of(handle, dtype), partial_shape(shape), lengths.value_or(Dims()));
}

NDArray length(const NDArray& handle) {
  return scalar(static_cast<double>(ArrayList::in(handle).size()), DType::kInt32);
}

NDArray element_shape(const NDArray& handle, DType dtype) {
  PartialShape shape = ArrayList::in(handle).element_shape;
  if (!shape) return scalar(-1, dtype);
  std::ranges::replace(*shape, kUnknown, -1);
  return size_vector(*shape, dtype);
}

/// Inference must not make a list, which only a run can hold.
constexpr uint16_t kFlags = kAnyRank | kVaries;

constexpr Op kOps[] = {
    {"tf.TensorListReserve(element_shape: array, num_elements: size, *, element_dtype: dtype) "
     "-> output_handle: float32",
     "", bind_with_infer<reserve, list_type>, kFlags | kComplex},
    {"tf.TensorListFromTensor(tensor: array, element_shape: array) -> output_handle: float32", "",
     bind_with_infer<from_tensor, list_type>, kFlags | kComplex},
    {"tf.TensorListScatter(tensor: array, indices: shape, element_shape: array, "
     "num_elements: size = -1) -> output_handle: float32",
     "", bind_with_infer<scatter_new, list_type>, kFlags | kComplex},
    {"tf.TensorListScatterIntoExistingList(list input_handle: array, tensor: array, indices: "
     "shape) "
     "-> output_handle: float32",
     "", bind_with_infer<scatter_into, list_type>, kFlags | kComplex},
    {"tf.TensorListSplit(tensor: array, element_shape: array, lengths: shape) "
     "-> output_handle: float32",
     "", bind_with_infer<split, list_type>, kFlags | kComplex},
    {"tf.TensorListSetItem(list input_handle: array, index: size, item: array, *, "
     "resize_if_index_out_of_bounds: bool = false) -> output_handle: float32",
     "", bind_with_infer<set_item, list_type>, kFlags | kComplex},
    {"tf.TensorListPushBack(list input_handle: array, tensor: array) -> output_handle: float32", "",
     bind_with_infer<push_back, list_type>, kFlags | kComplex},
    {"tf.TensorListResize(list input_handle: array, size: size) -> output_handle: float32", "",
     bind_with_infer<resize, list_type>, kFlags | kComplex},
    {"tf.TensorListPopBack(list input_handle: array, element_shape: array, *, element_dtype: "
     "dtype) "
     "-> output_handle: float32, tensor: element_dtype",
     "", bind_with_infer<pop_back, infer_pop_back>, kFlags | kComplex},
    {"tf.TensorListGetItem(list input_handle: array, index: size, element_shape: array, *, "
     "element_dtype: dtype) -> item: element_dtype",
     "", bind_with_infer<get_item, infer_item>, kFlags | kComplex},
    {"tf.TensorListGather(list input_handle: array, indices: shape, element_shape: array, *, "
     "element_dtype: dtype) -> values: element_dtype",
     "", bind_with_infer<gather_items, infer_gather>, kFlags | kComplex},
    {"tf.TensorListStack(list input_handle: array, element_shape: array, *, element_dtype: dtype, "
     "num_elements: int = -1) -> tensor: element_dtype",
     "", bind_with_infer<stack_items, infer_stack>, kFlags | kComplex},
    {"tf.TensorListConcatV2(list input_handle: array, element_shape: array?, leading_dims: ints?, "
     "*, "
     "element_dtype: dtype) -> tensor: element_dtype, lengths: int64",
     "", bind_with_infer<concat_items, unknown_rank>, kFlags | kComplex},
    {"tf.TensorListLength(list input_handle: array) -> length: int32", "",
     bind_with_infer<length, scalar_type<DType::kInt32>>, kFlags | kComplex},
    {"tf.TensorListElementShape(list input_handle: array, *, shape_type: dtype) "
     "-> element_shape: shape_type",
     "", bind_with_infer<element_shape, unknown_rank>, kFlags | kComplex},
};

}  // namespace

std::span<const Op> tensor_list_ops() { return kOps; }

}  // namespace nd::tensorflow
