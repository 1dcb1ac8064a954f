#include "primitives/elementwise/logic.h"

#include "core/error.h"
#include "kernels/elementwise/bits.h"
#include "primitives/elementwise/function.h"
#include "primitives/elementwise/map.h"

namespace nd {
namespace {

DType refuse_floats(DType promoted) {
  if (is_float(promoted)) {
    fail(ErrorCode::kDType, "expected integers or bool, got arguments that promote to ", promoted);
  }
  return promoted;
}

DType shifted(DType promoted) { return bool_as_int8(refuse_floats(promoted)); }

constexpr Elementwise kAnd{"and", kernels::kAnd, refuse_floats};
constexpr Elementwise kOr{"or", kernels::kOr, refuse_floats};
constexpr Elementwise kXor{"xor", kernels::kXor, refuse_floats};
constexpr Elementwise kNot{"not", kernels::kNot, refuse_floats};
constexpr Elementwise kLeftShift{"left_shift", kernels::kLeftShift, shifted};
constexpr Elementwise kRightShift{"right_shift", kernels::kRightShift, shifted};

NDArray of_truths(const Elementwise& function, ArraySpan inputs) {
  constexpr DType kBool = DType::kBool;
  return map_elements(function.rule, {function.loops[kBool], {kBool, kBool}, kBool}, inputs, kBool);
}

}  // namespace

NDArray logical_and(const NDArray& a, const NDArray& b) { return of_truths(kAnd, {a, b}); }
NDArray logical_or(const NDArray& a, const NDArray& b) { return of_truths(kOr, {a, b}); }
NDArray logical_xor(const NDArray& a, const NDArray& b) { return of_truths(kXor, {a, b}); }
NDArray logical_not(const NDArray& x) { return of_truths(kNot, {&x, 1}); }

NDArray bitwise_and(const NDArray& a, const NDArray& b) { return kAnd(a, b); }
NDArray bitwise_or(const NDArray& a, const NDArray& b) { return kOr(a, b); }
NDArray bitwise_xor(const NDArray& a, const NDArray& b) { return kXor(a, b); }
NDArray bitwise_not(const NDArray& x) { return kNot(x); }
NDArray left_shift(const NDArray& x, const NDArray& count) { return kLeftShift(x, count); }
NDArray right_shift(const NDArray& x, const NDArray& count) { return kRightShift(x, count); }

}  // namespace nd
