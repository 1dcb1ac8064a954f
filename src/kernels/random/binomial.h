#pragma once

#include "kernels/random/draws.h"
#include "kernels/random/streams.h"

namespace nd::kernels {

/// For whole numbers of trials from 0 to 2^53, and probabilities in [0, 1].
void binomial(const FastState& state, ReadParameters trials, ReadParameters probabilities,
              const Draws& out);

}  // namespace nd::kernels
