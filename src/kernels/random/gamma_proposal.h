#pragma once

#include "kernels/random/lanes.h"

namespace nd::kernels {

/// Marsaglia and Tsang propose d (1 + c x)^3 for a normal x. An alpha below 1 is raised by 1, and
/// the sample then shrunk by a uniform to the power 1 / alpha.
template <class Real>
struct GammaProposal {
  explicit GammaProposal(Real alpha)
      : d(alpha < 1 ? alpha + 2.0 / 3 : alpha - 1.0 / 3), c((1.0 / 3) / square_root(d)) {}

  /// The proposal over d. It is not positive if it must be rejected outright.
  Real cube(Real x) const {
    const Real y = 1 + c * x;
    return y * y * y;
  }

  /// A uniform below this accepts without a logarithm.
  static Real squeeze(Real x) { return 1 - 0.0331 * (x * x) * (x * x); }

  Real d;
  Real c;
};

}  // namespace nd::kernels
