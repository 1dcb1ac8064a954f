#pragma once

#include <limits>

#include "core/dims.h"

namespace nd {

using Shape = Dims;

inline constexpr size_t kMaxAxes = 32;

/// The most elements of an array, views included: each must be countable in a 32-bit size_t.
inline constexpr int64_t kMaxElements = (int64_t{1} << 32) - 1;

/// A size that shape inference cannot know. It differs from the -1 that reshape takes.
inline constexpr int64_t kUnknown = std::numeric_limits<int64_t>::min();

/// Sizes that are equal, or may turn out so.
constexpr bool sizes_agree(int64_t a, int64_t b) {
  return a == b || a == kUnknown || b == kUnknown;
}
/// Of two sizes that agree, the better known.
constexpr int64_t merge_sizes(int64_t a, int64_t b) { return a == kUnknown ? b : a; }

/// Arithmetic on sizes, which passes kUnknown on and refuses to overflow.
int64_t add_sizes(int64_t a, int64_t b);
int64_t multiply_sizes(int64_t a, int64_t b);

/// The product of the sizes, or kUnknown.
int64_t element_count(const Shape& shape);

/// The element count, after refusing negative sizes and shapes beyond the limits. A shape that is
/// only inferred may be larger than an array can be.
int64_t checked_element_count(const Shape& shape, bool only_inferred = false);

bool shapes_agree(const Shape& a, const Shape& b);

/// NumPy's broadcasting.
Shape broadcast_shapes(const Shape& a, const Shape& b);

/// C-order strides, in elements.
Dims contiguous_strides(const Shape& shape);

/// An axis in [-ndim, ndim) as one in [0, ndim).
size_t normalize_axis(int64_t axis, size_t ndim);

/// Likewise for a list, whose order is kept. An axis may appear once.
Dims normalize_axes(const Dims& axes, size_t ndim);

}  // namespace nd
