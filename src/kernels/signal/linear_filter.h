#pragma once

#include <cstddef>
#include <span>

namespace nd::kernels {

/// Filters x in the transposed direct form II, where a[0] counts as 1. The state is one shorter
/// than the longer of b and a. On entry y is the state and then x.size() zeros; on return it is the
/// output and then the last state. Unless a has one element, it is as long as b.
void linear_filter(std::span<const double> b, std::span<const double> a, std::span<const double> x,
                   double* y);

}  // namespace nd::kernels
