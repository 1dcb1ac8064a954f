#pragma once

#include <vector>

#include "kernels/conv/pool.h"

namespace nd::kernels {

enum class PassOrder : uint8_t { kOuterFirst, kInnerFirst };

/// Poolings that do the same as this one when each reads the result of the one before. A large
/// window is taken one axis at a time, which costs the sum of its sizes in place of their product.
std::vector<Pooling> passes_of(const Pooling& pooling, PassOrder order);

}  // namespace nd::kernels
