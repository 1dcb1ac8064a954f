#include "primitives/shape/join.h"

#include "array/apply.h"
#include "array/elements.h"
#include "array/promotion.h"
#include "core/error.h"
#include "primitives/batch.h"
#include "primitives/gradients/sources.h"
#include "primitives/shape/append.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

/// Each piece is an array that JavaScript must track.
constexpr int64_t kMaxPieces = int64_t{1} << 20;

void require_some(ArraySpan parts) {
  if (parts.empty()) fail(ErrorCode::kArgument, "expected at least one array, got none");
}

/// The `size` slices from `start` on. No tape sees this.
NDArray piece_of(const NDArray& x, size_t axis, int64_t start, int64_t size) {
  Shape shape = x.shape();
  shape[axis] = size;
  return x.view(shape, x.strides(), start * x.strides()[axis]);
}

void write_side_by_side(ArraySpan parts, size_t axis, const NDArray& out) {
  int64_t start = 0;
  for (const NDArray& part : parts) {
    write_elements(part, piece_of(out, axis, start, part.shape()[axis]));
    start += part.shape()[axis];
  }
}

struct Concat {
  static constexpr Traits traits{
      .name = "concat", .donation = Donation::kDisjoint, .takes_complex = true};
  size_t axis;
  Dims starts;  // of each part

  Type infer(ArraySpan parts) const {
    Shape shape = parts[0].shape();
    for (const NDArray& part : parts) {
      for (size_t i = 0; i < shape.size(); ++i) shape[i] = merge_sizes(shape[i], part.shape()[i]);
    }
    shape[axis] = add_sizes(starts.back(), parts.back().shape()[axis]);
    return {result_dtype(parts), shape};
  }

  void eval(ArraySpan parts, const NDArray& out) const {
    // Parts that interleave are written a band of rows at a time, while it is in the cache.
    constexpr int64_t kElementsPerCopy = 16384;
    const int64_t rows = out.dim(0);
    const int64_t band = kElementsPerCopy * parts.size() / (out.size() / rows) + 1;
    if (axis == 0 || band >= rows) return write_side_by_side(parts, axis, out);
    Arrays pieces(parts.size());
    for (int64_t row = 0; row < rows; row += band) {
      const int64_t count = std::min(band, rows - row);
      for (size_t i = 0; i < parts.size(); ++i) pieces[i] = piece_of(parts[i], 0, row, count);
      write_side_by_side(pieces, axis, piece_of(out, 0, row, count));
    }
  }

  NDArray vjp(const Backward& b) const {
    return narrow(b.grad(), axis, starts[b.index()], b.input(b.index()).shape()[axis]);
  }
  NDArray batch(const Batch& batch) const {
    return nd::apply(Concat{axis + 1, starts}, batch.all_full());
  }
  Form form(ArraySpan parts) const {
    Form form{Form::Kind::kPieces};
    for (size_t i = 0; i < parts.size(); ++i) {
      form.pieces.push_back(
          {i, Dims::filled(parts[i].ndim(), 0), parts[i].shape(), parts[i].strides()});
      form.pieces.back().start[axis] = starts[i];
    }
    return form;
  }
  Dims attributes() const { return integers_of(axis); }
};

/// One step for all pieces keeps its gradient linear in their number.
struct Split {
  static constexpr Traits traits{"split"};
  size_t axis;
  Dims starts;
  Dims sizes;

  Layouts view(ArraySpan inputs) const {
    Layouts pieces(sizes.size(), layout_of(inputs[0]));
    for (size_t i = 0; i < sizes.size(); ++i) {
      pieces[i].shape[axis] = sizes[i];
      pieces[i].offset = inferring() ? 0 : starts[i] * inputs[0].strides()[axis];
    }
    return pieces;
  }
  NDArray vjp(const Backward& b) const {
    const NDArray zero = scalar(0, b.input().dtype());
    Arrays parts;
    for (size_t i = 0; i < b.grads().size(); ++i) {
      parts.push_back(b.grad(i) ? b.grad(i) : broadcast_to(zero, b.output(i).shape()));
    }
    return concat(parts, static_cast<int64_t>(axis));
  }
  Arrays batch(const Batch& batch) const { return split_into(batch.input(), axis + 1, sizes); }
  Sources sources(const Step& step, size_t piece) const {
    const Dims strides = contiguous_strides(step.inputs[0].shape());
    return {step.outputs[piece].shape(), strides, starts[piece] * strides[axis]};
  }
  Dims attributes() const { return integers_of(axis); }
};

}  // namespace

NDArray concat(ArraySpan parts, int64_t wanted_axis) {
  require_some(parts);
  Shape shape = parts[0].shape();
  const size_t axis = normalize_axis(wanted_axis, shape.size());
  shape[axis] = 0;
  Concat primitive{axis};
  for (const NDArray& part : parts) {
    bool agrees = part.ndim() == shape.size();
    primitive.starts.push_back(shape[axis]);
    for (size_t i = 0; agrees && i < shape.size(); ++i) {
      const int64_t size = part.shape()[i];
      agrees = i == axis || sizes_agree(shape[i], size);
      shape[i] = i == axis ? add_sizes(shape[i], size) : merge_sizes(shape[i], size);
    }
    if (!agrees) {
      fail(ErrorCode::kShape, "expected shapes that differ only along axis ", axis, ", got ",
           parts[0].shape(), " and ", part.shape());
    }
  }
  if (lengthens_cache(parts, axis)) return append_to_cache(parts[0], parts[1]);
  return nd::apply(primitive, parts);
}

NDArray stack(ArraySpan parts, int64_t axis) {
  require_some(parts);
  Arrays layers;
  for (const NDArray& part : parts) {
    if (!shapes_agree(part.shape(), parts[0].shape())) {
      fail(ErrorCode::kShape, "expected arrays of one shape, got ", parts[0].shape(), " and ",
           part.shape());
    }
    layers.push_back(expand_dims(part, {axis}));
  }
  return concat(layers, axis);
}

Arrays split_into(const NDArray& x, size_t axis, const Dims& sizes) {
  if (sizes.empty()) return {};
  Dims starts;
  int64_t start = 0;
  for (int64_t size : sizes) starts.push_back(std::exchange(start, add_sizes(start, size)));
  return apply_many(Split{axis, starts, sizes}, {x});
}

size_t checked_pieces(int64_t count) {
  if (count == kUnknown) {
    fail(ErrorCode::kShape, "cannot tell how many results there are while their count is unknown");
  }
  if (count > kMaxPieces) {
    fail(ErrorCode::kLimit, "expected at most ", kMaxPieces, " pieces, got ", count);
  }
  return static_cast<size_t>(count);
}

Arrays unstack(const NDArray& x, int64_t axis) {
  const size_t along = normalize_axis(axis, x.ndim());
  Arrays pieces = split_into(x, along, Dims::filled(checked_pieces(x.shape()[along]), 1));
  for (NDArray& piece : pieces) piece = squeeze(piece, {axis});
  return pieces;
}

}  // namespace nd
