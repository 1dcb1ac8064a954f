#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "kernels/narrow/bytes.h"
#include "kernels/narrow/dynamic_range.h"
#include "kernels/narrow/transposed.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/logic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/linalg/integer_matmul.h"
#include "primitives/linalg/matmul.h"
#include "primitives/linalg/matrices.h"
#include "primitives/linalg/quantized_matmul.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/views.h"
#include "program/packed_weights.h"

namespace nd {
namespace {

constexpr DType kFloat = DType::kFloat32;

struct QuantizeDynamically {
  static constexpr Traits traits{"quantize_dynamically"};

  Types infer(ArraySpan inputs) const {
    return {{DType::kUInt8, inputs[0].shape()}, {kFloat}, {DType::kUInt8}};
  }

  void eval(ArraySpan inputs, ArraySpan outs) const {
    const NDArray x = packed(inputs[0]);
    const kernels::DynamicRange range = kernels::dynamic_range(x.data<float>(), x.size());
    kernels::write_levels(x.data<float>(), x.size(), range, outs[0].data<uint8_t>());
    *outs[1].data<float>() = range.scale;
    *outs[2].data<uint8_t>() = range.zero;
  }

  /// The scale varies with the extremes.
  NDArray vjp(const Backward& b) const {
    if (!b.grad(1) || b.input().size() == 0) return {};
    const auto shares = [](const NDArray& x) {
      const NDArray is_top = astype(logical_and(equal(x, max(x)), greater(x, number(0))), kFloat);
      return is_top / maximum(sum(is_top), number(1));
    };
    return (shares(b.input()) - shares(-b.input())) * b.grad(1) / 255;
  }
};

/// The gradient for DynamicMatmul's x. The inputs are the cotangent, one matrix b, and a float
/// scale and zero point for each of b's columns.
struct ThroughBytes {
  static constexpr Traits traits{"dynamic_quantized_matmul_gradient"};

  Type infer(ArraySpan inputs) const {
    Shape shape = inputs[0].shape();
    shape.back() = inputs[1].dim(0);
    return {kFloat, shape};
  }
  void eval(ArraySpan inputs, const NDArray& out) const {
    const NDArray b = packed(inputs[1]);
    kernels::multiply_transposed(
        out.size() / b.dim(0), b.dim(0), b.dim(1), packed(inputs[0]).data<float>(),
        {b.data<uint8_t>(), b.dtype() == DType::kInt8}, packed(inputs[3]).data<float>(),
        packed(inputs[2]).data<float>(), out.data<float>());
  }
  NDArray vjp(const Backward& b) const {
    return matmul(b.grad(), (astype(b.input(1), kFloat) - b.input(3)) * b.input(2));
  }
};

/// The inputs are x, b, and b's scale and zero point.
struct DynamicMatmul {
  static constexpr Traits traits{"dynamic_quantized_matmul"};

  Type infer(ArraySpan inputs) const {
    const Shape batch = broadcast_shapes(batch_of(inputs[0]), batch_of(inputs[1]));
    return {kFloat, batch + Shape{inputs[0].dim(-2), inputs[1].dim(-1)}};
  }

  void eval(ArraySpan inputs, const NDArray& out) const {
    const int64_t k = inputs[0].dim(-1);
    const int64_t n = out.dim(-1);
    if (inputs[1].ndim() > 2 || k == 0) {
      const Arrays x = quantize_dynamically(inputs[0]);
      const NDArray sums = integer_matmul(x[0], x[2], inputs[1], inputs[3]);
      return write_elements(astype(sums, kFloat) * (x[1] * inputs[2]), out);
    }
    const auto by_column = [&](const NDArray& values) {
      return values ? packed(broadcast_to(values, {1, n})) : values;
    };
    const NDArray x = packed(inputs[0]);
    const NDArray scales = by_column(inputs[2]);
    const NDArray zeros = by_column(inputs[3]);
    const size_t m = out.size() / n;
    const size_t stride = k + k % 2;
    const kernels::DynamicRange range = kernels::dynamic_range(x.data<float>(), x.size());
    const Scratch<int16_t> rows(uint64_t{m} * stride);
    for (size_t i = 0; i < m; ++i) {
      rows[(i + 1) * stride - 1] = 0;
      kernels::write_levels(x.data<float>() + i * k, k, range, &rows[i * stride]);
    }
    multiply_by_bytes(rows.data(), inputs[1], zeros ? zeros.data<uint8_t>() : nullptr, out);
    kernels::scale_sums(m, n, range.scale, scales.data<float>(), out.data());
  }

  NDArray vjp(const Backward& b) const {
    if (b.index() == 2) {
      return b.grad() * apply(*this, {b.input(0), b.input(1), scalar(1, kFloat), b.input(3)});
    }
    if (b.input(1).ndim() == 2 && is_through_frozen_weights(b)) {
      const auto by_column = [&](const NDArray& x) {
        return filled({1, b.grad().dim(-1)}, x ? x : number(0), kFloat);
      };
      return apply(ThroughBytes{},
                   {b.grad(), b.input(1), by_column(b.input(2)), by_column(b.input(3))});
    }
    NDArray levels = astype(b.input(1), kFloat);
    if (b.input(3)) levels = levels - b.input(3);
    return summed_outer(b.grad(), levels * b.input(2), b.input(0));
  }
};

}  // namespace

Arrays quantize_dynamically(const NDArray& x) {
  Arrays results = apply_many(QuantizeDynamically{}, {astype(x, kFloat)});
  for (const size_t i : {0, 2}) results[i] = Tape::quantized({x}, results[i]);
  return results;
}

NDArray dynamic_quantized_matmul(const NDArray& x, const NDArray& b, const NDArray& b_scale,
                                 const NDArray& b_zero) {
  require_bytes(b, b_zero);
  require_product_shapes(x, b);
  if (b.ndim() == 1)
    return squeeze(dynamic_quantized_matmul(x, expand_dims(b, {1}), b_scale, b_zero), {-1});
  if (x.ndim() == 1)
    return squeeze(dynamic_quantized_matmul(expand_dims(x, {0}), b, b_scale, b_zero), {-2});
  require_constant_along(-2, "a scale", b_scale, b);
  require_constant_along(-2, "a zero point", b_zero, b);
  return apply(DynamicMatmul{}, {astype(x, kFloat), b, astype(b_scale, kFloat), b_zero});
}

}  // namespace nd
