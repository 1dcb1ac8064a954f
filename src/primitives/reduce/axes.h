#pragma once

#include <optional>

#include "array/ndarray.h"
#include "kernels/reduce/axis_layout.h"

namespace nd {

/// The axes to reduce; all of them if absent.
using Axes = std::optional<Dims>;

/// The axes that a reduction takes away from a shape, and what it leaves.
struct Reduction {
  Reduction(const Shape& input, const Axes& axes);

  /// A result of `shape`, as the caller asked for it.
  NDArray finish(const NDArray& result, bool keepdims) const;

  /// x with the reduced axes merged, in C order, into one last axis after the kept ones.
  NDArray merged_last(const NDArray& x) const;

  /// Refuses an empty reduction, which has no such element as `wanted`.
  void require_elements(const Shape& input, const char* wanted) const;

  Dims reduced;  // ascending, as is `kept`
  Dims kept;
  Shape shape;    // with 1 for each reduced axis
  int64_t count;  // of the elements behind each result, or kUnknown
};

/// A non-empty shape around one of its axes.
kernels::AxisLayout layout_around(const Shape& shape, size_t axis);

/// x without its first element along an axis, and without its last.
struct Neighbours {
  Neighbours(const NDArray& x, size_t axis);

  NDArray later;
  NDArray earlier;
};

/// Refuses more elements than an int32 index or count can tell apart.
void require_int32_count(int64_t count);

}  // namespace nd
