#include "primitives/elementwise/rounding.h"

#include <cmath>

#include "array/elements.h"
#include "kernels/elementwise/division.h"
#include "kernels/elementwise/rounding.h"
#include "primitives/complex.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/function.h"
#include "primitives/elementwise/map.h"

namespace nd {
namespace {

constexpr Elementwise kFloor{"floor", kernels::kFloor, as_promoted};
constexpr Elementwise kCeil{"ceil", kernels::kCeil, as_promoted};
constexpr Elementwise kTrunc{"trunc", kernels::kTrunc, as_promoted};
constexpr Elementwise kRint{"rint", kernels::kRint, float_for};
constexpr MapRule kToFraction{"round_to_fraction", zero_gradient};
constexpr MapRule kToMultiple{"round_to_multiple", zero_gradient};

/// The quotient comes from the remainder, since a / b may round up to a whole number.
NDArray remainder_gradient(const Backward& b) {
  if (b.index() == 0) return b.grad();
  return b.grad() * rint((b.output() - b.input(0)) / b.input(1));
}

constexpr Elementwise kFloorDivide{"floor_divide", kernels::kFloorDivide, bool_as_int8};
constexpr Elementwise kTruncateDivide{"truncate_divide", kernels::kTruncateDivide, bool_as_int8};
constexpr Elementwise kRemainder{"remainder", kernels::kRemainder, bool_as_int8,
                                 remainder_gradient};
constexpr Elementwise kFmod{"fmod", kernels::kFmod, bool_as_int8, remainder_gradient};

NDArray to_whole(const Elementwise& function, const NDArray& x) {
  return is_float(x.dtype()) ? function(x) : astype(x, x.dtype());
}

NDArray round_with(const kernels::Loops& loops, DType computed, const NDArray& x,
                   const NDArray& power_of_ten) {
  const MapRule& rule = &loops == &kernels::kRoundToFraction ? kToFraction : kToMultiple;
  return map_elements(rule, {loops[computed], {computed, computed}, computed}, {x, power_of_ten},
                      x.dtype());
}

NDArray round_integers(const NDArray& x, int64_t decimals) {
  constexpr int64_t kMaxDigits = 19;  // of a power of ten in uint64
  if (decimals < -kMaxDigits) return filled(x.shape(), 0.0, x.dtype());
  uint64_t step = 1;
  for (int64_t i = decimals; i < 0; ++i) step *= 10;
  const DType computed = x.dtype() == DType::kUInt64 ? DType::kUInt64 : DType::kInt64;
  return round_with(kernels::kRoundToMultiple, computed, x, unsigned_number(step));
}

}  // namespace

NDArray floor(const NDArray& x) { return to_whole(kFloor, x); }
NDArray ceil(const NDArray& x) { return to_whole(kCeil, x); }
NDArray trunc(const NDArray& x) { return to_whole(kTrunc, x); }
NDArray rint(const NDArray& x) { return is_complex(x.dtype()) ? round(x, 0) : kRint(x); }

NDArray round(const NDArray& x, int64_t decimals) {
  if (is_complex(x.dtype())) return view_as_complex(round(view_as_real(x), decimals));
  if (!is_float(x.dtype()) && decimals < 0) return round_integers(x, decimals);
  if (!is_float(x.dtype()) || decimals == 0) return to_whole(kRint, x);
  return round_with(decimals > 0 ? kernels::kRoundToFraction : kernels::kRoundToMultiple,
                    widen_half(x.dtype()), x,
                    number(std::pow(10.0, std::fabs(static_cast<double>(decimals)))));
}

NDArray floor_divide(const NDArray& a, const NDArray& b) { return kFloorDivide(a, b); }
NDArray remainder(const NDArray& a, const NDArray& b) { return kRemainder(a, b); }
NDArray truncate_divide(const NDArray& a, const NDArray& b) { return kTruncateDivide(a, b); }
NDArray fmod(const NDArray& a, const NDArray& b) { return kFmod(a, b); }

}  // namespace nd
