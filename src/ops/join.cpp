#include "primitives/shape/join.h"

#include "array/elements.h"
#include "core/error.h"
#include "ops/families.h"
#include "ops/reshaping.h"
#include "primitives/index/positions.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

NDArray concat_with_axes(Arrays parts, size_t ndim, int64_t axis) {
  for (NDArray& part : parts) part = with_leading_axes(part, ndim);
  return concat(parts, axis);
}

NDArray vstack(const Arrays& parts) { return concat_with_axes(parts, 2, 0); }

NDArray hstack(const Arrays& parts) {
  return concat_with_axes(parts, 1, !parts.empty() && parts[0].ndim() > 1 ? 1 : 0);
}

NDArray column_stack(Arrays parts) {
  for (NDArray& part : parts) {
    if (part.ndim() < 2) part = reshape(part, {part.size(), 1});
  }
  return concat(parts, 1);
}

Arrays split_in_sections(const NDArray& x, size_t axis, int64_t count, bool equal) {
  if (count < 1 && count != kUnknown) {
    fail(ErrorCode::kArgument, "expected 1 or more sections, got ", count);
  }
  const int64_t size = x.shape()[axis];
  Dims sizes = Dims::filled(checked_pieces(count), kUnknown);
  if (size == kUnknown) return split_into(x, axis, sizes);
  if (equal && size % count != 0) {
    fail(ErrorCode::kShape, "cannot split axis ", axis, " of ", x.shape(), " into ", count,
         " equal sections; arraySplit allows unequal ones");
  }
  for (int64_t i = 0; i < count; ++i) sizes[i] = size / count + (i < size % count);
  return split_into(x, axis, sizes);
}

Arrays split_at_indices(const NDArray& x, size_t axis, const NDArray& indices) {
  const int64_t size = x.shape()[axis];
  Dims sizes = Dims::filled(checked_pieces(add_sizes(indices.size(), 1)), kUnknown);
  if (size == kUnknown || !indices.has_data()) return split_into(x, axis, sizes);
  // Doubles are exact up to any size, and the indices are clamped to that.
  const auto end = static_cast<double>(size);
  Dims bounds{0};
  for (double index : to_doubles(indices)) {
    bounds.push_back(static_cast<int64_t>(std::clamp(index < 0 ? index + end : index, 0.0, end)));
  }
  bounds.push_back(size);
  bool in_order = true;
  for (size_t i = 0; i < sizes.size(); ++i) {
    sizes[i] = std::max<int64_t>(bounds[i + 1] - bounds[i], 0);
    in_order = in_order && bounds[i] <= bounds[i + 1];
  }
  if (in_order) return split_into(x, axis, sizes);
  Arrays overlapping;
  for (size_t i = 0; i < sizes.size(); ++i) {
    overlapping.push_back(narrow(x, axis, bounds[i], sizes[i]));
  }
  return overlapping;
}

Arrays split_axis(const NDArray& x, const NDArray& given, int64_t axis, bool equal) {
  const size_t along = normalize_axis(axis, x.ndim());
  const NDArray cuts = as_integers(given, "indicesOrSections");
  if (cuts.ndim() > 1) {
    fail(ErrorCode::kShape, "expected a count or a flat list of indices, got ", cuts.shape());
  }
  if (cuts.ndim() == 1) return split_at_indices(x, along, cuts);
  const int64_t count = cuts.has_data() ? *as_counts(cuts, "sections").data<int64_t>() : kUnknown;
  return split_in_sections(x, along, count, equal);
}

Arrays split(const NDArray& x, const NDArray& cuts, int64_t axis) {
  return split_axis(x, cuts, axis, true);
}

Arrays array_split(const NDArray& x, const NDArray& cuts, int64_t axis) {
  return split_axis(x, cuts, axis, false);
}

constexpr Op kOps[] = {
    {"concat(arrays: arrays, axis: int = 0) -> y: arrays",
     "A copy of the arrays, one after another along an axis.", bind<concat>,
     kDirectOut | kMovesElements | kComplex},
    {"concatenate(arrays: arrays, axis: int = 0) -> y: arrays", "The same as concat.", bind<concat>,
     kDirectOut | kComplex},
    {"stack(arrays: arrays, axis: int = 0) -> y: arrays",
     "A copy of arrays of one shape, along a new axis.", bind<stack>,
     kDirectOut | kMovesElements | kComplex},
    {"vstack(arrays: arrays) -> y: arrays", "concat along axis 0, with vectors as rows.",
     bind<vstack>, kDirectOut | kComplex},
    {"hstack(arrays: arrays) -> y: arrays", "concat along axis 1, or of vectors end to end.",
     bind<hstack>, kDirectOut | kComplex},
    {"columnStack(arrays: arrays) -> y: arrays", "concat along axis 1, with vectors as columns.",
     bind<column_stack>, kDirectOut | kComplex},
    {"unstack(x: array, axis: int = 0) -> slices: x...", "A view of each slice across an axis.",
     bind<unstack>, kView | kMovesElements | kComplex},
    {"split(x: array, indicesOrSections: indices, axis: int = 0) -> pieces: x...",
     "Views of a number of equal sections, or of the pieces between a list of indices.",
     bind<split>, kView | kMovesElements | kComplex},
    {"arraySplit(x: array, indicesOrSections: indices, axis: int = 0) -> pieces: x...",
     "Views as split gives, but the first sections are one longer if they cannot be equal.",
     bind<array_split>, kView | kComplex},
};

}  // namespace

std::span<const Op> join_ops() { return kOps; }

}  // namespace nd
