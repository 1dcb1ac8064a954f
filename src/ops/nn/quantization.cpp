#include "ops/nn/quantization.h"

#include "array/apply.h"
#include "array/copy.h"
#include "array/elements.h"
#include "core/error.h"
#include "kernels/value_range.h"
#include "ops/block_weights.h"
#include "ops/checks.h"
#include "ops/families.h"
#include "ops/nn/operands.h"
#include "ops/overflow.h"
#include "ops/reshaping.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/rounding.h"
#include "primitives/index/gather.h"
#include "primitives/index/sequence.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

void require_level_dtype(DType dtype) {
  if (is_integer(dtype) && size_of(dtype) <= 2) return;
  fail(ErrorCode::kDType, "expected to quantise to integers of 8 or 16 bits, got ", dtype);
}

struct WidenLevels : Convert {
  static constexpr Traits traits{
      .name = "copy", .batching = Batching::kBroadcast, .dequantizes = true};
};

}  // namespace

NDArray Granularity::align(const char* role, const NDArray& values, const NDArray& x) const {
  if (!values) return values;
  if (block < 0) fail(ErrorCode::kArgument, "expected a block size of 0 or more, got ", block);
  if (values.size() == 1) return reshape(values, {});
  // They may turn out to be one value, and have no bearing on the result's shape.
  if (values.size() == kUnknown || x.shape().contains(kUnknown)) {
    return NDArray::without_data(values.dtype(), {});
  }
  const size_t along = normalize_axis(axis, x.ndim());
  const int64_t size = x.dim(axis);
  if (block == 0) {
    require_shape_of(role, values, {size});
    return along_axis(values, axis, x.ndim());
  }
  Shape shape = x.shape();
  shape[along] = size / block + (size % block != 0);
  require_shape_of(role, values, shape);
  return take(values, floor_divide(iota(size, DType::kInt64), integer_number(block)), axis);
}

NDArray to_levels(const NDArray& x, const NDArray& zero, DType dtype) {
  require_level_dtype(dtype);
  const NDArray levels = rint(astype(x, widen_half(x.dtype())));
  return Tape::quantized({x}, astype(zero ? levels + zero : levels, dtype));
}

NDArray quantize(const NDArray& x, const NDArray& scale, const NDArray& zero,
                 const Granularity& granularity, DType working, DType dtype) {
  return to_levels(astype(x, working) / granularity.align("a scale", astype(scale, working), x),
                   granularity.align("a zero point", zero, x), dtype);
}

NDArray dequantize(const NDArray& levels, const NDArray& scale, const NDArray& zero,
                   const Granularity& granularity, DType working, DType dtype) {
  const bool is_byte = is_integer(levels.dtype()) && size_of(levels.dtype()) == 1;
  NDArray steps = is_byte && working == DType::kFloat32
                      ? apply(WidenLevels{{working, levels.shape()}}, {levels})
                      : astype(levels, working);
  if (zero) steps = steps - granularity.align("a zero point", astype(zero, working), levels);
  return astype(steps * granularity.align("a scale", scale, levels), dtype);
}

namespace {

/// A zero point is a level, so one that the levels' dtype cannot hold was meant for another.
NDArray checked_zero_point(const NDArray& given, DType dtype) {
  if (!given || given.dtype() == dtype) return given;
  const NDArray zero = as_integers(given, "zeroPoint");
  if (!zero.has_data()) return astype(zero, dtype);
  // Not range_of(), which computes with primitives, and so gives no numbers during inference.
  const kernels::ValueRange range = kernels::value_range(zero.strided());
  if (!holds(dtype, {range.lowest, range.highest})) {
    fail(ErrorCode::kArgument, "expected a zeroPoint within the range of ", dtype,
         ", the dtype of the levels");
  }
  return astype(zero, dtype);
}

NDArray quantize_op(const NDArray& x, const NDArray& scale, const NDArray& zero, DType dtype,
                    int64_t axis, int64_t block) {
  require_level_dtype(dtype);
  return quantize(x, scale, checked_zero_point(zero, dtype), {axis, block},
                  Precision({x, scale}).working(), dtype);
}

NDArray dequantize_op(const NDArray& levels, const NDArray& scale, const NDArray& zero, DType dtype,
                      int64_t axis, int64_t block) {
  if (!is_integer(levels.dtype())) {
    fail(ErrorCode::kDType, "expected integers for levels, got ", describe(levels));
  }
  if (!is_float(dtype)) fail(ErrorCode::kDType, "expected a float dtype, got ", dtype);
  const DType working = widen_half(dtype);
  return dequantize(levels, astype(scale, working), checked_zero_point(zero, levels.dtype()),
                    {axis, block}, working, dtype);
}

constexpr Op kOps[] = {
    {"nn.quantize(x: array, scale: array, zeroPoint: indices?, *, dtype: dtype = int8, "
     "axis: int = -1, blockSize: int = 0) -> levels: dtype",
     "round(x / scale) + zeroPoint, with ties to even, saturated to 8 or 16 bits. scale and "
     "zeroPoint have one value, one for each slice across axis, or one for each block along it.",
     bind<quantize_op>, kNoGradient},
    {"nn.dequantize(levels: indices, scale: array, zeroPoint: indices?, *, dtype: dtype = float32, "
     "axis: int = -1, blockSize: int = 0) -> y: dtype",
     "(levels − zeroPoint) × scale, which undoes `quantize` up to its rounding.",
     bind<dequantize_op>},
    {"dequantizeBlocks(levels: array, fixed scales: array, fixed zeros: array, *, bits: int, "
     "blockSize: int, shape: ints, transposed: bool, dtype: dtype) -> y: dtype",
     "The node that stands for a weight which `quantize` has rounded.", bind<block_weights>,
     kHidden | kNoGradient},
};

}  // namespace

std::span<const Op> quantization_ops() { return kOps; }

}  // namespace nd
