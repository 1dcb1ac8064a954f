#pragma once

#include "kernels/random/pending_draws.h"

namespace nd::kernels {

/// How the two streams differ in their use of transformed rejection.
struct RejectionRules {
  /// Whether a proposal adds the rate's whole part last, so that a huge rate does not round it.
  bool split_rate;
  /// Proposals above this are drawn again.
  double largest_count;
  /// Whether height <= P(count), for a count and a height that are not negative.
  bool (*accepts)(double count, double rate, double height);
};

/// Hörmann's transformed rejection (PTRS, 1993) for finite rates of 10 or more, one Philox block an
/// attempt. `rates` and `counts` are indexed by place. Draws that find no count within a fixed
/// number of attempts stay pending; only `largest_count` can bring that about.
void poisson_by_rejection(const PhiloxState& stream, const RejectionRules& rules,
                          const double* rates, PendingDraws& pending, double* counts);

}  // namespace nd::kernels
