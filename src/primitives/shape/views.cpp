#include "primitives/shape/views.h"

#include <optional>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "primitives/convert.h"
#include "primitives/gradients/sources.h"

namespace nd {
namespace {

struct Placement {
  Dims strides;
  int64_t offset = 0;
};

Placement place(const Dims& strides, const Dims& starts, const Dims& steps, const Shape& sizes) {
  Placement result{strides};
  if (sizes.contains(0)) return result;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    result.offset += starts[axis] * strides[axis];
    if (sizes[axis] > 1) result.strides[axis] *= steps[axis];
  }
  return result;
}

/// The strides of a broadcast to `ndim` axes.
Dims repeating_strides(const Shape& shape, const Dims& strides, size_t ndim) {
  Dims result = Dims::filled(ndim - shape.size(), 0);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    result.push_back(shape[axis] == 1 ? 0 : strides[axis]);
  }
  return result;
}

NDArray pass_gradient(const Backward& b) { return b.grad(); }

NDArray permute_gradient(const Backward& b) {
  Dims inverse = b.saved();
  for (size_t i = 0; i < inverse.size(); ++i) inverse[b.saved()[i]] = static_cast<int64_t>(i);
  return permute(b.grad(), inverse);
}

// Both save the starts, then the steps.
NDArray window_gradient(const Backward& b) {
  const size_t ndim = b.input().ndim();
  return embed(b.grad(), b.saved().first(ndim), b.saved().from(ndim), b.input().shape());
}
NDArray embed_gradient(const Backward& b) {
  const size_t ndim = b.input().ndim();
  return window(b.grad(), b.saved().first(ndim), b.saved().from(ndim), b.input().shape());
}

Sources permute_sources(const TapeEntry& entry, size_t) {
  return {entry.outputs[0].shape(), pick(contiguous_strides(entry.inputs[0].shape()), entry.saved)};
}

Sources broadcast_sources(const TapeEntry& entry, size_t) {
  const Shape& shape = entry.outputs[0].shape();
  const Shape& original = entry.inputs[0].shape();
  return {shape, repeating_strides(original, contiguous_strides(original), shape.size())};
}

Sources window_sources(const TapeEntry& entry, size_t) {
  const size_t ndim = entry.inputs[0].ndim();
  const Shape& sizes = entry.outputs[0].shape();
  const Placement at = place(contiguous_strides(entry.inputs[0].shape()), entry.saved.first(ndim),
                             entry.saved.from(ndim), sizes);
  return {sizes, at.strides, at.offset};
}

constexpr Primitive kIdentity{"identity", pass_gradient, Sources::in_order};
constexpr Primitive kReshape{"reshape",
                             [](const Backward& b) { return reshape(b.grad(), b.input().shape()); },
                             Sources::in_order};
constexpr Primitive kPermute{"transpose", permute_gradient, permute_sources};
constexpr Primitive kBroadcast{"broadcast_to", pass_gradient, broadcast_sources};
constexpr Primitive kWindow{"slice", window_gradient, window_sources};
constexpr Primitive kEmbed{"embed", embed_gradient};

/// The shape with its -1 worked out.
Shape resolve_shape(const NDArray& x, const Shape& wanted) {
  Shape shape = wanted;
  int64_t* open = std::ranges::find(shape, -1);
  const bool has_open = open != shape.end();
  if (has_open) *open = 1;
  if (std::ranges::any_of(shape, [](int64_t size) { return size < 0 && size != kUnknown; })) {
    fail(ErrorCode::kShape, "expected sizes that are not negative, or one -1, got ", wanted);
  }
  const int64_t given = element_count(shape);
  const bool known = given != kUnknown && x.size() != kUnknown;
  if (known && (has_open ? given == 0 || x.size() % given != 0 : given != x.size())) {
    fail(ErrorCode::kShape, "cannot give the ", x.size(), " elements of ", x.shape(), " the shape ",
         wanted);
  }
  if (has_open) *open = known ? x.size() / given : kUnknown;
  return shape;
}

/// Strides that walk x's elements in C order with another shape, if there are any.
std::optional<Dims> strides_for(const NDArray& x, const Shape& shape) {
  Dims strides = shape;
  size_t axis = x.ndim();
  int64_t run = 1;  // elements left, `stride` apart, before x's next uneven step
  int64_t stride = 0;
  for (size_t i = shape.size(); i-- > 0;) {
    while (run % shape[i] != 0) {
      if (x.shape()[--axis] == 1) continue;
      if (run == 1) stride = x.strides()[axis];
      if (x.strides()[axis] != stride * run) return std::nullopt;
      run *= x.shape()[axis];
    }
    strides[i] = stride;
    stride *= shape[i];
    run /= shape[i];
  }
  return strides;
}

}  // namespace

NDArray identity(const NDArray& x) {
  if (!x.has_data()) return x;
  return apply_view(kIdentity, x, x.shape(), x.strides());
}

NDArray reshape(const NDArray& x, const Shape& wanted) {
  const Shape shape = resolve_shape(x, wanted);
  checked_element_count(shape);
  if (x.is_contiguous() || inferring()) {
    return apply_view(kReshape, x, shape, contiguous_strides(shape));
  }
  if (const auto strides = strides_for(x, shape)) return apply_view(kReshape, x, shape, *strides);
  return reshape(copy(x), shape);
}

NDArray permute(const NDArray& x, const Dims& axes) {
  if (axes.size() != x.ndim()) {
    fail(ErrorCode::kArgument, "expected all ", x.ndim(), " axes of ", x.shape(), ", got ", axes);
  }
  const Dims order = normalize_axes(axes, x.ndim());
  Shape shape;
  Dims strides;
  for (int64_t axis : order) {
    shape.push_back(x.shape()[axis]);
    strides.push_back(x.strides()[axis]);
  }
  return apply_view(kPermute, x, shape, strides, 0, order);
}

NDArray swap_axes(const NDArray& x, int64_t first, int64_t second) {
  Dims axes = Dims::iota(x.ndim());
  std::swap(axes[normalize_axis(first, x.ndim())], axes[normalize_axis(second, x.ndim())]);
  return permute(x, axes);
}

NDArray move_axes(const NDArray& x, const Dims& sources, const Dims& destinations) {
  if (sources.size() != destinations.size()) {
    fail(ErrorCode::kArgument, "expected a destination for each of the axes ", sources, ", got ",
         destinations);
  }
  const Dims from = normalize_axes(sources, x.ndim());
  const Dims to = normalize_axes(destinations, x.ndim());
  Dims order = Dims::filled(x.ndim(), -1);
  for (size_t i = 0; i < from.size(); ++i) order[to[i]] = from[i];
  for (int64_t axis : Dims::iota(x.ndim())) {
    if (!from.contains(axis)) *std::ranges::find(order, -1) = axis;
  }
  return permute(x, order);
}

NDArray flip(const NDArray& x, const Dims& axes) {
  Dims starts = Dims::filled(x.ndim(), 0);
  Dims steps = Dims::filled(x.ndim(), 1);
  for (int64_t axis : normalize_axes(axes, x.ndim())) {
    starts[axis] = add_sizes(x.shape()[axis], -1);
    steps[axis] = -1;
  }
  return window(x, starts, steps, x.shape());
}

NDArray broadcast_to(const NDArray& x, const Shape& shape) {
  bool possible = x.ndim() <= shape.size();
  for (size_t axis = 0; possible && axis < x.ndim(); ++axis) {
    const int64_t size = x.shape()[axis];
    possible = size == 1 || sizes_agree(size, shape[axis + shape.size() - x.ndim()]);
  }
  if (!possible) fail(ErrorCode::kShape, "cannot broadcast ", x.shape(), " to ", shape);
  NDArray result =
      apply_view(kBroadcast, x, shape, repeating_strides(x.shape(), x.strides(), shape.size()));
  result.header().read_only = true;
  return result;
}

NDArray expand_dims(const NDArray& x, const Dims& axes) {
  const size_t ndim = x.ndim() + axes.size();
  // Refused first, since checking a long list of axes takes quadratic time.
  if (ndim > kMaxAxes) checked_element_count(Shape::filled(ndim, 1));
  const Dims added = normalize_axes(axes, ndim);
  Shape shape = x.shape();
  Dims strides = x.strides();
  for (size_t axis = 0; axis < ndim; ++axis) {
    if (!added.contains(static_cast<int64_t>(axis))) continue;
    shape.insert(axis, 1);
    strides.insert(axis, 0);
  }
  return apply_view(kReshape, x, shape, strides);
}

NDArray with_leading_axes(const NDArray& x, size_t ndim) {
  return x.ndim() >= ndim ? x : expand_dims(x, Dims::iota(ndim - x.ndim()));
}

NDArray squeeze(const NDArray& x, const Dims& axes) {
  const Dims removed = normalize_axes(axes, x.ndim());
  Shape shape = x.shape();
  Dims strides = x.strides();
  for (size_t axis = x.ndim(); axis-- > 0;) {
    if (!removed.contains(static_cast<int64_t>(axis))) continue;
    if (!sizes_agree(shape[axis], 1)) {
      fail(ErrorCode::kShape, "expected axis ", axis, " to have size 1, got shape ", x.shape());
    }
    shape.erase(axis);
    strides.erase(axis);
  }
  return apply_view(kReshape, x, shape, strides);
}

NDArray window(const NDArray& x, const Dims& starts, const Dims& steps, const Shape& sizes) {
  const Placement at =
      x.has_data() ? place(x.strides(), starts, steps, sizes) : Placement{x.strides()};
  return apply_view(kWindow, x, sizes, at.strides, at.offset, starts + steps);
}

NDArray narrow(const NDArray& x, size_t axis, int64_t start, int64_t size) {
  Dims starts = Dims::filled(x.ndim(), 0);
  Shape sizes = x.shape();
  starts[axis] = start;
  sizes[axis] = size;
  return window(x, starts, Dims::filled(x.ndim(), 1), sizes);
}

NDArray embed(const NDArray& x, const Dims& starts, const Dims& steps, const Shape& shape) {
  const auto compute = [&](const NDArray& out) {
    write_elements(scalar(0, out.dtype()), out);
    const Placement at = place(out.strides(), starts, steps, x.shape());
    write_elements(x, out.view(x.shape(), at.strides, at.offset));
  };
  return apply(kEmbed, {x}, x.dtype(), shape, compute, starts + steps);
}

}  // namespace nd
