#pragma once

#include "kernels/random/draws.h"
#include "kernels/random/streams.h"

// Both take any output dtype and probabilities in [0, 1].
namespace nd::kernels {

void bernoulli(const FastState& state, ReadParameters probabilities, const Draws& out);
void bernoulli(const PhiloxState& state, ReadParameters probabilities, const Draws& out);

}  // namespace nd::kernels
