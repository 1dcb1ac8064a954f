#include "primitives/elementwise/comparison.h"

#include <cmath>

#include "array/elements.h"
#include "array/promotion.h"
#include "kernels/elementwise/comparison.h"
#include "primitives/elementwise/function.h"
#include "primitives/elementwise/map.h"

namespace nd {
namespace {

constexpr Elementwise kEqual{"equal", kernels::kEqual, as_promoted};
constexpr Elementwise kNotEqual{"not_equal", kernels::kNotEqual, as_promoted};
constexpr Elementwise kLess{"less", kernels::kLess, as_promoted};
constexpr Elementwise kLessEqual{"less_equal", kernels::kLessEqual, as_promoted};
constexpr Elementwise kIsNaN{"isnan", kernels::kIsNaN, float_for};
constexpr Elementwise kIsInfinite{"isinf", kernels::kIsInfinite, float_for};
constexpr Elementwise kIsFinite{"isfinite", kernels::kIsFinite, float_for};
constexpr Elementwise kSignbit{"signbit", kernels::kSignbit, float_for};

/// A plain number beyond an integer dtype's range compares as an infinity does.
NDArray comparable(const NDArray& x, DType dtype) {
  if (!x.is_weak() || fits(x, dtype)) return x;
  return scalar(std::copysign(INFINITY, to_doubles(x)[0]), DType::kFloat64);
}

NDArray compare(const Elementwise& comparison, const NDArray& a, const NDArray& b) {
  const DType dtype = result_dtype({a, b});
  if (is_integer(dtype)) return comparison.test({comparable(a, dtype), comparable(b, dtype)});
  if (!is_integer(a.dtype()) || !is_integer(b.dtype())) return comparison.test({a, b});

  // Only uint64 and a signed integer promote to a float.
  const auto order = [&](const NDArray& with_sign, const NDArray& without) {
    return map_elements(comparison.rule,
                        {kernels::mixed_sign_order, {DType::kInt64, DType::kUInt64}, DType::kInt32},
                        {with_sign, without}, DType::kInt32);
  };
  return is_signed_integer(a.dtype()) ? comparison.test({order(a, b), number(0)})
                                      : comparison.test({number(0), order(b, a)});
}

}  // namespace

NDArray equal(const NDArray& a, const NDArray& b) { return compare(kEqual, a, b); }
NDArray not_equal(const NDArray& a, const NDArray& b) { return compare(kNotEqual, a, b); }
NDArray less(const NDArray& a, const NDArray& b) { return compare(kLess, a, b); }
NDArray less_equal(const NDArray& a, const NDArray& b) { return compare(kLessEqual, a, b); }
NDArray greater(const NDArray& a, const NDArray& b) { return less(b, a); }
NDArray greater_equal(const NDArray& a, const NDArray& b) { return less_equal(b, a); }

NDArray isnan(const NDArray& x) { return kIsNaN.test({&x, 1}); }
NDArray isinf(const NDArray& x) { return kIsInfinite.test({&x, 1}); }
NDArray isfinite(const NDArray& x) { return kIsFinite.test({&x, 1}); }
NDArray signbit(const NDArray& x) { return kSignbit.test({&x, 1}); }

}  // namespace nd
