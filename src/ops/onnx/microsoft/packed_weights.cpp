// Weights with several levels in a byte, and a scale for each block of them.
#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/nn/operands.h"
#include "ops/onnx/families.h"
#include "ops/reshaping.h"
#include "ops/sizes.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/rounding.h"
#include "primitives/index/gather.h"
#include "primitives/index/sequence.h"
#include "primitives/linalg/matmul.h"
#include "primitives/linalg/quantized_matmul.h"
#include "primitives/shape/pad.h"
#include "primitives/shape/views.h"

namespace nd::onnx {
namespace {

int64_t blocks_in(int64_t size, int64_t block) { return size / block + (size % block != 0); }

void require_format(int64_t bits, int64_t block) {
  if (bits != 2 && bits != 4 && bits != 8) {
    fail(ErrorCode::kUnsupported, "expected 2, 4 or 8 bits, got ", bits);
  }
  if (block < 1 || block > INT32_MAX)
    fail(ErrorCode::kArgument, "expected a block_size of 1 or more, got ", block);
}

/// Files hold these either in that shape or flat.
NDArray shaped(const char* role, const NDArray& x, const Shape& shape) {
  if (x.ndim() != 1) require_shape_of(role, x, shape);
  if (x.ndim() == 1) require_shape_of(role, x, {checked_element_count(shape)});
  return reshape(x, shape);
}

NDArray checked_bytes(const NDArray& x) {
  if (x.dtype() == DType::kUInt8) return x;
  fail(ErrorCode::kDType, "expected packed levels of uint8, got ", x.dtype());
}

/// The unsigned field that begins at each shift.
NDArray fields_of(const NDArray& bytes, const NDArray& shifts, int64_t bits) {
  return bitwise_and(right_shift(checked_bytes(bytes), astype(shifts, DType::kUInt8)),
                     integer_number((1 << bits) - 1));
}

/// The first `count` fields along the last axis. A byte's lowest bits come first.
NDArray unpacked(const NDArray& bytes, int64_t bits, int64_t count) {
  const size_t last = bytes.ndim() - 1;
  const NDArray shifts = sequence(integer_number(0), integer_number(bits), 8 / bits, DType::kUInt8);
  return narrow(merged_from(fields_of(expand_dims(bytes, {-1}), shifts, bits), last), last, 0,
                count);
}

NDArray sign_extended(const NDArray& nibbles) {
  return bitwise_xor(astype(nibbles, DType::kInt8), integer_number(8)) - integer_number(8);
}

NDArray unpack_int4(const NDArray& bytes, const Shape& shape, bool is_signed) {
  const int64_t count = checked_element_count(shape);
  const NDArray levels =
      reshape(unpacked(shaped("bytes", bytes, {blocks_in(count, 2)}), 4, count), shape);
  return is_signed ? sign_extended(levels) : levels;
}

NDArray matmul_blocks(const NDArray& x, const NDArray& given_levels, const NDArray& given_scales,
                      const NDArray& given_zeros, const NDArray& groups, const NDArray& bias,
                      int64_t depth, int64_t columns, int64_t bits, int64_t block,
                      int64_t accuracy) {
  constexpr int64_t kInt8Accuracy = 4;
  require_format(bits, block);
  require_count("K", depth);
  require_count("N", columns);
  require_min_rank_of("A", x, 1);
  require_shape_of("A", x, x.shape().first(x.ndim() - 1) + Shape{depth});
  require_shape_of("a bias", bias, {columns});
  const int64_t blocks = blocks_in(depth, block);
  const NDArray levels = shaped("B", given_levels, {columns, blocks, blocks_in(block * bits, 8)});
  const NDArray scales = shaped("scales", given_scales, {columns, blocks});
  const bool has_packed_zeros = given_zeros && !is_float(given_zeros.dtype());
  const NDArray zeros =
      given_zeros ? shaped("zero_points", given_zeros,
                           {columns, has_packed_zeros ? blocks_in(blocks * bits, 8) : blocks})
                  : given_zeros;

  const Precision precision({x});
  NDArray y;
  if (groups) {
    // Each row of the weights names its own block, so no kernel's order applies.
    require_shape_of("g_idx", groups, {groups.size() == blocks * block ? groups.size() : depth});
    const NDArray rows = as_indices_below(blocks, narrow(groups, 0, 0, depth), "g_idx");
    const auto by_row = [&](const NDArray& values) {
      return take(precision.widen(values), rows, 1);
    };
    const NDArray steps = precision.widen(unpacked(merged_from(levels, 1), bits, depth)) -
                          (zeros ? by_row(has_packed_zeros ? unpacked(zeros, bits, blocks) : zeros)
                                 : number(1 << (bits - 1)));
    y = matmul(precision.widen(x), swap_axes(steps * by_row(scales), 0, 1));
  } else {
    y = block_matmul(precision.widen(x), levels, scales, zeros, {bits, block},
                     accuracy == kInt8Accuracy);
  }
  return precision.finish(bias ? y + precision.widen(bias) : y);
}

/// The values of bitsandbytes' two 4-bit codes, FP4 and NF4.
constexpr float kCodes[2][16] = {
    {0, 1.0F / 192, 2.0F / 3, 1, 1.0F / 3, 0.5F, 1.0F / 6, 0.25F, -0.0F, -1.0F / 192, -2.0F / 3, -1,
     -1.0F / 3, -0.5F, -1.0F / 6, -0.25F},
    {-1, -0.696192801F, -0.525073051F, -0.394917488F, -0.284441382F, -0.18477343F, -0.0910500363F,
     0, 0.0795802996F, 0.160930201F, 0.246112302F, 0.337915242F, 0.440709829F, 0.562617004F,
     0.722956836F, 1},
};

/// The weights are [N, K], in blocks that run on across the rows. `training_mode` only turns off
/// onnxruntime's fused kernel.
NDArray matmul_codes(const NDArray& x, const NDArray& bytes, const NDArray& scales, int64_t depth,
                     int64_t columns, int64_t block, int64_t code, bool transposes,
                     bool /*training_mode*/) {
  require_format(4, block);
  require_count("K", depth);
  require_count("N", columns);
  if (code != 0 && code != 1)
    fail(ErrorCode::kArgument, "expected a quant_type of 0 or 1, got ", code);
  const int64_t count = checked_element_count({columns, depth});
  const int64_t blocks = blocks_in(count, block);
  // The two values of each byte, whose high half comes first.
  const NDArray pairs = NDArray::empty(DType::kFloat32, {256, 2});
  for (size_t i = 0; i < 512; ++i)
    pairs.data<float>()[i] = kCodes[code][i % 2 == 0 ? i / 32 : i / 2 % 16];
  NDArray values =
      ravel(take(pairs, checked_bytes(shaped("B", ravel(bytes), {blocks_in(count, 2)})), 0));
  if (block >= count) block = count;
  values = narrow(values, 0, 0, count);
  if (blocks * block > count)
    values = pad(values, {0, blocks * block - count}, PadMode::kConstant, number(0));
  const Precision precision({x});
  values = reshape(values, {blocks, block}) *
           precision.widen(shaped("absmax", ravel(scales), {blocks, 1}));
  const NDArray weights = reshape(narrow(ravel(values), 0, 0, count), {columns, depth});
  return precision.finish(
      matmul(precision.widen(x), transposes ? swap_axes(weights, 0, 1) : weights));
}

/// Reads only the levels that it gathers. With an `int4_shape`, the data are the bytes of such a
/// tensor, and the zero points are one to an element. Otherwise both are packed along the last
/// axis.
NDArray gather_blocks(const NDArray& data, const NDArray& indices, const NDArray& scales,
                      const NDArray& zeros, int64_t bits, int64_t block, int64_t given_gather_axis,
                      int64_t given_block_axis, const std::optional<Shape>& int4_shape,
                      bool is_signed) {
  require_format(bits, block);
  if (int4_shape && bits != 4)
    fail(ErrorCode::kArgument, "expected 4 bits for 4-bit data, got ", bits);
  const int64_t per_byte = 8 / bits;
  Shape shape = int4_shape.value_or(data.shape());
  for (const int64_t size : shape) known_size(size);
  const size_t gather_axis = normalize_axis(given_gather_axis, shape.size());
  const size_t block_axis = normalize_axis(given_block_axis, shape.size());
  if (int4_shape) require_shape_of("data", data, {blocks_in(checked_element_count(shape), 2)});
  if (!int4_shape) shape.back() *= per_byte;
  Shape blocks = shape;
  blocks[block_axis] = blocks_in(shape[block_axis], block);
  require_shape_of("scales", scales, blocks);
  Shape zero_shape = blocks;
  if (!int4_shape) zero_shape.back() = blocks_in(blocks.back(), per_byte);
  require_shape_of("zero_points", zeros, zero_shape);
  if (!int4_shape) zero_shape.back() *= per_byte;

  // The place of each result in a C-ordered array of those sizes, or that of its block.
  const auto places = [&](const Shape& sizes, int64_t step) {
    NDArray place = scalar(0, DType::kInt64);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      NDArray along = iota(shape[axis], DType::kInt64);
      if (axis == gather_axis) along = take(along, indices, 0);
      if (axis == block_axis && step > 1) along = floor_divide(along, integer_number(step));
      place = reshape(place * integer_number(sizes[axis]),
                      place.shape() + Shape::filled(along.ndim(), 1)) +
              along;
    }
    return place;
  };
  const auto fields_at = [&](const NDArray& bytes, const NDArray& place) {
    const NDArray bit = place * integer_number(bits);
    return fields_of(take(ravel(bytes), right_shift(bit, integer_number(3)), 0),
                     bitwise_and(bit, integer_number(7)), bits);
  };
  const Precision precision({scales});
  const NDArray levels = fields_at(data, places(shape, 1));
  NDArray steps = precision.widen(is_signed ? sign_extended(levels) : levels);
  if (zeros) {
    const NDArray place = places(zero_shape, block);
    steps = steps -
            precision.widen(int4_shape ? take(ravel(zeros), place, 0) : fields_at(zeros, place));
  } else if (!int4_shape) {
    steps = steps - (1 << (bits - 1));
  }
  return precision.finish(steps * precision.widen(take(ravel(scales), places(blocks, block), 0)));
}

constexpr Op kOps[] = {
    {"onnx._Int4(bytes: array, *, shape: ints, signed: bool) -> levels: signed=true? int8|uint8",
     "", bind<unpack_int4>},
    {"onnx.com.microsoft.MatMulNBits(a: array, b: array, fixed scales: array, "
     "fixed zero_points: array?, g_idx: indices?, bias: array?, *, K: int, N: int, bits: int = 4, "
     "block_size: int, accuracy_level: int = 0) -> y: a",
     "2, 4 or 8 bits. An accuracy_level of 4 rounds the activations to 8 bits.",
     bind<matmul_blocks>, kAnySizes, "matmul"},
    {"onnx.com.microsoft.MatMulBnb4(a: array, b: array, fixed absmax: array, *, K: int, N: int, "
     "block_size: int, quant_type: int, transB: bool = true, training_mode: bool = false) -> y: a",
     "It widens the weights to floats for the product.", bind<matmul_codes>, kAnySizes, "matmul"},
    {"onnx.com.microsoft.GatherBlockQuantized(data: array, indices: indices, fixed scales: array, "
     "fixed zero_points: array?, *, bits: int = 4, block_size: int = 128, gather_axis: int = 0, "
     "quantize_axis: int = 1, int4_shape: ints?, int4_signed: bool = false) -> y: scales",
     "", bind<gather_blocks>, kAnySizes, "take"},
};

}  // namespace

std::span<const Op> packed_weight_ops() { return kOps; }

}  // namespace nd::onnx
