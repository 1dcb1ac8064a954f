#include "primitives/shape/views.h"

#include <optional>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "primitives/batch.h"
#include "primitives/convert.h"
#include "primitives/gradients/sources.h"
#include "program/strides.h"

namespace nd {
namespace {

Layout place(const Dims& strides, const Dims& starts, const Dims& steps, const Shape& sizes) {
  Layout result{sizes, strides};
  if (sizes.contains(0)) return result;
  for (size_t axis = 0; axis < strides.size(); ++axis) {
    result.offset += starts[axis] * strides[axis];
    if (sizes[axis] > 1) result.strides[axis] *= steps[axis];
  }
  return result;
}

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

struct Identity {
  static constexpr Traits traits{.name = "identity", .batching = Batching::kLeading};

  Layout view(ArraySpan inputs) const { return layout_of(inputs[0]); }
  NDArray vjp(const Backward& b) const { return b.grad(); }
  Sources sources(const Step& step, size_t) const { return Sources::in_order(step, 0); }
};

struct Reshape {
  static constexpr Traits traits{"reshape"};
  Shape shape;

  Layout view(ArraySpan inputs) const {
    if (inputs[0].is_contiguous() || inferring()) return {shape, contiguous_strides(shape)};
    const std::optional<Dims> strides = strides_for(inputs[0], shape);
    return strides ? Layout{shape, *strides} : Layout{.exists = false};
  }
  NDArray vjp(const Backward& b) const { return reshape(b.grad(), b.input().shape()); }
  NDArray batch(const Batch& batch) const {
    return reshape(batch.input(), Shape{batch.size()} + shape);
  }
  Sources sources(const Step& step, size_t) const { return Sources::in_order(step, 0); }
};

struct Permute {
  static constexpr Traits traits{"transpose"};
  Dims order;

  Layout view(ArraySpan inputs) const {
    return {pick(inputs[0].shape(), order), pick(inputs[0].strides(), order)};
  }
  NDArray vjp(const Backward& b) const {
    Dims inverse = order;
    for (size_t i = 0; i < order.size(); ++i) inverse[order[i]] = static_cast<int64_t>(i);
    return permute(b.grad(), inverse);
  }
  NDArray batch(const Batch& batch) const {
    return permute(batch.input(), Dims{0} + after_examples(order));
  }
  Sources sources(const Step& step, size_t) const {
    return {step.outputs[0].shape(), pick(contiguous_strides(step.inputs[0].shape()), order)};
  }
  Dims attributes() const { return order; }
};

struct Broadcast {
  static constexpr Traits traits{"broadcast_to"};
  Shape shape;

  Layout view(ArraySpan inputs) const { return {shape, strides_in(shape, inputs[0]), 0, true}; }
  NDArray vjp(const Backward& b) const { return b.grad(); }
  NDArray batch(const Batch& batch) const {
    return broadcast_to(batch.aligned(0, shape.size()), Shape{batch.size()} + shape);
  }
  Sources sources(const Step& step, size_t) const {
    const Shape& original = step.inputs[0].shape();
    return {shape, strides_in(shape, original, contiguous_strides(original))};
  }
};

struct Window {
  static constexpr Traits traits{"slice"};
  Dims starts;
  Dims steps;
  Shape sizes;

  Layout view(ArraySpan inputs) const {
    return inferring() || !inputs[0].has_data() ? Layout{sizes, inputs[0].strides()}
                                                : place(inputs[0].strides(), starts, steps, sizes);
  }
  NDArray vjp(const Backward& b) const { return embed(b.grad(), starts, steps, b.input().shape()); }
  NDArray batch(const Batch& batch) const {
    return window(batch.input(), Dims{0} + starts, Dims{1} + steps, Shape{batch.size()} + sizes);
  }
  Sources sources(const Step& step, size_t) const {
    const Layout at = place(contiguous_strides(step.inputs[0].shape()), starts, steps, sizes);
    return {sizes, at.strides, at.offset};
  }
  Dims attributes() const { return starts + steps; }
};

struct Embed {
  static constexpr Traits traits{.name = "embed", .takes_complex = true};
  Dims starts;
  Dims steps;
  Shape shape;

  Type infer(ArraySpan inputs) const { return {inputs[0].dtype(), shape}; }
  void eval(ArraySpan inputs, const NDArray& out) const {
    write_elements(scalar(0, out.dtype()), out);
    const Layout at = place(out.strides(), starts, steps, inputs[0].shape());
    write_elements(inputs[0], out.view(at.shape, at.strides, at.offset));
  }
  NDArray vjp(const Backward& b) const {
    return window(b.grad(), starts, steps, b.input().shape());
  }
  NDArray batch(const Batch& batch) const {
    return embed(batch.input(), Dims{0} + starts, Dims{1} + steps, Shape{batch.size()} + shape);
  }
  Form form(ArraySpan inputs) const {
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (steps[axis] != 1 && inputs[0].shape()[axis] > 1) return {Form::Kind::kStrided};
    }
    return bordered(inputs[0], starts, shape, Piece::kZeros);
  }
  Dims attributes() const { return starts + steps; }
};

}  // namespace

Form bordered(const NDArray& x, const Dims& starts, const Shape& shape, size_t border) {
  Form form{Form::Kind::kPieces};
  form.pieces.push_back({0, starts, x.shape(), x.strides()});
  const Dims zeros = Dims::filled(shape.size(), 0);
  Piece rest{border, zeros, shape, zeros};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t end = starts[axis] + x.shape()[axis];
    for (const auto& [first, size] :
         {std::pair<int64_t, int64_t>{0, starts[axis]}, {end, shape[axis] - end}}) {
      rest.start[axis] = first;
      rest.shape[axis] = size;
      if (size > 0) form.pieces.push_back(rest);
    }
    rest.start[axis] = starts[axis];
    rest.shape[axis] = x.shape()[axis];
  }
  return form;
}

NDArray identity(const NDArray& x) { return x.has_data() ? apply(Identity{}, {&x, 1}) : x; }

NDArray reshape(const NDArray& x, const Shape& wanted) {
  const Reshape primitive{resolve_shape(x, wanted)};
  checked_element_count(primitive.shape);
  const bool is_view = x.is_contiguous() || primitive.view({&x, 1}).exists;
  return apply(primitive, {is_view ? x : copy(x)});
}

NDArray permute(const NDArray& x, const Dims& axes) {
  if (axes.size() != x.ndim()) {
    fail(ErrorCode::kArgument, "expected all ", x.ndim(), " axes of ", x.shape(), ", got ", axes);
  }
  return apply(Permute{normalize_axes(axes, x.ndim())}, {&x, 1});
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
  return apply(Broadcast{shape}, {&x, 1});
}

NDArray expand_dims(const NDArray& x, const Dims& axes) {
  const size_t ndim = x.ndim() + axes.size();
  // Refused first, since checking a long list of axes takes quadratic time.
  if (ndim > kMaxAxes) checked_element_count(Shape::filled(ndim, 1));
  const Dims added = normalize_axes(axes, ndim);
  Shape shape = x.shape();
  for (size_t axis = 0; axis < ndim; ++axis) {
    if (added.contains(static_cast<int64_t>(axis))) shape.insert(axis, 1);
  }
  return apply(Reshape{shape}, {&x, 1});
}

NDArray with_leading_axes(const NDArray& x, size_t ndim) {
  return x.ndim() >= ndim ? x : expand_dims(x, Dims::iota(ndim - x.ndim()));
}

NDArray squeeze(const NDArray& x, const Dims& axes) {
  const Dims removed = normalize_axes(axes, x.ndim());
  Shape shape = x.shape();
  for (size_t axis = x.ndim(); axis-- > 0;) {
    if (!removed.contains(static_cast<int64_t>(axis))) continue;
    if (!sizes_agree(shape[axis], 1)) {
      fail(ErrorCode::kShape, "expected axis ", axis, " to have size 1, got shape ", x.shape());
    }
    shape.erase(axis);
  }
  return apply(Reshape{shape}, {&x, 1});
}

NDArray window(const NDArray& x, const Dims& starts, const Dims& steps, const Shape& sizes) {
  return apply(Window{starts, steps, sizes}, {&x, 1});
}

NDArray narrow(const NDArray& x, size_t axis, int64_t start, int64_t size) {
  Dims starts = Dims::filled(x.ndim(), 0);
  Shape sizes = x.shape();
  starts[axis] = start;
  sizes[axis] = size;
  return window(x, starts, Dims::filled(x.ndim(), 1), sizes);
}

NDArray embed(const NDArray& x, const Dims& starts, const Dims& steps, const Shape& shape) {
  return apply(Embed{starts, steps, shape}, {&x, 1});
}

}  // namespace nd
