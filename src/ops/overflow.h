#pragma once

#include "ops/registry/op.h"

// The option `overflow` of the public ops. Their functions wrap, so an integer result is right in
// its low bits, and wrong by a multiple of the dtype's range if the true one does not fit. An
// estimate in float64 tells which, even where a partial result wrapped and the whole did not.
namespace nd {

/// The order is that of the option's choices.
enum class Overflow : uint8_t { kRaise, kWrap };

struct Interval {
  double lowest;
  double highest;
};

/// The least and the greatest element; zeros if there is none.
Interval range_of(const NDArray& x);

/// Whether an integer dtype holds every number of the interval, even if its ends were rounded.
bool holds(DType dtype, Interval interval);

/// A call whose first result is of an integer dtype.
struct IntegerCall {
  const Arguments& arguments;
  /// The arrays that the result's dtype rule names, such as `a` and `b` in `promote(a, b)`.
  Arrays operands;
  DType dtype;
};

/// How the results of a kind of op grow.
struct OverflowRule {
  /// A quick test from the operands' ranges, which spares most calls the estimate.
  bool (*surely_fits)(const IntegerCall& call);
  /// Whether the wrapped result `y` of that function is the true one.
  bool (*is_exact)(OpFunction function, const IntegerCall& call, const NDArray& y);
};

/// For OverflowRule::is_exact, where the same function on float64 operands is accurate enough.
bool agrees_with_estimate(OpFunction function, const IntegerCall& call, const NDArray& y);

/// The same for plain products, whose estimate is NaN where a zero follows an infinity.
bool product_agrees_with_estimate(OpFunction function, const IntegerCall& call, const NDArray& y);

/// Whether the dtype holds any number within `start` plus, or times, up to `count` within `each`.
bool holds_sums(DType dtype, Interval start, Interval each, double count);
bool holds_products(DType dtype, Interval start, Interval each, double count);

/// Sums and products of elements of the one operand.
extern const OverflowRule kSums;
extern const OverflowRule kProducts;

/// Sums of products of one element of each operand. The number of terms in a sum is at most: 1; the
/// last size of the first operand, and a third operand is then a bias; the operands' sizes allow.
extern const OverflowRule kOuterProducts;
extern const OverflowRule kMatrixProducts;
extern const OverflowRule kContractions;
extern const OverflowRule kCrossProducts;

/// For an op with no quick test.
extern const OverflowRule kEstimated;

void run_checked(OpFunction function, const OverflowRule& rule, const Arguments& arguments,
                 Arrays& results);

template <auto kFunction, const OverflowRule& kRule>
void checked_op(const Arguments& arguments, Arrays& results) {
  run_checked(bind<kFunction>, kRule, arguments, results);
}

/// Like bind, for a signature that ends in `overflow`, which the function does not take.
template <auto kFunction, const OverflowRule& kRule>
inline constexpr Binding bind_checked{checked_op<kFunction, kRule>, bind<kFunction>.parameters, 1};

/// Whether a call of such an op asks for modular arithmetic.
bool wraps(const Arguments& arguments);

template <auto kWrapping, auto kChecked>
void either_op(const Arguments& arguments, Arrays& results) {
  binding::call(wraps(arguments) ? kWrapping : kChecked, arguments, results);
}

/// The same for an op that has a checked function of its own.
template <auto kWrapping, auto kChecked>
inline constexpr Binding bind_either{either_op<kWrapping, kChecked>, bind<kWrapping>.parameters, 1};

}  // namespace nd
