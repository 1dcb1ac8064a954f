#include "primitives/narrow_weights.h"

#include "array/elements.h"
#include "array/tape.h"
#include "primitives/convert.h"
#include "primitives/index/gather.h"
#include "primitives/linalg/matmul.h"
#include "primitives/shape/views.h"
#include "program/packed_weights.h"

namespace nd {
namespace {

/// It has either halves or rows.
struct NarrowSource final : WeightSource {
  NDArray widened() const override {
    if (halves) return copy_elements(halves, dtype);
    return packed(dequantize_blocks(rows.levels, rows.scales, rows.zeros, rows.format, rows.k),
                  dtype);
  }

  /// The same view as x, of the halves.
  NDArray halves_of(const NDArray& x) const {
    return halves.view(x.shape(), x.strides(),
                       static_cast<int64_t>(x.header().offset / sizeof(float)));
  }

  /// Whether x is the whole matrix of blocks, with its rows along that axis.
  bool has_rows(const NDArray& x, size_t axis) const {
    return !halves && x.ndim() == 2 && x.dim(axis) == rows.levels.dim(0) &&
           x.dim(1 - axis) == rows.k && x.strides()[axis] == rows.k && x.strides()[1 - axis] == 1;
  }

  NDArray times(const NDArray& x) const {
    return block_matmul(x, rows.levels, rows.scales, rows.zeros, rows.format, false);
  }

  NDArray halves;
  BlockRows rows{};
  DType dtype = DType::kFloat32;
};

/// A gradient needs the steps that read the weights themselves.
const NarrowSource* narrow_source(const NDArray& x) {
  const WeightSource* const source = source_of_weights(x);
  return source && !Tape::any_follows(x) ? static_cast<const NarrowSource*>(source) : nullptr;
}

}  // namespace

NDArray narrow_weights(const BlockRows& rows, DType dtype) {
  auto source = std::make_unique<NarrowSource>();
  source->rows = rows;
  source->dtype = dtype;
  return deferred_weights(dtype, {rows.levels.dim(0), rows.k}, std::move(source));
}

NDArray narrow_weights(const NDArray& halves) {
  auto source = std::make_unique<NarrowSource>();
  source->halves = halves;
  return deferred_weights(DType::kFloat32, halves.shape(), std::move(source));
}

NDArray narrow_product(const NDArray& a, const NDArray& b, DType dtype) {
  if (const NarrowSource* const source = narrow_source(b)) {
    if (source->halves) return matmul(astype(a, dtype), source->halves_of(b));
    if (source->has_rows(b, 1)) return source->times(astype(a, dtype));
  }
  const NarrowSource* const source = narrow_source(a);
  if (!source || !source->has_rows(a, 0)) return {};
  const auto flipped = [](const NDArray& x) { return x.ndim() == 1 ? x : swap_axes(x, -1, -2); };
  return flipped(source->times(astype(flipped(b), dtype)));
}

NDArray narrow_lookup(const NDArray& x, const Selection& selection) {
  const NarrowSource* const source = narrow_source(x);
  if (!source) return {};
  if (source->halves) return astype(gather(source->halves_of(x), selection), x.dtype());
  if (selection.first != 0 || selection.last != 1 || !source->has_rows(x, 0)) return {};
  const auto chosen = [&](const NDArray& all) { return all ? gather(all, selection) : all; };
  const auto& [levels, scales, zeros, format, k] = source->rows;
  return astype(dequantize_blocks(chosen(levels), chosen(scales), chosen(zeros), format, k),
                x.dtype());
}

}  // namespace nd
