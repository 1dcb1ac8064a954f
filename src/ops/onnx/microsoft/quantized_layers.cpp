// Layers on 8-bit levels. The products sum exactly in int32, and the rest compute in float32.
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/nn/quantization.h"
#include "ops/onnx/families.h"
#include "ops/onnx/quantized.h"
#include "ops/onnx/window_attributes.h"
#include "ops/registry/call.h"
#include "ops/registry/required.h"
#include "primitives/conv/pool.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/selection.h"
#include "primitives/linalg/integer_matmul.h"
#include "primitives/linalg/quantized_matmul.h"
#include "primitives/reduce/statistics.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd::onnx {
namespace {

constexpr DType kFloat = DType::kFloat32;

void require_one_range(const NDArray& scale, const NDArray& zero) {
  require_broadcast_of("a scale", scale, {1});
  require_broadcast_of("a zero point", zero, {1});
}

NDArray reals_of(const NDArray& levels, const NDArray& scale, const NDArray& zero) {
  require_bytes(levels, zero);
  require_one_range(scale, zero);
  return dequantize(levels, scale, zero, {0}, kFloat, kFloat);
}

/// As levels of the dtype of `like`.
NDArray levels_of(const NDArray& y, const NDArray& scale, const NDArray& zero,
                  const NDArray& like) {
  require_bytes(like, zero);
  require_one_range(scale, zero);
  return quantize(y, scale, zero, {0}, kFloat, like.dtype());
}

/// The input whose levels, scale and zero point are the parameters from `first` on.
NDArray input_at(const Arguments& arguments, size_t first) {
  return reals_of(arguments.array(first), arguments.array(first + 1), arguments.array(first + 2));
}

/// The result, in the dtype of the input x.
NDArray output(const Arguments& arguments, const NDArray& y) {
  const size_t first = arguments.schema().index_of("y_scale");
  return levels_of(y, arguments.array(first), arguments.array(first + 1),
                   required<NDArray>(arguments, "x"));
}

NDArray quantized_add(const Arguments& arguments) {
  return output(arguments, input_at(arguments, 0) + input_at(arguments, 3));
}

NDArray quantized_multiply(const Arguments& arguments) {
  return output(arguments, input_at(arguments, 0) * input_at(arguments, 3));
}

NDArray quantized_where(const NDArray& condition, const Arguments& arguments) {
  return output(arguments, where(condition, input_at(arguments, 1), input_at(arguments, 4)));
}

NDArray quantized_sigmoid(const Arguments& arguments) {
  return output(arguments, sigmoid(input_at(arguments, 0)));
}

NDArray quantized_leaky_relu(const Arguments& arguments) {
  return output(arguments,
                call("leaky_relu", {input_at(arguments, 0), arguments.named<double>("alpha")}));
}

/// `opset` is the node's attribute, and says which Softmax it stands for.
NDArray quantized_softmax(const Arguments& arguments) {
  const char* op = required<int64_t>(arguments, "opset") < 13 ? "onnx.Softmax" : "softmax";
  return output(arguments,
                call(op, {input_at(arguments, 0)}, {{"axis", arguments.named<int64_t>("axis")}}));
}

NDArray quantized_average_pool(const Arguments& arguments) {
  const NDArray x = input_at(arguments, 0);
  const bool is_last = arguments.flag("channels_last");
  const NDArray planes = is_last ? move_axis(x, -1, 1) : x;
  Sliding sliding = window_for(arguments, planes).over(planes.shape().from(2));
  const bool counts_padding = arguments.flag("count_include_pad");
  // Unlike AveragePool, it then counts the overhang of ceil_mode too.
  for (size_t axis = 0; counts_padding && axis < sliding.after.size(); ++axis) {
    sliding.after[axis] = add_sizes(sliding.after[axis], sliding.stride[axis]);
  }
  const NDArray y = average_pool(move_axis(planes, 1, -1), sliding, counts_padding);
  return output(arguments, is_last ? y : move_axis(y, -1, 1));
}

NDArray quantized_global_average_pool(const Arguments& arguments) {
  const NDArray x = input_at(arguments, 0);
  require_min_rank_of("x", x, 3);
  const Dims axes = Dims::iota(x.ndim());
  const Dims spatial =
      arguments.flag("channels_last") ? axes.first(x.ndim() - 1).from(1) : axes.from(2);
  return output(arguments, mean(x, spatial, true));
}

NDArray quantized_concat(const NDArray& scale, const NDArray& zero, const Arrays& inputs,
                         int64_t axis) {
  if (inputs.empty() || inputs.size() % 3 != 0) {
    fail(ErrorCode::kArgument, "expected levels, a scale and a zero point for each part, got ",
         inputs.size(), " inputs");
  }
  Arrays parts;
  for (size_t i = 0; i < inputs.size(); i += 3) {
    parts.push_back(
        levels_of(reals_of(inputs[i], inputs[i + 1], inputs[i + 2]), scale, zero, zero));
  }
  return concat(parts, axis);
}

/// Sums in units of a_scale × b_scale, as float32.
NDArray scaled(const NDArray& sums, const NDArray& a_scale, const NDArray& b_scale) {
  const NDArray factor = astype(for_operand(a_scale, true), kFloat) * for_operand(b_scale, false);
  require_broadcast_of("the scales", factor, sums.shape());
  return astype(sums, kFloat) * factor;
}

NDArray plus_bias(const NDArray& y, const NDArray& bias) {
  require_broadcast_of("a bias", bias, y.shape());
  return bias ? y + bias : y;
}

NDArray quantized_gemm(const NDArray& a, const NDArray& a_scale, const NDArray& a_zero,
                       const NDArray& b, const NDArray& b_scale, const NDArray& b_zero,
                       const NDArray& c, const NDArray& y_scale, const NDArray& y_zero,
                       double alpha, bool transpose_a, bool transpose_b) {
  if (!y_scale != !y_zero) {
    fail(ErrorCode::kArgument, "expected both y_scale and y_zero_point, or neither");
  }
  require_axes_of("A", a, 2, "[rows, columns]");
  require_axes_of("B", b, 2, "[rows, columns]");
  require_one_range(a_scale, a_zero);
  const NDArray sums = matmul_integer(transpose_a ? swap_axes(a, 0, 1) : a,
                                      transpose_b ? swap_axes(b, 0, 1) : b, a_zero, b_zero);
  const NDArray y = scaled(plus_bias(sums, c), a_scale * alpha, b_scale);
  return y_scale ? levels_of(y, y_scale, y_zero, y_zero) : y;
}

NDArray matmul_to_float(const NDArray& a, const NDArray& b, const NDArray& a_scale,
                        const NDArray& b_scale, const NDArray& a_zero, const NDArray& b_zero,
                        const NDArray& bias) {
  return astype(plus_bias(scaled(matmul_integer(a, b, a_zero, b_zero), a_scale, b_scale), bias),
                a_scale.dtype());
}

NDArray quantize_and_matmul(const NDArray& a, const NDArray& b, const NDArray& b_scale,
                            const NDArray& b_zero, const NDArray& bias) {
  return plus_bias(
      dynamic_quantized_matmul(a, b, for_operand(b_scale, false), for_operand(b_zero, false)),
      bias);
}

#define ND_RANGE(name) "fixed " name "_scale: array, fixed " name "_zero_point: array?"
#define ND_UNARY "(x: array, " ND_RANGE("x") ", " ND_RANGE("y")
#define ND_PAIR \
  "x: array, " ND_RANGE("x") ", b: array, " ND_RANGE("b") ", " ND_RANGE("y") ") -> y: x"

constexpr Op kOps[] = {
    {"onnx.com.microsoft.QLinearAdd(" ND_PAIR, "", bind<quantized_add>, kAnySizes},
    {"onnx.com.microsoft.QLinearMul(" ND_PAIR, "", bind<quantized_multiply>, kAnySizes},
    {"onnx.com.microsoft.QLinearWhere(condition: array, " ND_PAIR, "", bind<quantized_where>,
     kAnySizes},
    {"onnx.com.microsoft.QLinearSigmoid" ND_UNARY ") -> y: x", "", bind<quantized_sigmoid>,
     kAnySizes},
    {"onnx.com.microsoft.QLinearLeakyRelu" ND_UNARY ", *, alpha: float = 0.01) -> y: x", "",
     bind<quantized_leaky_relu>, kAnySizes},
    {"onnx.com.microsoft.QLinearSoftmax" ND_UNARY ", *, axis: int = -1, opset: int) -> y: x", "",
     bind<quantized_softmax>, kAnySizes},
    {"onnx.com.microsoft.QLinearAveragePool" ND_UNARY ", *, channels_last: bool = false, "
     "count_include_pad: bool = false, ceil_mode: bool = false, " ND_ONNX_WINDOW ") -> y: x",
     kWindowLimit, bind<quantized_average_pool>, kAnySizes},
    {"onnx.com.microsoft.QLinearGlobalAveragePool" ND_UNARY
     ", *, channels_last: bool = false) -> y: x",
     "", bind<quantized_global_average_pool>, kAnySizes},
    {"onnx.com.microsoft.QLinearConcat(fixed y_scale: array, fixed y_zero_point: array, "
     "fixed inputs: arrays, *, axis: int) -> y: y_zero_point",
     "", bind<quantized_concat>, kAnySizes},
    {"onnx.com.microsoft.QGemm(a: array, " ND_RANGE("a") ", b: array, " ND_RANGE(
         "b") ", c: array?, "
              "fixed y_scale: array?, fixed y_zero_point: array?, *, alpha: float = 1, "
              "transA: bool = false, transB: bool = false) -> y: y_zero_point|float32",
     "", bind<quantized_gemm>, kAnySizes},
    {"onnx.com.microsoft.MatMulIntegerToFloat(a: array, b: array, fixed a_scale: array, "
     "fixed b_scale: array, fixed a_zero_point: array?, fixed b_zero_point: array?, bias: array?) "
     "-> y: a_scale",
     "", bind<matmul_to_float>, kAnySizes},
    {"onnx.com.microsoft.DynamicQuantizeMatMul(a: array, b: array, " ND_RANGE(
         "b") ", bias: array?) -> y: a",
     "", bind<quantize_and_matmul>, kAnySizes},
};

#undef ND_RANGE
#undef ND_UNARY
#undef ND_PAIR

}  // namespace

std::span<const Op> quantized_layer_ops() { return kOps; }

}  // namespace nd::onnx
