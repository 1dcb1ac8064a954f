#pragma once

#include <cstddef>
#include <cstdint>

namespace nd::kernels {

/// A shortcut to invert_poisson() for a padded chunk in which each element has its own rate.
/// Writes each count, or kUndecided, which every rate that is NaN or too large to invert gets.
void estimate_poisson(const double* rates, const uint32_t* words, size_t count, int32_t* counts);

}  // namespace nd::kernels
