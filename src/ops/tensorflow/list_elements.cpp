#include "ops/tensorflow/list_elements.h"

#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/registry/call.h"
#include "ops/sizes.h"
#include "primitives/convert.h"
#include "primitives/shape/join.h"

namespace nd::tensorflow {
namespace {

bool is_complete(const PartialShape& shape) { return shape && !shape->contains(kUnknown); }

NDArray zeros_for_unset(const ArrayList& list, const Shape& leading, const PartialShape& shape) {
  if (!is_complete(shape)) {
    fail(ErrorCode::kShape, "the list has no such element, and its elements' shape is not known");
  }
  return filled(leading + *shape, 0.0, list.dtype);
}

/// The shape that the list and these elements of it have in common, apart from axis 0 if `ragged`.
PartialShape common_shape(const ArrayList& list, const Dims& indices, PartialShape shape,
                          bool ragged) {
  shape = merge_partial(shape, list.element_shape);
  for (int64_t index : indices) {
    const NDArray element = list.get(index);
    if (!element) continue;
    Shape own = element.shape();
    if (ragged && !own.empty()) own[0] = kUnknown;
    shape = merge_partial(shape, own);
  }
  return shape;
}

}  // namespace

PartialShape partial_shape(const std::optional<Dims>& sizes) {
  return sizes ? PartialShape(with_unknowns(*sizes)) : std::nullopt;
}

PartialShape partial_shape(const NDArray& sizes) {
  if (!sizes || !sizes.has_rank() || sizes.ndim() == 0 || sizes.size() == kUnknown) return {};
  if (sizes.size() > int64_t{kMaxAxes}) {
    fail(ErrorCode::kLimit, "expected at most ", kMaxAxes, " axes, got ", sizes.size());
  }
  return sizes.has_data() ? with_unknowns(known_integers(sizes))
                          : Shape::filled(sizes.size(), kUnknown);
}

PartialShape merge_partial(const PartialShape& a, const PartialShape& b) {
  if (!a || !b) return a ? a : b;
  if (!shapes_agree(*a, *b)) {
    fail(ErrorCode::kShape, "expected elements of one shape, got ", *a, " and ", *b);
  }
  return merge_shapes(*a, *b);
}

NDArray elements_type(DType dtype, const Shape& leading, const PartialShape& element) {
  return element ? NDArray::without_data(dtype, leading + *element) : NDArray::without_rank(dtype);
}

const ArrayList& list_of(const NDArray& handle, DType dtype) {
  const ArrayList& list = ArrayList::in(handle);
  if (list.dtype != dtype) {
    fail(ErrorCode::kDType, "expected a list of ", dtype, ", got one of ", list.dtype);
  }
  return list;
}

NDArray read_element(const ArrayList& list, int64_t index, const PartialShape& shape) {
  if (NDArray element = list.get(index)) {
    // Inference has taken the caller's shape on trust.
    merge_partial(shape, element.shape());
    return element;
  }
  const PartialShape known = merge_partial(shape, list.element_shape);
  return zeros_for_unset(
      list, {},
      is_complete(known) ? known : common_shape(list, Dims::iota(list.size()), known, false));
}

NDArray stack_elements(const ArrayList& list, const Dims& indices, const PartialShape& shape) {
  const PartialShape common = common_shape(list, indices, shape, false);
  if (indices.empty()) return zeros_for_unset(list, {0}, common);
  Arrays elements;
  for (int64_t index : indices) elements.push_back(read_element(list, index, common));
  return stack(elements, 0);
}

Arrays concat_elements(const ArrayList& list, const PartialShape& shape, const Dims& lengths) {
  const Dims indices = Dims::iota(list.size());
  const PartialShape common = common_shape(list, indices, shape, true);
  if (common && common->empty()) fail(ErrorCode::kShape, "cannot join scalars along an axis");
  const PartialShape row = common ? PartialShape(common->from(1)) : std::nullopt;
  Arrays parts{zeros_for_unset(list, {0}, row)};
  Dims sizes;
  for (int64_t index : indices) {
    NDArray part = list.get(index);
    if (!part) {
      const bool is_listed = (*common)[0] == kUnknown && index < std::ssize(lengths);
      part = zeros_for_unset(list, {}, is_listed ? Shape{lengths[index]} + *row : *common);
    }
    sizes.push_back(part.dim(0));
    parts.push_back(part);
  }
  return {concat(parts, 0), int64_vector(sizes)};
}

void scatter_elements(ArrayList& list, const Dims& indices, const NDArray& x) {
  require_min_rank_of("the elements", x, 1);
  require_shape_of("the elements", x, Shape{std::ssize(indices)} + x.shape().from(1));
  const Arrays slices = unstack(x, 0);
  for (size_t i = 0; i < slices.size(); ++i) list.set(indices[i], slices[i]);
}

void split_elements(ArrayList& list, const Dims& lengths, const NDArray& x) {
  require_min_rank_of("the elements", x, 1);
  int64_t total = 0;
  for (int64_t length : lengths) {
    require_count("lengths", length);
    total = add_sizes(total, length);
  }
  require_shape_of("the elements", x, Shape{total} + x.shape().from(1));
  int64_t index = 0;
  for (const NDArray& piece : split_into(x, 0, lengths)) list.set(index++, piece);
}

}  // namespace nd::tensorflow
