#pragma once

#include "kernels/random/draws.h"
#include "kernels/random/streams.h"

// A rate that is not positive gives 0. NaN and infinity give themselves, and may come only with a
// float output.
namespace nd::kernels {

/// The largest rate whose counts the dtype holds exactly on the fast stream.
double largest_fast_poisson_rate(DType dtype);

/// No finite rate may exceed largest_fast_poisson_rate().
void poisson(const FastState& state, ReadParameters rates, const Draws& out);

/// Fails if a rate is so far above the dtype's largest value that the redraws find no count.
void poisson(const PhiloxState& state, ReadParameters rates, const Draws& out);

}  // namespace nd::kernels
