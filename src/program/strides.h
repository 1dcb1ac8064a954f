#pragma once

#include <optional>

#include "array/primitive.h"

// The arithmetic of strided views, which lets one step read through another.
namespace nd {

/// The strides of x, broadcast to a shape.
Dims strides_in(const Shape& shape, const Shape& own, const Dims& strides);
inline Dims strides_in(const Shape& shape, const NDArray& x) {
  return strides_in(shape, x.shape(), x.strides());
}

/// The same elements in the same order, with no axis of size 1 and as few others as can be.
Layout coalesced(const Layout& layout);

/// The order of the axes in memory, if they fill it out of order. Axes of size 1 come first.
std::optional<Dims> memory_order(const Layout& layout);

/// Given a view of a contiguous copy, the same view of what was copied, if strides can say it.
std::optional<Layout> view_of_source(const Layout& view, const Layout& source);

/// The offset of each element, in C order.
Dims offsets_of(const Layout& layout);

/// A view as points of a few elements each.
struct Unrolled {
  Layout points;  // coalesced
  Dims offsets;   // of the first point's elements
};

/// Null if no strides lead from each `width` elements to the next.
std::optional<Unrolled> unroll(const Layout& layout, int64_t width);

/// The box that a view shows of a contiguous array of that shape, if it shows one in C order.
struct Box {
  Dims start;
  Shape shape;
};
std::optional<Box> box_of(const Layout& view, const Shape& whole);

}  // namespace nd
