#include <bit>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "kernels/narrow/block_coding.h"
#include "kernels/narrow/transposed.h"
#include "primitives/batch.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/logic.h"
#include "primitives/linalg/matmul.h"
#include "primitives/linalg/matrices.h"
#include "primitives/linalg/quantized_matmul.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/views.h"
#include "program/packed_weights.h"

namespace nd {
namespace {

constexpr DType kFloat = DType::kFloat32;
constexpr int64_t kMaxQuantizedBlock = 256;

/// The numbers that the bytes along the last axis hold, as floats.
NDArray unpacked(const NDArray& bytes, int64_t bits) {
  Dims shifts;
  for (int64_t shift = 0; shift < 8; shift += bits) shifts.push_back(shift);
  const NDArray shifted =
      right_shift(expand_dims(bytes, {-1}), astype(int64_vector(shifts), DType::kUInt8));
  Shape shape = bytes.shape();
  shape.back() *= 8 / bits;
  return reshape(astype(bitwise_and(shifted, integer_number((1 << bits) - 1)), kFloat), shape);
}

/// The levels, scales and zero points, as the kernels take them.
struct PackedBlocks {
  PackedBlocks(const NDArray* arrays, BlockFormat format)
      : levels(packed(arrays[0])),
        scales(packed(arrays[1])),
        zeros(arrays[2] ? packed(arrays[2]) : NDArray()),
        matrix{static_cast<size_t>(format.bits), static_cast<size_t>(format.block),
               static_cast<size_t>(levels.dim(-2)), levels.data<uint8_t>(), scales.data<float>()} {
    if (zeros && zeros.dtype() == kFloat) matrix.float_zeros = zeros.data<float>();
    if (zeros && zeros.dtype() != kFloat) matrix.packed_zeros = zeros.data<uint8_t>();
  }

  NDArray levels;
  NDArray scales;
  NDArray zeros;
  kernels::BlockMatrix matrix;
};

struct DequantizeBlocks {
  static constexpr Traits traits{"dequantize_blocks"};
  BlockFormat format;
  int64_t k;

  Type infer(ArraySpan inputs) const { return {kFloat, batch_of(inputs[0]) + Shape{k}}; }
  void eval(ArraySpan inputs, const NDArray& out) const {
    const PackedBlocks b(inputs.data(), format);
    kernels::decode_blocks(out.size() / k, k, b.matrix, out.data<float>());
  }
  Dims attributes() const { return {format.bits}; }
};

/// The gradient for BlockMatmul's x. The inputs are the cotangent, and then BlockMatmul's own.
struct ThroughBlocks {
  static constexpr Traits traits{"block_matmul_gradient"};
  BlockFormat format;
  int64_t k;

  Type infer(ArraySpan inputs) const {
    Shape shape = inputs[0].shape();
    shape.back() = k;
    return {kFloat, shape};
  }
  void eval(ArraySpan inputs, const NDArray& out) const {
    const NDArray g = packed(inputs[0]);
    const PackedBlocks b(&inputs[1], format);
    kernels::multiply_transposed(out.size() / k, k, g.dim(-1), g.data<float>(), b.matrix,
                                 out.data<float>());
  }
  NDArray vjp(const Backward& b) const {
    return block_matmul(b.grad(), b.input(1), b.input(2), b.input(3), format, false);
  }
};

/// The inputs are x, the levels, the scales and the zero points.
struct BlockMatmul {
  static constexpr Traits traits{.name = "block_matmul", .donation = Donation::kDisjoint};
  BlockFormat format;
  bool quantizes_x;

  Type infer(ArraySpan inputs) const {
    Shape shape = inputs[0].shape();
    shape.back() = inputs[1].dim(0);
    return {kFloat, shape};
  }

  void eval(ArraySpan inputs, const NDArray& out) const {
    const NDArray x = packed(inputs[0]);
    const PackedBlocks b(&inputs[1], format);
    kernels::multiply_blocks(x.size() / x.dim(-1), out.dim(-1), x.dim(-1), x.data<float>(),
                             b.matrix, quantizes_x, out.data<float>());
  }

  NDArray vjp(const Backward& b) const {
    const NDArray& x = b.input(0);
    const NDArray& zeros = b.input(3);
    if (b.index() == 0 && is_through_frozen_weights(b)) {
      return apply(ThroughBlocks{format, x.dim(-1)}, {b.grad(), b.input(1), b.input(2), zeros});
    }
    const NDArray scales = expand_dims(b.input(2), {2});
    const int64_t n = scales.dim(0);
    const int64_t blocks = scales.dim(1);
    const Shape columns{n, blocks * format.block};
    const auto centred = [&] {
      const NDArray levels = unpacked(b.input(1), format.bits);
      if (!zeros) return levels - (1 << (format.bits - 1));
      const NDArray each = zeros.dtype() == kFloat ? zeros : unpacked(zeros, format.bits);
      return levels - expand_dims(narrow(each, 1, 0, blocks), {2});
    };
    if (b.index() == 0) {
      return matmul(b.grad(), narrow(reshape(centred() * scales, columns), 1, 0, x.dim(-1)));
    }
    const int64_t rows = x.size() / x.dim(-1);
    const NDArray for_columns =
        matmul(matrix_transpose(reshape(b.grad(), {rows, n})), reshape(x, {rows, x.dim(-1)}));
    const NDArray for_blocks =
        reshape(embed(for_columns, {0, 0}, {1, 1}, columns), {n, blocks, format.block});
    return sum(for_blocks * (b.index() == 2 ? centred() : -scales), Dims{2});
  }

  Arrays batch(const Batch& batch) const {
    if (batch.varies(1) || batch.varies(2) || batch.varies(3)) return {};
    return {apply(*this, {batch.input(0), batch.input(1), batch.input(2), batch.input(3)})};
  }
  Dims attributes() const { return {format.bits}; }
};

void require_type(const char* role, const NDArray& x, bool is_bytes, const Shape& shape) {
  if (is_bytes ? x.dtype() != DType::kUInt8 : !is_float(x.dtype())) {
    fail(ErrorCode::kDType, "expected ", is_bytes ? "uint8" : "floats", " for the ", role, ", got ",
         x.dtype());
  }
  if (!std::ranges::equal(x.shape(), shape, sizes_agree)) {
    fail(ErrorCode::kShape, "expected ", role, " of shape ", shape, ", got ", x.shape());
  }
}

}  // namespace

bool is_through_frozen_weights(const Backward& b) {
  return reads_weights_in_place && b.grad().size() > 0 &&
         std::none_of(b.inputs().begin() + 1, b.inputs().end(),
                      [](const NDArray& x) { return x && Tape::any_follows(x); });
}

void require_blocks(const NDArray& levels, const NDArray& scales, const NDArray& zeros,
                    BlockFormat format, int64_t k, int64_t n) {
  const auto [bits, block] = format;
  if (bits != 2 && bits != 4 && bits != 8) {
    fail(ErrorCode::kArgument, "expected 2, 4 or 8 bits, got ", bits);
  }
  if (block < 16 || !std::has_single_bit(static_cast<uint64_t>(block))) {
    fail(ErrorCode::kArgument, "expected a block size that is a power of two from 16 up, got ",
         block);
  }
  const auto parts = [](int64_t size, int64_t part) {
    return size == kUnknown ? size : size / part + (size % part != 0);
  };
  const int64_t blocks = parts(k, block);
  const bool has_float_zeros = zeros && is_float(zeros.dtype());
  require_type("levels", levels, true, {n, blocks, block / 8 * bits});
  require_type("scales", scales, false, {n, blocks});
  if (zeros) {
    require_type("zero points", zeros, !has_float_zeros,
                 {n, has_float_zeros ? blocks : parts(blocks, 8 / bits)});
  }
}

NDArray dequantize_blocks(const NDArray& levels, const NDArray& scales, const NDArray& zeros,
                          BlockFormat format, int64_t k) {
  return apply(DequantizeBlocks{format, k}, {levels, scales, zeros});
}

NDArray block_matmul(const NDArray& x, const NDArray& levels, const NDArray& scales,
                     const NDArray& zeros, BlockFormat format, bool quantizes_x) {
  if (x.ndim() == 0 || levels.ndim() != 3) {
    fail(ErrorCode::kShape, "expected shapes [..., k] and [n, blocks, bytes], got ", x.shape(),
         " and ", levels.shape());
  }
  require_type("input", x, false, x.shape());
  require_blocks(levels, scales, zeros, format, x.dim(-1), levels.dim(0));
  const auto [bits, block] = format;
  const bool has_float_zeros = zeros && is_float(zeros.dtype());
  const BlockMatmul product{
      format, quantizes_x && bits != 2 && !has_float_zeros && block <= kMaxQuantizedBlock};
  if (x.dim(-1) == 0) return filled(product.infer({x, levels}).shape, 0.0, x.dtype());
  return astype(apply(product, {astype(x, kFloat), levels, astype(scales, kFloat),
                                has_float_zeros ? astype(zeros, kFloat) : zeros}),
                x.dtype());
}

}  // namespace nd
