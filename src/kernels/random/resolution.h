#pragma once

#include <optional>

#include "kernels/random/draws.h"
#include "kernels/value_range.h"

// Whether a dtype can represent a distribution's samples.
namespace nd::kernels {

/// Each has its sampler's two parameters; one that has a single parameter ignores the second.
enum class Distribution : uint8_t {
  kUniform,
  kNormal,
  kTruncatedNormal,
  kLogNormal,
  kExponential,
  kGamma,
  kBeta,
  kPoisson,
};

enum class Fit : uint8_t {
  kFits,
  kTooCoarse,   // the dtype's values lie further apart than the standard deviation
  kOutOfRange,  // more than about one sample in 1e9 would overflow, or a log-normal one be 0
};

/// Parameters that are invalid or not finite fit, as do those of a distribution with no spread.
Fit fit_of(Distribution distribution, double first, double second, DType dtype);

/// A quick test of all pairs from the two ranges at once. False tells nothing.
bool ranges_fit(Distribution distribution, const ValueRange& first, const ValueRange& second,
                DType dtype);

/// The first of `count` pairs that does not fit.
std::optional<std::pair<double, double>> find_misfit(Distribution distribution,
                                                     ReadParameters first, ReadParameters second,
                                                     size_t count, DType dtype);

}  // namespace nd::kernels
