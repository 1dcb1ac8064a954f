#include "array/promotion.h"
#include "core/error.h"
#include "ops/families.h"
#include "ops/overflow.h"
#include "primitives/complex.h"
#include "primitives/conv/lagged_products.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

enum class Mode : uint8_t { kFull, kSame, kValid };

NDArray as_signal(const NDArray& x, DType dtype) {
  if (x.ndim() > 1 || x.size() == 0) {
    fail(ErrorCode::kShape, "expected vectors that are not empty, got shape ", x.shape());
  }
  return ravel(astype(x, is_float(dtype) ? DType::kFloat64 : DType::kInt64));
}

NDArray slide(const NDArray& a, const NDArray& v, Mode mode, bool reverses) {
  const DType dtype = result_dtype({a, v});
  if (is_complex(dtype)) {
    const NDArray w = reverses ? v : conj(v);
    const auto part = [&](const NDArray& x, const NDArray& y) {
      return slide(astype(x, DType::kFloat64), y, mode, reverses);
    };
    return astype(make_complex(part(real(a), real(w)) - part(imag(a), imag(w)),
                               part(real(a), imag(w)) + part(imag(a), real(w))),
                  dtype);
  }
  const NDArray signal = as_signal(a, dtype);
  const NDArray weights = as_signal(v, dtype);
  if (a.size() == kUnknown || v.size() == kUnknown) return NDArray::without_data(dtype, {kUnknown});
  const int64_t shorter = std::min(a.size(), v.size());
  // Of an odd number of lags to drop, NumPy drops more in front only in this case.
  const bool rounds_up = !reverses && a.size() < v.size();
  const int64_t dropped = static_cast<int64_t>(mode) * (shorter - 1);
  const int64_t first = 1 - v.size() + (dropped + rounds_up) / 2;
  const int64_t count = a.size() + v.size() - 1 - dropped;
  return astype(lagged_products(signal, reverses ? flip(weights, {0}) : weights, first, count),
                dtype);
}

NDArray convolve(const NDArray& a, const NDArray& v, Mode mode) { return slide(a, v, mode, true); }

NDArray correlate(const NDArray& a, const NDArray& v, Mode mode) {
  return slide(a, v, mode, false);
}

constexpr Op kOps[] = {
    {"convolve(a: array, v: array, mode: 'full'|'same'|'valid' = 'full', *, overflow) "
     "-> y: promote(a, v)",
     "The convolution of two vectors: wherever they overlap, the middle of that, or only where one "
     "covers the other.",
     bind_checked<convolve, kContractions>, kComplex},
    {"correlate(a: array, v: array, mode: 'full'|'same'|'valid' = 'valid', *, overflow) "
     "-> y: promote(a, v)",
     "The sum of a[j + lag] × conj(v[j]) for each lag, with the modes of convolve.",
     bind_checked<correlate, kContractions>, kComplex},
};

}  // namespace

std::span<const Op> correlation_ops() { return kOps; }

}  // namespace nd
