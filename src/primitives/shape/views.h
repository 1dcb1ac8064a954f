#pragma once

#include "array/form.h"
#include "array/ndarray.h"

namespace nd {

/// A new value over the same elements.
NDArray identity(const NDArray& x);

/// A view where the strides allow one, otherwise a copy. One size may be -1.
NDArray reshape(const NDArray& x, const Shape& shape);
inline NDArray ravel(const NDArray& x) { return reshape(x, {x.size()}); }

/// A view whose axis i is x's axis axes[i].
NDArray permute(const NDArray& x, const Dims& axes);
NDArray swap_axes(const NDArray& x, int64_t first, int64_t second);

/// A view with the source axes at the destinations, and the others in their order.
NDArray move_axes(const NDArray& x, const Dims& sources, const Dims& destinations);
inline NDArray move_axis(const NDArray& x, int64_t source, int64_t destination) {
  return move_axes(x, {source}, {destination});
}

/// A view that runs backwards along the axes.
NDArray flip(const NDArray& x, const Dims& axes);

/// A read-only view.
NDArray broadcast_to(const NDArray& x, const Shape& shape);

/// A view with axes of size 1 in front, so that it has at least `ndim`.
NDArray with_leading_axes(const NDArray& x, size_t ndim);

/// Views with axes of size 1 added at these places of the result, or taken away.
NDArray expand_dims(const NDArray& x, const Dims& axes);
NDArray squeeze(const NDArray& x, const Dims& axes);

/// A view of `sizes[axis]` elements along each axis, from `starts[axis]` on and `steps[axis]`
/// apart. The caller has checked that they lie within x.
NDArray window(const NDArray& x, const Dims& starts, const Dims& steps, const Shape& sizes);

/// The window of `size` consecutive slices across one axis.
NDArray narrow(const NDArray& x, size_t axis, int64_t start, int64_t size);

/// Zeros of the shape, with x written into that window.
NDArray embed(const NDArray& x, const Dims& starts, const Dims& steps, const Shape& shape);

/// The pieces of x, as input 0, within a border of one element, which is that input or kZeros.
Form bordered(const NDArray& x, const Dims& starts, const Shape& shape, size_t border);

}  // namespace nd
