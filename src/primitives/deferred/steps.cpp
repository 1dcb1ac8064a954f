#include "primitives/deferred/steps.h"

#include <algorithm>

#include "array/deferral.h"

namespace nd {
namespace {

/// The order of x's axes in memory, if it fills that memory. Axes of size 1 come first.
std::optional<Dims> memory_order(const NDArray& x) {
  const auto spacing = [&](int64_t axis) {
    return x.dim(axis) == 1 ? INT64_MAX : x.strides()[axis];
  };
  Dims order;
  for (int64_t axis : Dims::iota(x.ndim())) {
    size_t place = order.size();
    while (place > 0 && spacing(order[place - 1]) < spacing(axis)) --place;
    order.insert(place, axis);
  }
  int64_t stride = 1;
  for (size_t i = order.size(); i-- > 0; stride *= x.dim(order[i])) {
    if (x.dim(order[i]) != 1 && x.strides()[order[i]] != stride) return std::nullopt;
  }
  return order;
}

/// With axes of size 1 put in front as broadcasting does.
NDArray in_order(const NDArray& x, const Dims& order) {
  const Dims ones = Dims::filled(order.size() - x.ndim(), 1);
  return x.view(pick(ones + x.shape(), order), pick(ones + x.strides(), order));
}

NDArray map_in_order(const kernels::TypedLoop& loop, ArraySpan inputs, const Shape& shape) {
  auto step = std::make_unique<Step>(loop.output, shape);
  step->loop = loop;
  return defer(std::move(step), inputs);
}

}  // namespace

NDArray defer_map(const kernels::TypedLoop& loop, ArraySpan inputs, DType dtype,
                  const Shape& shape) {
  const int64_t size = element_count(shape);
  if (size == 0 || loop.output != dtype) return {};
  if (size < Deferral::least_size && std::ranges::none_of(inputs, recipe_of)) return {};
  Arrays sources;
  NDArray lead;
  for (const NDArray& input : inputs) {
    const NDArray& x = sources.emplace_back(seen_through(input));
    if (x.shape() == shape && (!lead || (recipe_of(x) && !recipe_of(lead)))) lead = x;
  }
  const std::optional<Dims> order =
      lead && !lead.is_contiguous() ? memory_order(lead) : std::nullopt;
  if (!order) return map_in_order(loop, sources, shape);
  Dims back = *order;
  for (size_t i = 0; i < back.size(); ++i) back[(*order)[i]] = static_cast<int64_t>(i);
  for (NDArray& x : sources) x = in_order(x, *order);
  return defer_rearrangement(in_order(map_in_order(loop, sources, pick(shape, *order)), back));
}

NDArray defer_fold(kernels::Fold fold, const NDArray& x, DType dtype, const Shape& shape) {
  const bool is_plain =
      x.is_contiguous() && x.dtype() == dtype && kernels::folding_dtype(fold, dtype) == dtype;
  if (!is_plain || x.size() == 0 || x.size() < Deferral::least_size) return {};
  const auto [folded, _] = std::ranges::mismatch(shape, x.shape());
  const int64_t length = x.size() / element_count(shape);
  if (length == 1 || length > int64_t{kernels::kLongestProgramRow} ||
      std::any_of(folded, shape.end(), [](int64_t size) { return size != 1; })) {
    return {};
  }
  auto step = std::make_unique<Step>(dtype, shape);
  step->fold = fold;
  return defer(std::move(step), {x});
}

}  // namespace nd
