#pragma once

#include "kernels/random/draws.h"
#include "kernels/random/streams.h"

namespace nd::kernels {

/// A distribution whose parameters only shift and stretch a standard one.
enum class Family : uint8_t {
  kUniform,
  kNormal,
  kTruncatedNormal,
  kExponential,  // on the fast stream only, like the next
  kLogNormal,
};

struct Placement {
  ReadParameters location;
  ReadParameters scale;
  /// For kUniform only: the largest value allowed.
  ReadParameters top;
};

/// Fills a float output with standard draws × scale + location.
void location_scale(const StreamState& state, Family family, const Placement& placement,
                    const Draws& out);

/// Moves each contiguous finite float to the next lower value of its dtype.
void step_down(void* values, DType dtype, size_t count);

}  // namespace nd::kernels
