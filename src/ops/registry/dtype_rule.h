#pragma once

#include "ops/registry/arguments.h"

namespace nd {

/// The dtype that a result's rule gives, which needs no shapes. A rule is a list of alternatives
/// apart by |, of which the first that applies is taken:
///
///   float32            that dtype
///   name               a dtype parameter's value, or an array parameter's dtype; it does not
///                      apply if absent, or a JavaScript number with an alternative after it
///   promote(a, b)      result_dtype() of the parameters
///   float(a, b)        float_for() that, as for exp
///   quotient(a, b)     that if it is a float or complex, otherwise float64, as for divide and mean
///   real(a)            real_for() that, as for abs
///   magnitude(a)       real_for() the quotient, as for norm
///   complex(a, b)      complex_for() that, as for fft
///   accumulate(a)      accumulator_for() that, as for prod
///   total(a)           total_for() that, as for sum
///   numeric(a, b)      that, but int8 in place of bool, as for floorDivide
///   pixel(a)           that, but float64 in place of bool, as for resize
///   name=a/b? rule     that rule, if the parameter is one of those words; or `true`; or a `vector`
///
/// bindings/generator/result-types.js says the same in TypeScript's types.
DType apply_dtype_rule(std::string_view rule, const Arguments& arguments);

}  // namespace nd
