#pragma once

#include <cstdint>

#include "kernels/random/fast_stream.h"

namespace nd::kernels {

/// The fast stream inverts the distribution function for rates below this.
inline constexpr double kPoissonInversionBelow = 16384;

/// What a shortcut gives for a draw that it leaves to invert_poisson().
inline constexpr int32_t kUndecided = -1;

/// The count at a uniform whose leading 32 bits are `word`, for 0 < rate < kPoissonInversionBelow.
/// `next` continues the uniform's distance from the nearer of 0 and 1, so both tails are resolved
/// down to 2^-960. This defines the fast stream's counts; the shortcuts only predict it.
int32_t invert_poisson(double rate, uint32_t word, NextWord next);

}  // namespace nd::kernels
