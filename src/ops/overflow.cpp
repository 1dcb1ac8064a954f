#include "ops/overflow.h"

#include <algorithm>
#include <cmath>

#include "array/apply.h"
#include "array/elements.h"
#include "kernels/value_range.h"
#include "ops/registry/dtype_rule.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/checked.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/rounding.h"
#include "primitives/elementwise/selection.h"
#include "primitives/reduce/reduce.h"

namespace nd {
namespace {

double item(const NDArray& x) { return to_doubles(x)[0]; }

double magnitude_of(Interval interval) { return std::max(-interval.lowest, interval.highest); }

Interval range_of_dtype(DType dtype) {
  const double largest = largest_value(dtype);
  return {is_signed_integer(dtype) ? -largest - 1 : 0, largest};
}

/// Whether the dtype rule of the op's first result names that parameter.
bool decides_dtype(const Arguments& arguments, size_t index) {
  const std::string_view rule = arguments.schema().results[0].dtype_rule;
  const std::string_view name = arguments.schema().parameters[index].name;
  for (size_t start = 0, end = 0; start < rule.size(); start = end + 1) {
    end = std::min(rule.find_first_of("(), |", start), rule.size());
    if (rule.substr(start, end - start) == name) return true;
  }
  return false;
}

Arrays operands_of(const Arguments& arguments) {
  Arrays operands;
  for (size_t i = 0; i < arguments.values().size(); ++i) {
    const Parameter& parameter = arguments.schema().parameters[i];
    // Reading a required operand that a saved graph has left out is an error.
    const bool is_absent = parameter.optional && !arguments.has(i);
    if (!parameter.takes_arrays() || is_absent || !decides_dtype(arguments, i)) continue;
    if (parameter.type != ParameterType::kArrays) {
      operands.push_back(arguments.array(i));
    } else {
      for (const NDArray& x : arguments.arrays(i)) operands.push_back(x);
    }
  }
  return operands;
}

/// The function's result for float64 copies of the operands, or of their magnitudes.
NDArray in_float64(OpFunction function, const Arguments& arguments, bool of_magnitudes) {
  const auto converted = [&](const NDArray& x) {
    const NDArray wide = copy_elements(x, DType::kFloat64);
    return of_magnitudes ? abs(wide) : is_float(x.dtype()) ? trunc(wide) : wide;
  };
  std::vector<Value> values(arguments.values().begin(), arguments.values().end());
  for (size_t i = 0; i < values.size(); ++i) {
    if (!arguments.has(i) || !decides_dtype(arguments, i)) continue;
    const ParameterType type = arguments.schema().parameters[i].type;
    if (type == ParameterType::kDType) values[i] = DType::kFloat64;
    if (type == ParameterType::kArray) values[i] = converted(arguments.array(i));
    if (type != ParameterType::kArrays) continue;
    for (NDArray& x : std::get<Arrays>(values[i])) x = converted(x);
  }
  Arrays results;
  function(Arguments(arguments.schema(), values), results);
  return results[0];
}

/// A quarter of the dtype's range: far above an estimate's error, and far below a wrap.
double tolerance_for(DType dtype) {
  return std::ldexp(1, 8 * static_cast<int>(size_of(dtype)) - 2);
}

/// False for NaN.
bool are_tolerable(const NDArray& errors, DType dtype) {
  return item(max(errors)) <= tolerance_for(dtype);
}

bool sums_fit(const IntegerCall& call) {
  const NDArray& x = call.operands[0];
  const auto count = static_cast<double>(x.size());
  return holds_sums(call.dtype, {}, range_of_dtype(x.dtype()), count) ||
         holds_sums(call.dtype, {}, range_of(x), count);
}

bool products_fit(const IntegerCall& call) {
  const NDArray& x = call.operands[0];
  return holds_products(call.dtype, {1, 1}, range_of(x), static_cast<double>(x.size()));
}

enum class Terms : uint8_t { kOne, kLastSize, kAny, kDifference };

/// The sums of products that a call computes.
struct Polynomial {
  Polynomial(const IntegerCall& call, Terms kind) {
    const NDArray& first = call.operands[0];
    if (kind == Terms::kLastSize && first.ndim() > 0) terms = static_cast<double>(first.dim(-1));
    if (kind == Terms::kDifference) terms = 2;
    bool may_be_negative = kind == Terms::kDifference;
    double product = 1;
    double bias = 0;
    for (size_t i = 0; i < call.operands.size(); ++i) {
      const Interval range = range_of(call.operands[i]);
      may_be_negative = may_be_negative || range.lowest < 0;
      if (kind == Terms::kAny) terms *= static_cast<double>(call.operands[i].size());
      if (kind == Terms::kLastSize && i == 2) {
        bias = magnitude_of(range);
      } else {
        product *= magnitude_of(range);
      }
    }
    bound.highest = terms * product + bias;
    bound.lowest = may_be_negative ? -bound.highest : 0;
  }

  double terms = 1;
  Interval bound{};
};

template <Terms kTerms>
bool polynomial_fits(const IntegerCall& call) {
  return holds(call.dtype, Polynomial(call, kTerms).bound);
}

/// Huge products may cancel and take the rest with them, so the estimate's own error counts too.
bool polynomial_is_exact(OpFunction function, const IntegerCall& call, const NDArray& y,
                         Terms kind) {
  const Polynomial polynomial(call, kind);
  const auto roundings = std::min(polynomial.terms, 0x1p32) + 2.0 * call.operands.size();
  const double relative_error = roundings * 0x1p-53;
  const double worst_error = polynomial.bound.highest * relative_error;
  const NDArray distance = abs(in_float64(function, call.arguments, false) - y);
  if (are_tolerable(max(distance) + worst_error, call.dtype)) return true;
  if (kind == Terms::kDifference) return false;
  return are_tolerable(distance + in_float64(function, call.arguments, true) * relative_error,
                       call.dtype);
}

template <Terms kTerms>
constexpr OverflowRule kPolynomial{
    polynomial_fits<kTerms>, [](OpFunction function, const IntegerCall& call, const NDArray& y) {
      return polynomial_is_exact(function, call, y, kTerms);
    }};

/// A float that a `dtype` option converts saturates, which no estimate of the result would show.
void require_convertible(const NDArray& x, DType dtype) {
  check_conversion(x.dtype(), dtype);
  if (!is_float(x.dtype()) || x.is_weak() || x.size() == 0) return;
  const kernels::ValueRange range = kernels::value_range(x.strided());
  const Interval limits = range_of_dtype(dtype);
  if (range.has_nan || std::trunc(range.lowest) < limits.lowest ||
      range.highest >= limits.highest + 1) {
    fail_overflow(dtype);
  }
}

/// Answers most calls on floats without reading the dtype rule.
bool gives_floats(const Arguments& arguments) {
  const auto* first = std::get_if<NDArray>(arguments.values().data());
  return first && is_inexact(first->dtype()) && arguments.schema().results.size() == 1 &&
         std::ranges::none_of(arguments.values(), [](const Value& value) {
           return std::holds_alternative<DType>(value);
         });
}

}  // namespace

Interval range_of(const NDArray& x) {
  if (x.size() == 0) return {0, 0};
  return {item(min(x)), item(max(x))};
}

bool holds(DType dtype, Interval interval) {
  const Interval limits = range_of_dtype(dtype);
  const double margin = size_of(dtype) == 8 ? 1 - 0x1p-40 : 1;
  return interval.lowest >= limits.lowest * margin && interval.highest <= limits.highest * margin;
}

bool holds_sums(DType dtype, Interval start, Interval each, double count) {
  return holds(dtype, {start.lowest + count * std::min(each.lowest, 0.0),
                       start.highest + count * std::max(each.highest, 0.0)});
}

bool holds_products(DType dtype, Interval start, Interval each, double count) {
  const double bound = magnitude_of(start) * std::pow(std::max(magnitude_of(each), 1.0), count);
  return holds(dtype, {start.lowest < 0 || each.lowest < 0 ? -bound : 0, bound});
}

bool agrees_with_estimate(OpFunction function, const IntegerCall& call, const NDArray& y) {
  return are_tolerable(abs(in_float64(function, call.arguments, false) - y), call.dtype);
}

bool product_agrees_with_estimate(OpFunction function, const IntegerCall& call, const NDArray& y) {
  const NDArray estimate = in_float64(function, call.arguments, false);
  return are_tolerable(abs(except_where(isnan(estimate), estimate) - y), call.dtype);
}

constexpr OverflowRule kSums{sums_fit, agrees_with_estimate};
constexpr OverflowRule kProducts{products_fit, product_agrees_with_estimate};
constexpr OverflowRule kOuterProducts = kPolynomial<Terms::kOne>;
constexpr OverflowRule kMatrixProducts = kPolynomial<Terms::kLastSize>;
constexpr OverflowRule kContractions = kPolynomial<Terms::kAny>;
constexpr OverflowRule kCrossProducts = kPolynomial<Terms::kDifference>;
constexpr OverflowRule kEstimated{[](const IntegerCall&) { return false; }, agrees_with_estimate};

bool wraps(const Arguments& arguments) {
  const size_t last = arguments.values().size() - 1;
  return is_given(arguments.values()[last]) && arguments.get<Overflow>(last) == Overflow::kWrap;
}

void run_checked(OpFunction function, const OverflowRule& rule, const Arguments& arguments,
                 Arrays& results) {
  if (wraps(arguments) || inferring() || gives_floats(arguments)) {
    return function(arguments, results);
  }
  const IntegerCall call{arguments, operands_of(arguments),
                         apply_dtype_rule(arguments.schema().results[0].dtype_rule, arguments)};
  if (is_integer(call.dtype) && !call.operands.empty()) {
    // `out` may be an input, and must keep its values if the call fails.
    const Setting withheld(context.donated, nullptr);
    for (const NDArray& x : call.operands) require_convertible(x, call.dtype);
    if (!rule.surely_fits(call)) {
      function(arguments, results);
      const NDArray& y = results[0];
      if (y.size() > 0 && !rule.is_exact(function, call, y)) fail_overflow(call.dtype);
      return;
    }
  }
  function(arguments, results);
}

}  // namespace nd
