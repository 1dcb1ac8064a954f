#include "kernels/strided.h"

namespace nd::kernels {
namespace {

/// The step along the axis that is `depth` from the last; 0 where the view is broadcast.
ptrdiff_t step_of(const StridedView& view, size_t depth) {
  if (depth >= view.shape.size()) return 0;
  const size_t axis = view.shape.size() - 1 - depth;
  if (view.shape[axis] == 1) return 0;
  return static_cast<ptrdiff_t>(view.strides[axis] * static_cast<int64_t>(size_of(view.dtype)));
}

}  // namespace

RowIterator::RowIterator(const Shape& shape, std::span<const StridedView> views)
    : view_count_(views.size()) {
  for (size_t v = 0; v < view_count_; ++v) rows_[v] = views[v].data;
  for (size_t depth = 0; depth < shape.size(); ++depth) {
    Axis axis{static_cast<size_t>(shape[shape.size() - 1 - depth])};
    if (axis.size == 1) continue;
    Axis* inner = axis_count_ > 0 ? &axes_[axis_count_ - 1] : nullptr;
    for (size_t v = 0; v < view_count_; ++v) {
      axis.step[v] = step_of(views[v], depth);
      if (inner && axis.step[v] != inner->step[v] * static_cast<int64_t>(inner->size)) {
        inner = nullptr;
      }
    }
    if (inner) {
      inner->size *= axis.size;
    } else {
      axes_[axis_count_++] = axis;
    }
  }
  if (axis_count_ > 0) return;
  axes_[axis_count_++] = {1};
  for (size_t v = 0; v < view_count_; ++v) axes_[0].step[v] = size_of(views[v].dtype);
}

bool RowIterator::next() {
  for (size_t a = 1; a < axis_count_; ++a) {
    Axis& axis = axes_[a];
    if (++axis.position < axis.size) {
      for (size_t v = 0; v < view_count_; ++v) rows_[v] += axis.step[v];
      return true;
    }
    axis.position = 0;
    for (size_t v = 0; v < view_count_; ++v) {
      rows_[v] -= axis.step[v] * static_cast<ptrdiff_t>(axis.size - 1);
    }
  }
  return false;
}

void RowIterator::seek(size_t row) {
  for (size_t a = 1; a < axis_count_; ++a) {
    Axis& axis = axes_[a];
    const size_t position = row % axis.size;
    row /= axis.size;
    for (size_t v = 0; v < view_count_; ++v) {
      rows_[v] += axis.step[v] * static_cast<ptrdiff_t>(position - axis.position);
    }
    axis.position = position;
  }
}

RowIterator::Axis RowIterator::take_axis(size_t index) {
  const Axis taken = axes_[index];
  --axis_count_;
  for (size_t a = index; a < axis_count_; ++a) axes_[a] = axes_[a + 1];
  return taken;
}

}  // namespace nd::kernels
