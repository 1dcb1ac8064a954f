// The ops that cut an array, or add a border to it.
#include "primitives/shape/slice.h"

#include <algorithm>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/onnx/families.h"
#include "primitives/convert.h"
#include "primitives/shape/diagonals.h"
#include "primitives/shape/join.h"
#include "primitives/shape/pad.h"
#include "primitives/shape/views.h"

namespace nd::onnx {
namespace {

NDArray slice_axes(NDArray x, const Dims& starts, const Dims& ends,
                   const std::optional<Dims>& given_axes, const std::optional<Dims>& given_steps) {
  const size_t count = starts.size();
  const Dims axes = given_axes.value_or(Dims::iota(count));
  const Dims steps = given_steps.value_or(Dims::filled(count, 1));
  if (ends.size() != count || axes.size() != count || steps.size() != count) {
    fail(ErrorCode::kShape, "expected as many ends, axes and steps as the starts ", starts,
         ", got ", ends, ", ", axes, " and ", steps);
  }
  if (axes.contains(kUnknown))
    return NDArray::without_data(x.dtype(), Shape::filled(x.ndim(), kUnknown));
  std::vector<Slice> index(x.ndim(), {Slice::Kind::kRange});
  size_t i = 0;
  for (int64_t axis : normalize_axes(axes, x.ndim())) {
    Shape shape = x.shape();
    if (Dims{starts[i], ends[i], steps[i], shape[axis]}.contains(kUnknown)) {
      shape[axis] = kUnknown;
      x = NDArray::without_data(x.dtype(), shape);
    } else {
      // Unlike NumPy, a backward slice that starts before the first element starts at it.
      index[axis] = {Slice::Kind::kRange, std::max(starts[i], -shape[axis]), ends[i], steps[i]};
    }
    ++i;
  }
  return slice(x, index);
}

/// With `may_shorten`, the last pieces take what is left.
Dims even_pieces(int64_t size, int64_t count, bool may_shorten) {
  if (size == kUnknown) return Dims::filled(count, kUnknown);
  if (size % count != 0 && !may_shorten) {
    fail(ErrorCode::kShape, "cannot split an axis of ", size, " into ", count, " equal parts");
  }
  Dims pieces = Dims::filled(count, (size + count - 1) / count);
  for (int64_t& piece : pieces) size -= piece = std::min(piece, size);
  return pieces;
}

Arrays split(const NDArray& x, const std::optional<Dims>& sizes, int64_t axis,
             std::optional<int64_t> stated_count, int64_t outputs) {
  const size_t along = normalize_axis(axis, x.ndim());
  const bool has_sizes = sizes && !sizes->empty();
  const int64_t count = has_sizes ? std::ssize(*sizes) : stated_count.value_or(outputs);
  if (count != outputs || count < 1) {
    fail(ErrorCode::kArgument, "expected a piece for each of ", outputs, " outputs, got ", count);
  }
  const int64_t size = x.shape()[along];
  const Dims pieces =
      has_sizes ? *sizes : even_pieces(size, checked_pieces(count), stated_count.has_value());
  int64_t total = 0;
  for (int64_t piece : pieces) {
    if (piece < 0 && piece != kUnknown)
      fail(ErrorCode::kShape, "expected no negative size, got ", pieces);
    total = add_sizes(total, piece);
  }
  if (!sizes_agree(total, size)) {
    fail(ErrorCode::kShape, "expected sizes that add up to ", size, ", got ", pieces);
  }
  return split_into(x, along, pieces);
}

/// x without as much at each side as the negative widths say.
NDArray cropped(NDArray x, const Dims& widths) {
  for (size_t axis = 0; axis < x.ndim(); ++axis) {
    const int64_t before = std::min<int64_t>(widths[2 * axis], 0);
    const int64_t after = std::min<int64_t>(widths[2 * axis + 1], 0);
    if (before == 0 && after == 0) continue;
    const int64_t size = add_sizes(add_sizes(x.shape()[axis], before), after);
    if (size < 0 && size != kUnknown) {
      fail(ErrorCode::kShape, "cannot crop ", -before, " and ", -after, " from axis ", axis, " of ",
           x.shape());
    }
    x = narrow(x, axis, -before, size);
  }
  return x;
}

/// The first three are PadMode's.
enum class Border : uint8_t { kConstant, kEdge, kReflect, kWrap };

NDArray pad_axes(const NDArray& x, const Dims& pads, const NDArray& constant,
                 const std::optional<Dims>& given_axes, Border border, double old_constant) {
  const Dims axes = given_axes.value_or(Dims::iota(x.ndim()));
  if (pads.size() != 2 * axes.size()) {
    fail(ErrorCode::kShape, "expected two pads for each of ", axes.size(), " axes, got ", pads);
  }
  if ((axes + pads).contains(kUnknown)) {
    return NDArray::without_data(x.dtype(), Shape::filled(x.ndim(), kUnknown));
  }
  Dims widths = Dims::filled(2 * x.ndim(), 0);
  size_t i = 0;
  for (int64_t axis : normalize_axes(axes, x.ndim())) {
    widths[2 * axis] = pads[i];
    widths[2 * axis + 1] = pads[axes.size() + i++];
  }
  Dims added = widths;
  for (int64_t& width : added) width = std::max<int64_t>(width, 0);
  if (border != Border::kConstant) {
    return pad(cropped(x, widths), added,
               border == Border::kWrap ? PadMode::kWrap : static_cast<PadMode>(border));
  }
  const NDArray value = constant ? reshape(constant, {}) : scalar(old_constant, x.dtype());
  return cropped(pad(x, added, PadMode::kConstant, value), widths);
}

NDArray triangle(const NDArray& x, int64_t k, bool upper) {
  if (k == kUnknown) return x;
  return upper ? triu(x, k) : tril(x, k);
}

constexpr Op kOps[] = {
    {"onnx.Slice(data: array, starts: shape, ends: shape, axes: shape?, steps: shape?) -> y: data",
     "", bind<slice_axes>, kAnySizes | kMovesElements, "slice"},
    {"onnx.Split(input: array, split: shape?, *, axis: int = 0, num_outputs: int?, outputs: int) "
     "-> y: input...outputs",
     "", bind<split>, kAnySizes | kMovesElements, "split"},
    {"onnx.Pad(data: array, pads: shape, fixed constant_value: array?, axes: shape?, *, "
     "mode: 'constant'|'edge'|'reflect'|'wrap' = 'constant', value: float = 0) -> y: data",
     "", bind<pad_axes>, kAnySizes, "pad"},
    {"onnx.Trilu(input: array, k: size = 0, *, upper: bool = true) -> y: input", "", bind<triangle>,
     kAnySizes, "triu"},
};

}  // namespace

std::span<const Op> slice_ops() { return kOps; }

}  // namespace nd::onnx
