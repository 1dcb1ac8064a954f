#include "primitives/index/gather.h"

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "kernels/copy.h"
#include "primitives/index/gradients.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

constexpr Primitive kGather{"gather", gather_gradient, gather_sources, OutputUse::kDisjoint};
constexpr Primitive kScatter{"scatter", scatter_gradient, OutputUse::kElementwise};
constexpr Primitive kScatterAdd{"scatter_add", scatter_add_gradient};

kernels::RowChoice rows_of(const Shape& shape, const Selection& selection) {
  const auto count = [](const Shape& axes) { return static_cast<size_t>(element_count(axes)); };
  return {count(shape.first(selection.first)),
          count(shape.first(selection.last).from(selection.first)),
          count(shape.from(selection.last)), selection.positions.data<uint32_t>(),
          static_cast<size_t>(selection.positions.size())};
}

/// Copies one slice at a time, which spares a view from being packed for the sake of a few.
void gather_from_view(const NDArray& x, const Selection& selection, const NDArray& out) {
  const size_t first = selection.first;
  const size_t after = first + selection.positions.ndim();
  const Shape shape = x.shape().first(first) + x.shape().from(selection.last);
  const Dims source_strides = x.strides().first(first) + x.strides().from(selection.last);
  const Dims target_strides = out.strides().first(first) + out.strides().from(after);
  const kernels::RowChoice choice = rows_of(x.shape(), selection);
  const auto width = static_cast<int64_t>(size_of(x.dtype()));
  for (size_t i = 0; i < choice.count; ++i) {
    int64_t offset = 0;
    int64_t rest = choice.positions[i];
    for (size_t axis = selection.last; axis-- > first; rest /= x.shape()[axis]) {
      offset += rest % x.shape()[axis] * x.strides()[axis];
    }
    kernels::copy({x.data() + offset * width, x.dtype(), shape, source_strides},
                  {out.data() + i * choice.inner * width, x.dtype(), shape, target_strides});
  }
}

/// Writes x, broadcast, to `out` with the updates combined into it in the dtype.
void combine_in(DType dtype, const NDArray& x, const Selection& selection, NDArray updates,
                Combine combine, const NDArray& out) {
  const Shape shape = selection.shape_from(out.shape());
  if (may_overlap(updates, out)) updates = copy_elements(updates);
  const NDArray target = dtype == out.dtype() ? out : NDArray::empty(dtype, out.shape());
  if (x.data() != target.data()) write_elements(x, target);
  if (!shape.contains(0)) {
    Dims strides = Dims::filled(shape.size() - updates.ndim(), 0);
    for (size_t axis = 0; axis < updates.ndim(); ++axis) {
      strides.push_back(updates.shape()[axis] == 1 ? 0 : updates.strides()[axis]);
    }
    kernels::scatter_rows(updates.view(shape, strides).strided(), rows_of(out.shape(), selection),
                          combine, dtype, target.data());
  }
  if (dtype != out.dtype()) write_elements(target, out);
}

/// Adds in float64. If the updates are fewer than the rows, only the rows that they meet are
/// widened.
void add_widely(const NDArray& x, const Selection& selection, const NDArray& updates,
                const NDArray& out) {
  const kernels::RowChoice choice = rows_of(out.shape(), selection);
  if (choice.rows <= choice.count) {
    return combine_in(DType::kFloat64, x, selection, updates, Combine::kAdd, out);
  }
  const NDArray numbers = NDArray::empty(DType::kUInt32, selection.positions.shape());
  const NDArray distinct = NDArray::empty(DType::kUInt32, {numbers.size()});
  const auto count = static_cast<int64_t>(kernels::number_distinct(
      choice.positions, choice.count, numbers.data<uint32_t>(), distinct.data<uint32_t>()));
  const Selection met{distinct.view({count}, {1}), selection.first, selection.last};
  const NDArray rows = gather(broadcast_to(x.alias(), out.shape()), met);
  combine_in(DType::kFloat64, rows, {numbers, met.first, met.first + 1}, updates, Combine::kAdd,
             rows);
  combine_in(out.dtype(), x, met, rows, Combine::kUpdate, out);
}

void write_scattered(const NDArray& x, const Selection& selection, const NDArray& updates,
                     Combine combine, const NDArray& out) {
  const DType dtype = kernels::combining_dtype(combine, out.dtype());
  const kernels::RowChoice choice = rows_of(out.shape(), selection);
  // A float32 sum loses digits with every term, and stops growing at 2^24 of them.
  if (combine == Combine::kAdd && dtype == DType::kFloat32 &&
      kernels::may_repeat_often(choice.positions, choice.count, choice.rows)) {
    return add_widely(x, selection, updates, out);
  }
  combine_in(dtype, x, selection, updates, combine, out);
}

void check_updates(const Shape& updates, const Shape& selected) {
  bool fits = updates.size() <= selected.size();
  for (size_t i = 1; fits && i <= updates.size(); ++i) {
    const int64_t size = updates[updates.size() - i];
    fits = size == 1 || sizes_agree(size, selected[selected.size() - i]);
  }
  if (!fits) {
    fail(ErrorCode::kShape, "expected updates that broadcast to ", selected, ", got ", updates);
  }
}

Dims saved_from(const Selection& selection, Combine combine = Combine::kAdd) {
  return {static_cast<int64_t>(selection.first), static_cast<int64_t>(selection.last),
          static_cast<int64_t>(combine)};
}

}  // namespace

NDArray gather(const NDArray& x, const Selection& selection) {
  const auto compute = [&](const NDArray& out) {
    // Starting a slice costs about as much as packing this many elements.
    constexpr int64_t kSliceCost = 128;
    if (!x.is_contiguous() && out.size() + selection.positions.size() * kSliceCost < x.size()) {
      return gather_from_view(x, selection, out);
    }
    kernels::gather_rows(packed(x).data(), rows_of(x.shape(), selection), size_of(x.dtype()),
                         out.data());
  };
  return apply(kGather, {x, selection.positions}, x.dtype(), selection.shape_from(x.shape()),
               compute, saved_from(selection));
}

NDArray scatter(const NDArray& x, const Selection& selection, const NDArray& updates,
                Combine combine) {
  check_updates(updates.shape(), selection.shape_from(x.shape()));
  const auto compute = [&](const NDArray& out) {
    write_scattered(x, selection, updates, combine, out);
  };
  return apply(kScatter, {x, selection.positions, updates}, x.dtype(), x.shape(), compute,
               saved_from(selection, combine));
}

NDArray scatter_add(const Shape& shape, const Selection& selection, const NDArray& updates) {
  check_updates(updates.shape(), selection.shape_from(shape));
  const auto compute = [&](const NDArray& out) {
    write_scattered(scalar(0, out.dtype()), selection, updates, Combine::kAdd, out);
  };
  return apply(kScatterAdd, {updates, selection.positions}, updates.dtype(), shape, compute,
               saved_from(selection));
}

}  // namespace nd
