#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/families.h"
#include "primitives/convert.h"
#include "primitives/index/gather.h"
#include "primitives/shape/join.h"
#include "primitives/shape/pad.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

/// Repeats each axis as a whole, or each of its elements, by broadcasting a new axis beside it.
NDArray repeat_axes(const NDArray& x, const Dims& counts, bool each_element) {
  Shape result = x.shape();
  Shape narrow;
  Shape wide;
  // Leaving out axes of size 1 keeps the count of axes within the limit.
  const auto add_axis = [&](int64_t from, int64_t to) {
    if (to == 1) return;
    narrow.push_back(from);
    wide.push_back(to);
  };
  for (size_t axis = 0; axis < x.ndim(); ++axis) {
    if (!each_element) add_axis(1, counts[axis]);
    add_axis(result[axis], result[axis]);
    if (each_element) add_axis(1, counts[axis]);
    result[axis] = multiply_sizes(result[axis], counts[axis]);
  }
  if (checked_element_count(result) == 0 || inferring()) return filled(result, 0.0, x.dtype());
  return reshape(filled(wide, reshape(x, narrow), x.dtype()), result);
}

NDArray tile(const NDArray& x, const Dims& reps) {
  if (std::ranges::any_of(reps, [](int64_t count) { return count < 0 && count != kUnknown; })) {
    fail(ErrorCode::kArgument, "expected 0 or more for reps, got ", reps);
  }
  const NDArray source = with_leading_axes(x, reps.size());
  return repeat_axes(source, Dims::filled(source.ndim() - reps.size(), 1) + reps, false);
}

NDArray repeat(const NDArray& x, const NDArray& repeats, std::optional<int64_t> axis) {
  if (!axis) return repeat(ravel(x), repeats, 0);
  const size_t along = normalize_axis(*axis, x.ndim());
  const NDArray counts = as_counts(repeats, "repeats");
  const int64_t size = x.shape()[along];
  if (counts.ndim() > 1 || (counts.size() != 1 && !sizes_agree(counts.size(), size))) {
    fail(ErrorCode::kShape, "expected one count, or one for each of the ", size,
         " slices across axis ", along, ", got shape ", counts.shape());
  }
  if (counts.size() != 1) return gather(x, {repeated_positions(counts), along, along + 1});
  Dims per_axis = Dims::filled(x.ndim(), 1);
  per_axis[along] = counts.has_data() ? *counts.data<int64_t>() : kUnknown;
  return repeat_axes(x, per_axis, true);
}

/// Refuses an argument of pad that does not broadcast to a pair for each axis.
void check_pairs(const NDArray& pairs, size_t ndim, const char* role) {
  const auto fits = [&](int64_t axis, int64_t size) {
    return pairs.ndim() < static_cast<size_t>(-axis) || pairs.dim(axis) == 1 ||
           sizes_agree(pairs.dim(axis), size);
  };
  if (pairs.ndim() > 2 || !fits(-1, 2) || !fits(-2, static_cast<int64_t>(ndim))) {
    fail(ErrorCode::kShape, "expected one number, one pair or ", ndim, " pairs for ", role,
         ", got shape ", pairs.shape());
  }
}

NDArray pad_by_pairs(const NDArray& x, const NDArray& pad_width, PadMode mode, NDArray values) {
  const NDArray given = as_counts(pad_width, "padWidth");
  check_pairs(given, x.ndim(), "padWidth");
  Dims widths = Dims::filled(2 * x.ndim(), kUnknown);
  if (given.has_data()) {
    const NDArray pairs = NDArray::empty(DType::kInt64, {static_cast<int64_t>(x.ndim()), 2});
    write_elements(given, pairs);
    std::copy_n(pairs.data<int64_t>(), widths.size(), widths.begin());
  }
  if (mode == PadMode::kConstant) {
    values = values ? as_values_for(values, x.dtype()) : scalar(0, x.dtype());
    check_pairs(values, x.ndim(), "constantValues");
  } else if (values) {
    fail(ErrorCode::kArgument, "expected constantValues only with mode 'constant'");
  }
  return pad(x, widths, mode, values);
}

NDArray roll(const NDArray& x, const Dims& shifts, const std::optional<Dims>& axes) {
  if (!axes) return reshape(roll(ravel(x), shifts, Dims{0}), x.shape());
  if (shifts.size() != axes->size() && shifts.size() != 1 && axes->size() != 1) {
    fail(ErrorCode::kArgument, "expected a shift for each of the axes ", *axes, ", got ", shifts);
  }
  Dims totals = Dims::filled(x.ndim(), 0);
  for (size_t i = 0; i < (shifts.size() == 1 ? axes->size() : shifts.size()); ++i) {
    const size_t axis = normalize_axis((*axes)[i % axes->size()], x.ndim());
    const int64_t size = x.shape()[axis];
    if (size > 0) totals[axis] = (totals[axis] + shifts[i % shifts.size()] % size + size) % size;
  }
  NDArray result = x;
  for (size_t axis = 0; axis < x.ndim(); ++axis) {
    if (totals[axis] == 0) continue;
    const Arrays parts = split_into(result, axis, {x.shape()[axis] - totals[axis], totals[axis]});
    result = concat({parts[1], parts[0]}, static_cast<int64_t>(axis));
  }
  return result;
}

constexpr Op kOps[] = {
    {"tile(x: array, reps: shape) -> y: x",
     "Copies of x side by side, so many along each axis. The counts match the last axes.",
     bind<tile>, kMethod | kComplex},
    {"repeat(x: array, repeats: indices, axis: int?) -> y: x",
     "A copy with each slice across the axis, or each element, repeated: by one count, or by one "
     "each.",
     bind<repeat>, kMethod | kComplex},
    {"pad(x: array, padWidth: indices, mode: 'constant'|'edge'|'reflect'|'symmetric'|'wrap' = "
     "'constant', *, constantValues: array?) -> y: x",
     "A copy with a border. padWidth and constantValues (0) are each one number, one [before, "
     "after] pair, or a pair for each axis.",
     bind<pad_by_pairs>, kComplex},
    {"roll(x: array, shift: ints, axis: ints?) -> y: x",
     "A copy shifted along the axes, or in C order; what leaves one end enters at the other.",
     bind<roll>, kComplex},
};

}  // namespace

std::span<const Op> repeat_ops() { return kOps; }

}  // namespace nd
