#pragma once

#include <cstddef>
#include <span>

#include "core/dtype.h"
#include "core/shape.h"

namespace nd::kernels {

/// An array as kernels see it. Strides are in elements.
struct StridedView {
  std::byte* data;
  DType dtype;
  const Shape& shape;
  const Dims& strides;
};

/// Walks views, broadcast to one non-empty shape, a row at a time in C order. Neighbouring axes
/// that every view steps through evenly are merged, so rows are as long as they can be.
class RowIterator {
 public:
  static constexpr size_t kMaxViews = 3;

  struct Axis {
    size_t size;
    size_t position;
    ptrdiff_t step[kMaxViews];  // in bytes
  };

  RowIterator(const Shape& shape, std::span<const StridedView> views);

  size_t length() const { return axes_[0].size; }
  ptrdiff_t step(size_t view) const { return axes_[0].step[view]; }
  std::byte* row(size_t view) const { return rows_[view]; }

  /// Moves on; after the last row it returns false and stands at the first.
  bool next();
  void seek(size_t row);

  /// The merged axes, innermost first.
  std::span<const Axis> axes() const { return {axes_, axis_count_}; }
  /// Stops walking an outer axis, which the caller covers itself. Only before the first next().
  Axis take_axis(size_t index);

 private:
  size_t view_count_;
  size_t axis_count_ = 0;
  std::byte* rows_[kMaxViews];
  Axis axes_[kMaxAxes];
};

}  // namespace nd::kernels
