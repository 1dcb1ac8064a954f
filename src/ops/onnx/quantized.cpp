#include "ops/onnx/quantized.h"

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/nn/convolution.h"
#include "ops/nn/quantization.h"
#include "ops/onnx/families.h"
#include "ops/onnx/window_attributes.h"
#include "ops/reshaping.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/linalg/integer_matmul.h"
#include "primitives/linalg/quantized_matmul.h"
#include "primitives/shape/pad.h"
#include "primitives/shape/views.h"

namespace nd::onnx {

NDArray for_operand(const NDArray& values, bool is_left) {
  if (values && values.size() == 1) return reshape(values, {});
  // It may turn out to be one value, and has no bearing on the result's shape.
  if (values && values.size() == kUnknown) return NDArray::without_data(values.dtype(), {});
  return values && is_left && values.ndim() == 1 ? expand_dims(values, {1}) : values;
}

NDArray matmul_integer(const NDArray& a, const NDArray& b, const NDArray& a_zero,
                       const NDArray& b_zero) {
  return integer_matmul(a, for_operand(a_zero, true), b, for_operand(b_zero, false));
}

namespace {

constexpr DType kFloat = DType::kFloat32;

/// `saturate` concerns only the 8-bit floats.
NDArray quantize_linear(const NDArray& x, const NDArray& scale, const NDArray& zero, int64_t axis,
                        int64_t block, std::optional<DType> dtype, std::optional<DType> precision,
                        bool /*saturate*/) {
  if (zero && dtype && zero.dtype() != *dtype) {
    fail(ErrorCode::kDType, "expected a zero point of ", *dtype, ", got ", zero.dtype());
  }
  return quantize(x, scale, zero, {axis, block}, precision.value_or(scale.dtype()),
                  zero ? zero.dtype() : dtype.value_or(DType::kUInt8));
}

NDArray dequantize_linear(const NDArray& x, const NDArray& scale, const NDArray& zero, int64_t axis,
                          int64_t block, std::optional<DType> dtype) {
  return dequantize(x, scale, zero, {axis, block}, kFloat, dtype.value_or(scale.dtype()));
}

/// Sums in units of a_scale × b_scale, in those of the result.
NDArray requantize(const NDArray& sums, const NDArray& a_scale, const NDArray& b_scale,
                   const NDArray& y_scale, const NDArray& y_zero) {
  const NDArray factor = astype(a_scale, kFloat) * b_scale / y_scale;
  require_broadcast_of("the scales", factor, sums.shape());
  require_broadcast_of("y_zero_point", y_zero, sums.shape());
  return to_levels(astype(sums, kFloat) * factor, y_zero, y_zero.dtype());
}

NDArray quantized_matmul(const NDArray& a, const NDArray& a_scale, const NDArray& a_zero,
                         const NDArray& b, const NDArray& b_scale, const NDArray& b_zero,
                         const NDArray& y_scale, const NDArray& y_zero) {
  return requantize(matmul_integer(a, b, a_zero, b_zero), for_operand(a_scale, true),
                    for_operand(b_scale, false), for_operand(y_scale, true),
                    for_operand(y_zero, true));
}

/// [batch, channels × taps, pixels], with the zero point in the padding.
NDArray patches_of(const NDArray& x, const NDArray& zero, const Sliding& sliding) {
  Dims widths = Dims::filled(4, 0);
  for (size_t axis = 0; axis < sliding.size.size(); ++axis) {
    widths = widths + Dims{sliding.before[axis], sliding.after[axis]};
  }
  const NDArray padded = std::ranges::max(widths) == 0
                             ? x
                             : pad(x, widths, PadMode::kConstant, zero ? zero : number(0));
  Dims tap_strides = padded.strides();
  Dims pixel_strides = padded.strides().from(2);
  for (size_t axis = 0; axis < sliding.size.size(); ++axis) {
    tap_strides[2 + axis] *= sliding.size[axis] > 1 ? sliding.dilation[axis] : 0;
    pixel_strides[axis] *= sliding.output[axis] > 1 ? sliding.stride[axis] : 0;
  }
  const Shape taps = x.shape().first(2) + sliding.size;
  return reshape(padded.view(taps + sliding.output, tap_strides + pixel_strides),
                 {x.dim(0), element_count(taps.from(1)), element_count(sliding.output)});
}

/// Up to this many products of two differences of bytes add up exactly in float32.
constexpr int64_t kExactTerms = (1 << 24) / (255 * 255);

NDArray convolve_integers(const Arguments& arguments, const NDArray& x, const NDArray& given_x_zero,
                          const NDArray& weights, const NDArray& given_weight_zero) {
  const Window window = window_for(arguments, x, weights);
  const int64_t groups = *arguments.named<int64_t>("group");
  require_bytes(x, given_x_zero);
  require_bytes(weights, given_weight_zero);
  require_broadcast_of("x_zero_point", given_x_zero, {1});
  const NDArray x_zero = for_operand(given_x_zero, false);
  const NDArray weight_zero = Granularity{0}.align("a w_zero_point", given_weight_zero, weights);

  // The float kernels are the faster for groups and for few channels.
  const bool is_thin = groups > 1 || weights.dim(1) < 8 || x.size() == 0;
  if (inferring() || (is_thin && element_count(weights.shape().from(1)) <= kExactTerms)) {
    const auto centred = [](const NDArray& levels, const NDArray& zero) {
      return zero ? astype(levels, kFloat) - zero : astype(levels, kFloat);
    };
    return astype(convolution(ConvolutionKind::kPlain, centred(x, x_zero),
                              centred(weights, weight_zero), {}, window, groups),
                  DType::kInt32);
  }
  const auto as_matrices = [&](const NDArray& filters) {
    if (!filters || filters.ndim() == 0) return filters;
    return merged_from(split_axis(filters, 0, groups, "a group"), 2);
  };
  const NDArray filters = as_matrices(weights);
  require_shape_of("x", x,
                   Shape{x.dim(0), multiply_sizes(weights.dim(1), groups)} + x.shape().from(2));
  const Sliding sliding = window.over(x.shape().from(2));
  const NDArray patches = split_axis(patches_of(x, x_zero, sliding), 1, groups, "a group");
  return reshape(integer_matmul(filters, as_matrices(weight_zero), patches, x_zero),
                 Shape{x.dim(0), weights.dim(0)} + sliding.output);
}

/// The sums may come by way of floats or of views, which a tape does not follow integers through.
NDArray conv_integer(const NDArray& x, const NDArray& weights, const NDArray& x_zero,
                     const NDArray& weight_zero, const Arguments& arguments) {
  return Tape::quantized({x, weights},
                         convolve_integers(arguments, x, x_zero, weights, weight_zero));
}

NDArray quantized_conv(const NDArray& x, const NDArray& x_scale, const NDArray& x_zero,
                       const NDArray& weights, const NDArray& weight_scale,
                       const NDArray& weight_zero, const NDArray& y_scale, const NDArray& y_zero,
                       const NDArray& bias, const Arguments& arguments) {
  NDArray sums = conv_integer(x, weights, x_zero, weight_zero, arguments);
  const auto by_channel = [&](const NDArray& values) {
    return Granularity{1}.align("a scale or bias", values, sums);
  };
  if (bias) sums = sums + by_channel(bias);
  return requantize(sums, by_channel(x_scale), by_channel(weight_scale), by_channel(y_scale),
                    by_channel(y_zero));
}

constexpr Op kOps[] = {
    {"onnx.QuantizeLinear(x: array, fixed x_scale: array, fixed zero_point: array?, *, "
     "axis: int = 1, block_size: int = 0, output_dtype: dtype?, precision: dtype?, "
     "saturate: bool = true) -> y: zero_point|output_dtype|uint8",
     "To integers of 8 or 16 bits.", bind<quantize_linear>, kAnySizes, "quantize"},
    {"onnx.DequantizeLinear(x: array, fixed x_scale: array, fixed zero_point: array?, *, "
     "axis: int = 1, block_size: int = 0, output_dtype: dtype?) -> y: output_dtype|x_scale",
     "From integers, or 4-bit constants.", bind<dequantize_linear>, kAnySizes, "dequantize"},
    {"onnx.DynamicQuantizeLinear(x: array) -> y: uint8, y_scale: float32, y_zero_point: uint8", "",
     bind<quantize_dynamically>, kAnySizes},
    {"onnx.MatMulInteger(a: array, b: array, fixed a_zero_point: array?, "
     "fixed b_zero_point: array?) -> y: int32",
     "", bind<matmul_integer>, kAnySizes},
    {"onnx.QLinearMatMul(a: array, fixed a_scale: array, fixed a_zero_point: array, b: array, "
     "fixed b_scale: array, fixed b_zero_point: array, fixed y_scale: array, "
     "fixed y_zero_point: array) -> y: y_zero_point",
     "", bind<quantized_matmul>, kAnySizes},
    {"onnx.ConvInteger(x: array, w: array, fixed x_zero_point: array?, "
     "fixed w_zero_point: array?, *, group: int = 1, " ND_ONNX_WINDOW ") -> y: int32",
     kWindowLimit, bind<conv_integer>, kAnySizes},
    {"onnx.QLinearConv(x: array, fixed x_scale: array, fixed x_zero_point: array, w: array, "
     "fixed w_scale: array, fixed w_zero_point: array, fixed y_scale: array, "
     "fixed y_zero_point: array, bias: array?, *, group: int = 1, " ND_ONNX_WINDOW ") "
     "-> y: y_zero_point",
     kWindowLimit, bind<quantized_conv>, kAnySizes},
};

}  // namespace

std::span<const Op> quantized_ops() { return kOps; }

}  // namespace nd::onnx
