#include "primitives/shape/join.h"

#include "array/apply.h"
#include "array/elements.h"
#include "array/promotion.h"
#include "core/error.h"
#include "primitives/gradients/sources.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

/// Each piece is an array that JavaScript must track.
constexpr int64_t kMaxPieces = int64_t{1} << 20;

// It saves the axis, then where each part starts.
NDArray concat_gradient(const Backward& b) {
  const auto axis = static_cast<size_t>(b.saved()[0]);
  return narrow(b.grad(), axis, b.saved()[1 + b.index()], b.input(b.index()).shape()[axis]);
}

// It saves the axis, then where each piece starts. One step for all pieces keeps this linear in
// them.
NDArray split_gradient(const Backward& b) {
  const NDArray zero = scalar(0, b.input().dtype());
  Arrays parts;
  for (size_t i = 0; i < b.grads().size(); ++i) {
    parts.push_back(b.grad(i) ? b.grad(i) : broadcast_to(zero, b.output(i).shape()));
  }
  return concat(parts, b.saved()[0]);
}

Sources split_sources(const TapeEntry& entry, size_t piece) {
  const Dims strides = contiguous_strides(entry.inputs[0].shape());
  return {entry.outputs[piece].shape(), strides, entry.saved[1 + piece] * strides[entry.saved[0]]};
}

constexpr Primitive kConcat{"concat", concat_gradient, OutputUse::kDisjoint};
constexpr Primitive kSplit{"split", split_gradient, split_sources};

void require_some(ArraySpan parts) {
  if (parts.empty()) fail(ErrorCode::kArgument, "expected at least one array, got none");
}

/// The `size` slices from `start` on. No tape sees this.
NDArray piece_of(const NDArray& x, size_t axis, int64_t start, int64_t size) {
  Shape shape = x.shape();
  shape[axis] = size;
  if (inferring()) return NDArray::without_data(x.dtype(), shape);
  return x.view(shape, x.strides(), start * x.strides()[axis]);
}

void write_side_by_side(ArraySpan parts, size_t axis, const NDArray& out) {
  int64_t start = 0;
  for (const NDArray& part : parts) {
    write_elements(part, piece_of(out, axis, start, part.shape()[axis]));
    start += part.shape()[axis];
  }
}

}  // namespace

NDArray concat(ArraySpan parts, int64_t wanted_axis) {
  require_some(parts);
  Shape shape = parts[0].shape();
  const size_t axis = normalize_axis(wanted_axis, shape.size());
  shape[axis] = 0;
  Dims saved{static_cast<int64_t>(axis)};
  for (const NDArray& part : parts) {
    bool agrees = part.ndim() == shape.size();
    saved.push_back(shape[axis]);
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
  const auto compute = [&](const NDArray& out) {
    // Parts that interleave are written a band of rows at a time, while it is in the cache.
    constexpr int64_t kElementsPerCopy = 16384;
    const int64_t rows = shape[0];
    const int64_t band = kElementsPerCopy * parts.size() / (out.size() / rows) + 1;
    if (axis == 0 || band >= rows) return write_side_by_side(parts, axis, out);
    Arrays pieces(parts.size());
    for (int64_t row = 0; row < rows; row += band) {
      const int64_t count = std::min(band, rows - row);
      for (size_t i = 0; i < parts.size(); ++i) pieces[i] = piece_of(parts[i], 0, row, count);
      write_side_by_side(pieces, axis, piece_of(out, 0, row, count));
    }
  };
  return apply(kConcat, parts, result_dtype(parts), shape, compute, saved);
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
  Arrays pieces;
  Dims saved{static_cast<int64_t>(axis)};
  int64_t start = 0;
  for (int64_t size : sizes) {
    pieces.push_back(piece_of(x, axis, start, size));
    saved.push_back(start);
    start = add_sizes(start, size);
  }
  if (!inferring()) Tape::record(kSplit, {x}, pieces, saved);
  return pieces;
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
