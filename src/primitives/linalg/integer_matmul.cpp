#include "primitives/linalg/integer_matmul.h"

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "kernels/narrow/bytes.h"
#include "kernels/value_range.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/map.h"
#include "primitives/linalg/matmul.h"
#include "primitives/linalg/matrices.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/pad.h"
#include "primitives/shape/views.h"
#include "program/packed_weights.h"

namespace nd {
namespace {

/// a is int16.
void multiply_into(const NDArray& out, const NDArray& a, const NDArray& b) {
  const int64_t depth = a.dim(-1);
  Dims widths = Dims::filled(2 * a.ndim(), 0);
  widths.back() = 1;
  const NDArray left = packed(depth % 2 == 0 ? a : pad(a, widths, PadMode::kConstant, number(0)));
  // The matrices of a batch that shares one b stack into one.
  if (b.ndim() == 2) return multiply_by_bytes(left.data<int16_t>(), b, nullptr, out);
  const size_t n = out.dim(-1);
  const size_t m = out.dim(-2);
  for_each_run(batch_of(out), left, row_major(b), [&](const PairedRun& run) {
    for (size_t i = 0; i < run.count; ++i) {
      kernels::multiply_bytes(m, n, depth, run.of<int16_t>(0)[i].data,
                              {run.of<uint8_t>(1)[i].data, b.dtype() == DType::kInt8},
                              out.data<int32_t>() + (run.first + i) * m * n);
    }
  });
}

constexpr MapRule kCentre{"centre_levels", nullptr};

struct IntegerMatmul {
  static constexpr Traits traits{.name = "integer_matmul", .batching = Batching::kBroadcast};

  Type infer(ArraySpan inputs) const {
    const Shape batch = broadcast_shapes(batch_of(inputs[0]), batch_of(inputs[1]));
    return {DType::kInt32, batch + Shape{inputs[0].dim(-2), inputs[1].dim(-1)}};
  }
  void eval(ArraySpan inputs, const NDArray& out) const {
    multiply_into(out, inputs[0], inputs[1]);
  }
};

bool is_all_zeros(const NDArray& x) {
  const kernels::ValueRange range = kernels::value_range(x.strided());
  return range.lowest >= 0 && range.highest <= 0;
}

}  // namespace

void multiply_by_bytes(const int16_t* rows, const NDArray& b, const uint8_t* zeros,
                       const NDArray& out) {
  const auto* const strips = static_cast<const uint8_t*>(weights_in_strips(b));
  const NDArray plain = strips ? NDArray() : packed(b);
  kernels::multiply_bytes(out.size() / b.dim(1), b.dim(1), b.dim(0), rows,
                          {strips ? strips : plain.data<uint8_t>(), b.dtype() == DType::kInt8,
                           zeros, strips != nullptr},
                          out.data<int32_t>());
}

void require_bytes(const NDArray& levels, const NDArray& zero) {
  const DType dtype = levels.dtype();
  if (!is_integer(dtype) || size_of(dtype) != 1) {
    fail(ErrorCode::kDType, "expected int8 or uint8, got ", dtype);
  }
  if (zero && zero.dtype() != dtype) {
    fail(ErrorCode::kDType, "expected a zero point of ", dtype, ", got ", zero.dtype());
  }
}

void require_constant_along(int64_t axis, const char* role, const NDArray& values,
                            const NDArray& x) {
  Shape shape = x.shape();
  shape[x.ndim() + axis] = 1;
  if (!values || inferring() || broadcast_shapes(values.shape(), shape) == shape) return;
  fail(ErrorCode::kShape, "expected ", role, " that broadcasts to ", shape, ", got ",
       values.shape());
}

NDArray integer_matmul(const NDArray& a, const NDArray& a_zero, const NDArray& b,
                       const NDArray& b_zero) {
  require_bytes(a, a_zero);
  require_bytes(b, b_zero);
  require_product_shapes(a, b);
  if (b.ndim() == 1) return squeeze(integer_matmul(a, a_zero, expand_dims(b, {1}), b_zero), {-1});
  if (a.ndim() == 1) return squeeze(integer_matmul(expand_dims(a, {0}), a_zero, b, b_zero), {-2});
  require_constant_along(-1, "a zero point", a_zero, a);
  require_constant_along(-2, "a zero point", b_zero, b);
  const Shape shape = broadcast_shapes(batch_of(a), batch_of(b)) + Shape{a.dim(-2), b.dim(-1)};
  if (inferring() || a.dim(-1) == 0) return filled(shape, 0.0, DType::kInt32);

  constexpr DType kWide = DType::kInt16;
  const kernels::TypedLoop centre{kernels::kCentre[a.dtype()], {a.dtype(), a.dtype()}, kWide};
  const NDArray centred =
      a_zero ? map_elements(kCentre, centre, {a, a_zero}, kWide) : astype(a, kWide);
  NDArray product = apply(IntegerMatmul{}, {centred, b});
  if (!b_zero || (is_known(b_zero) && is_all_zeros(b_zero))) return product;
  // Taking b's zero point off afterwards spares a pass over b, which is usually the weights.
  return product - sum_in(DType::kInt32, centred, Dims{-1}, true) * b_zero;
}

}  // namespace nd
