#include "ops/onnx/quantized.h"

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/nn/convolution.h"
#include "ops/nn/quantization.h"
#include "ops/onnx/families.h"
#include "ops/onnx/window_attributes.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/linalg/integer_matmul.h"
#include "primitives/linalg/quantized_matmul.h"
#include "primitives/shape/views.h"
#include "program/integer_layers.h"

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

/// One value, or a vector of one for each output channel.
NDArray by_channel(const char* role, const NDArray& values, const NDArray& weights) {
  const NDArray aligned = Granularity{0}.align(role, values, weights);
  return aligned && aligned.ndim() > 0 ? ravel(aligned) : aligned;
}

/// `inputs` are those of IntegerConvolve, but with channels first, and unchecked zero points.
NDArray convolve_levels(const Arguments& arguments, Arrays inputs, DType dtype) {
  const NDArray x = inputs[IntegerConvolve::kX];
  const NDArray weights = inputs[IntegerConvolve::kWeights];
  NDArray& x_zero = inputs[IntegerConvolve::kXZero];
  NDArray& weight_zero = inputs[IntegerConvolve::kWeightZero];
  const Window window = window_for(arguments, x, weights);
  require_bytes(x, x_zero);
  require_bytes(weights, weight_zero);
  require_broadcast_of("x_zero_point", x_zero, {1});
  weight_zero = by_channel("a w_zero_point", weight_zero, weights);
  const Shape shape = convolution_shape(x, weights, window, *arguments.named<int64_t>("group"));
  if (inferring()) return NDArray::without_data(dtype, shape);

  const Sliding sliding = window.over(x.shape().from(2));
  inputs[IntegerConvolve::kX] = move_axis(x, 1, -1);
  inputs[IntegerConvolve::kWeights] = move_axes(weights, {0, 1}, {-1, -2});
  const IntegerConvolve convolve{sliding.window(x.dim(0)),
                                 {dtype, image_shape(x.dim(0), sliding.output, shape[1])}};
  return move_axis(nd::apply(convolve, inputs), -1, 1);
}

NDArray conv_integer(const NDArray& x, const NDArray& weights, const NDArray& x_zero,
                     const NDArray& weight_zero, const Arguments& arguments) {
  Arrays inputs{x, x_zero, weights, weight_zero};
  inputs.resize(IntegerConvolve::kCount);
  return Tape::quantized({x, weights}, convolve_levels(arguments, inputs, DType::kInt32));
}

NDArray quantized_conv(const NDArray& x, const NDArray& x_scale, const NDArray& x_zero,
                       const NDArray& weights, const NDArray& weight_scale,
                       const NDArray& weight_zero, const NDArray& y_scale, const NDArray& y_zero,
                       const NDArray& bias, const Arguments& arguments) {
  const auto row = [&](const NDArray& values) {
    return by_channel("a scale or bias", values, weights);
  };
  require_bytes(y_zero, {});
  require_broadcast_of("y_zero_point", y_zero, {1});
  if (bias && bias.dtype() != DType::kInt32) {
    fail(ErrorCode::kDType, "expected a bias of int32, got ", bias.dtype());
  }
  const NDArray factor = astype(row(x_scale), kFloat) * row(weight_scale) / row(y_scale);
  return Tape::quantized(
      {x, weights, factor},
      convolve_levels(arguments, {x, x_zero, weights, weight_zero, row(bias), factor, {}, y_zero},
                      y_zero.dtype()));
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
