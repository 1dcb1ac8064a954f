#pragma once

#include "kernels/random/draws.h"
#include "kernels/random/streams.h"

// Marsaglia and Tsang's method (2000), in float64 whatever the dtype of the output.
namespace nd::kernels {

/// At unit scale, for alpha >= 0. Zero and infinity give themselves.
void gamma(const FastState& state, ReadParameters alphas, const Draws& out);
void gamma(const PhiloxState& state, ReadParameters alphas, const Draws& out);

/// For finite a and b above 0.
void beta(const FastState& state, ReadParameters a, ReadParameters b, const Draws& out);

}  // namespace nd::kernels
