// The ops that the importer builds Loop and Scan from.
#include <algorithm>

#include "array/elements.h"
#include "array/list.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/onnx/families.h"
#include "ops/registry/call.h"
#include "ops/sizes.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd::onnx {
namespace {

int64_t one_integer(const NDArray& x) {
  if (x.size() != 1) fail(ErrorCode::kShape, "expected one integer, got ", describe(x));
  return known_integers(x)[0];
}

NDArray count_of(int64_t count) { return scalar(static_cast<double>(count), DType::kInt64); }

NDArray goes_on(const NDArray& iteration, const NDArray& condition, const NDArray& count) {
  if (condition.dtype() != DType::kBool || condition.size() != 1) {
    fail(ErrorCode::kDType, "expected one bool for the condition, got ", describe(condition));
  }
  const bool has_more = !count || one_integer(iteration) < one_integer(count);
  return scalar(has_more && *condition.data<uint8_t>() != 0, DType::kBool);
}

NDArray next(const NDArray& iteration) {
  const int64_t done = one_integer(iteration);
  if (done < 0 || done >= int64_t{1} << 53) {
    fail(ErrorCode::kArgument, "expected a count of iterations, got ", done);
  }
  return count_of(done + 1);
}

NDArray common_length(const Arrays& inputs, const Dims& axes) {
  if (axes.size() != inputs.size()) fail(ErrorCode::kArgument, "expected an axis for each input");
  int64_t length = kUnknown;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!inputs[i].has_rank()) continue;
    const int64_t own = inputs[i].shape()[normalize_axis(axes[i], inputs[i].ndim())];
    if (!sizes_agree(length, own)) {
      fail(ErrorCode::kShape, "expected sequences of one length, got ", length, " and ", own);
    }
    if (own != kUnknown) length = own;
  }
  return length == kUnknown ? NDArray::without_data(DType::kInt64, {}) : count_of(length);
}

/// With `reversed_within`, the index counts back from that length.
NDArray item(const NDArray& x, const NDArray& index, const NDArray& reversed_within, int64_t axis) {
  const size_t along = normalize_axis(axis, x.ndim());
  int64_t place = one_integer(index);
  if (reversed_within && place >= 0)
    place = std::max<int64_t>(one_integer(reversed_within), 0) - 1 - place;
  if (place < 0 || place >= x.shape()[along]) {
    fail(ErrorCode::kShape, "a sequence of length ", x.shape()[along], " has no item ", place);
  }
  return squeeze(narrow(x, along, place, 1), {static_cast<int64_t>(along)});
}

NDArray infer_item(const NDArray& x, const NDArray& /*index*/, const NDArray& /*reversed_within*/,
                   int64_t axis) {
  Shape shape = x.shape();
  shape.erase(normalize_axis(axis, x.ndim()));
  return NDArray::without_data(x.dtype(), shape);
}

NDArray new_list() { return ArrayList(DType::kFloat32, std::nullopt, 0).on_edge(); }

NDArray append(const NDArray& list, const NDArray& element) {
  ArrayList longer = ArrayList::in(list);
  longer.dtype = element.dtype();
  longer.push_back(element);
  return longer.on_edge();
}

/// Zeros fill the places from the list's end up to `length`.
NDArray stack_list(const NDArray& list, const NDArray& length, DType dtype,
                   const std::optional<Dims>& shape, const std::optional<Dims>& shape_if_empty,
                   int64_t axis, bool reverse) {
  const Shape declared = with_unknowns(shape.value_or(Dims()));
  const ArrayList& items = ArrayList::in(list);
  const int64_t count = length ? one_integer(length) : items.size();
  if (count < items.size()) {
    fail(ErrorCode::kShape, "expected at most ", count, " elements, got ", items.size());
  }
  if (items.size() == 0) {
    Shape empty = shape_if_empty.value_or(Shape());
    std::ranges::replace(empty, -1, 0);
    empty.insert(normalize_axis(axis, empty.size() + 1), count);
    return call("zeros", {empty}, {{"dtype", dtype}});
  }
  Arrays parts;
  for (int64_t i = 0; i < items.size(); ++i)
    parts.push_back(items.get(reverse ? items.size() - 1 - i : i));
  // Inference has taken the shape on trust.
  if (shape) require_shape_of("elements", parts[0], declared);
  if (count > items.size()) parts.resize(checked_pieces(count), call("zeros_like", {parts[0]}));
  return stack(parts, axis);
}

NDArray infer_stack(const NDArray& /*list*/, const NDArray& length, DType dtype,
                    const std::optional<Dims>& element,
                    const std::optional<Dims>& /*shape_if_empty*/, int64_t axis) {
  if (!element) return unknown_rank();
  Shape shape = with_unknowns(*element);
  shape.insert(normalize_axis(axis, shape.size() + 1),
               length && length.has_data() ? one_integer(length) : kUnknown);
  return NDArray::without_data(dtype, shape);
}

constexpr Op kOps[] = {
    {"onnx._GoesOn(iteration: array, condition: array, count: array?) -> output: bool", "",
     bind_with_infer<goes_on, scalar_type<DType::kBool>>, kAnyRank},
    {"onnx._Next(iteration: array) -> output: int64", "",
     bind_with_infer<next, scalar_type<DType::kInt64>>, kAnyRank},
    {"onnx._Length(inputs: arrays, axes: ints) -> output: int64", "", bind<common_length>,
     kAnyRank},
    {"onnx._Item(x: array, index: array, reversed_within: array?, axis: int) -> output: x", "",
     bind_with_infer<item, infer_item>, kAnySizes},
    {"onnx._NewList() -> list: float32", "", bind_with_infer<new_list, list_type>, kVaries},
    {"onnx._Append(list list: array, element: array) -> list: float32", "",
     bind_with_infer<append, list_type>, kAnyRank | kVaries},
    {"onnx._Stack(list list: array, length: array?, dtype: dtype, shape: ints?, shape_if_empty: "
     "ints?, "
     "axis: int, reverse: bool) -> output: dtype",
     "", bind_with_infer<stack_list, infer_stack>, kAnyRank | kVaries},
};

}  // namespace

std::span<const Op> control_ops() { return kOps; }

}  // namespace nd::onnx
