#include "primitives/index/gather.h"

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "kernels/copy.h"
#include "primitives/batch.h"
#include "primitives/complex.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/gradients/sources.h"
#include "primitives/index/gradients.h"
#include "primitives/index/sequence.h"
#include "primitives/narrow_weights.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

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

/// The axes that a selection indexes. Its positions are a step's second input.
struct Indexed {
  size_t first;
  size_t last;

  Selection at(const NDArray& positions) const { return {positions, first, last}; }

  /// For arrays whose examples stand at axis(batch).
  Selection for_all(const Batch& batch, const Shape& example) const {
    if (!batch.varies(1)) return {batch.input(1), first + 1, last + 1};
    const int64_t extent = element_count(example.first(last).from(first));
    const NDArray starts =
        sequence(integer_number(0), integer_number(extent), batch.size(), DType::kUInt32);
    return {batch.input(1) + reshape(starts, Shape{batch.size()} + Shape::filled(batch.ndim(1), 1)),
            first, last + 1};
  }
  int64_t axis(const Batch& batch) const { return batch.varies(1) ? first : 0; }

  /// A step's updates, for that selection.
  NDArray updates_for_all(const Batch& batch, size_t input, const Shape& example) const {
    const size_t ndim = example.size() - (last - first) + batch.ndim(1);
    const NDArray updates = batch.aligned(input, ndim);
    return move_axis(with_leading_axes(updates, ndim + 1), 0, axis(batch));
  }
};

struct Gather {
  static constexpr Traits traits{
      .name = "gather", .donation = Donation::kDisjoint, .takes_complex = true};
  Indexed axes;

  Type infer(ArraySpan inputs) const {
    return {inputs[0].dtype(), axes.at(inputs[1]).shape_from(inputs[0].shape())};
  }
  void eval(ArraySpan inputs, const NDArray& out) const {
    // Starting a slice costs about as much as packing this many elements.
    constexpr int64_t kSliceCost = 128;
    const NDArray& x = inputs[0];
    const Selection selection = axes.at(packed(inputs[1]));
    if (!x.is_contiguous() && out.size() + selection.positions.size() * kSliceCost < x.size()) {
      return gather_from_view(x, selection, out);
    }
    kernels::gather_rows(packed(x).data(), rows_of(x.shape(), selection), size_of(x.dtype()),
                         out.data());
  }
  NDArray vjp(const Backward& b) const {
    return scatter_add(b.input().shape(), axes.at(b.input(1)), b.grad());
  }
  NDArray batch(const Batch& batch) const {
    const int64_t axis = axes.axis(batch);
    if (!batch.varies(0))
      return move_axis(gather(batch.input(0), axes.at(batch.input(1))), axis, 0);
    const NDArray& x = batch.input(0);
    return move_axis(gather(move_axis(x, 0, axis), axes.for_all(batch, x.shape().from(1))), axis,
                     0);
  }
  Form form(ArraySpan inputs) const {
    const bool picks_elements = axes.first == 0 && axes.last == inputs[0].ndim();
    return {picks_elements && inputs[0].is_contiguous() ? Form::Kind::kGather
                                                        : Form::Kind::kOpaque};
  }
  Sources sources(const Step& step, size_t) const {
    const Shape& shape = step.inputs[0].shape();
    const int64_t inner = element_count(shape.from(axes.last));
    return {{element_count(shape.first(axes.first)), step.inputs[1].size(), inner},
            {element_count(shape.from(axes.first)), inner, 1},
            0,
            step.inputs[1]};
  }
  Dims attributes() const { return integers_of(axes.first, axes.last); }
};

/// The inputs are the target, the positions and the updates.
struct Scatter {
  static constexpr Traits traits{.name = "scatter", .donation = Donation::kElementwise};
  Indexed axes;
  Combine combine;

  Type infer(ArraySpan inputs) const { return type_of(inputs[0]); }
  void eval(ArraySpan inputs, const NDArray& out) const {
    write_scattered(inputs[0], axes.at(packed(inputs[1])), inputs[2], combine, out);
  }
  NDArray vjp(const Backward& b) const { return scatter_gradient(b, axes.at(b.input(1)), combine); }
  NDArray batch(const Batch& batch) const {
    const int64_t axis = axes.axis(batch);
    const NDArray x = batch.full(0);
    const Shape example = x.shape().from(1);
    return move_axis(scatter(move_axis(x, 0, axis), axes.for_all(batch, example),
                             axes.updates_for_all(batch, 2, example), combine),
                     axis, 0);
  }
  Dims attributes() const { return integers_of(axes.first, axes.last, combine); }
};

/// The inputs are the updates and the positions.
struct ScatterAdd {
  static constexpr Traits traits{"scatter_add"};
  Indexed axes;
  Shape shape;

  Type infer(ArraySpan inputs) const { return {inputs[0].dtype(), shape}; }
  void eval(ArraySpan inputs, const NDArray& out) const {
    write_scattered(scalar(0, out.dtype()), axes.at(packed(inputs[1])), inputs[0], Combine::kAdd,
                    out);
  }
  NDArray vjp(const Backward& b) const { return gather(b.grad(), axes.at(b.input(1))); }
  NDArray batch(const Batch& batch) const {
    Shape all = shape;
    all.insert(axes.axis(batch), batch.size());
    return move_axis(
        scatter_add(all, axes.for_all(batch, shape), axes.updates_for_all(batch, 0, shape)),
        axes.axis(batch), 0);
  }
  Dims attributes() const { return integers_of(axes.first, axes.last); }
};

}  // namespace

NDArray gather(const NDArray& x, const Selection& selection) {
  if (NDArray rows = narrow_lookup(x, selection)) return rows;
  return apply(Gather{{selection.first, selection.last}}, {x, selection.positions});
}

NDArray scatter(const NDArray& x, const Selection& selection, const NDArray& updates,
                Combine combine) {
  check_updates(updates.shape(), selection.shape_from(x.shape()));
  if (is_complex(x.dtype()) && (combine == Combine::kUpdate || combine == Combine::kAdd)) {
    return view_as_complex(
        scatter(view_as_real(x), selection, view_as_real(astype(updates, x.dtype())), combine));
  }
  return apply(Scatter{{selection.first, selection.last}, combine},
               {x, selection.positions, updates});
}

NDArray scatter_add(const Shape& shape, const Selection& selection, const NDArray& updates) {
  check_updates(updates.shape(), selection.shape_from(shape));
  if (is_complex(updates.dtype())) {
    return view_as_complex(scatter_add(shape + Shape{2}, selection, view_as_real(updates)));
  }
  return apply(ScatterAdd{{selection.first, selection.last}, shape},
               {updates, selection.positions});
}

}  // namespace nd
