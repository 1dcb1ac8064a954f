#pragma once

#include "primitives/gradients/sources.h"

// The rules of gather.h. Each step has the positions as its second input, and saves the selection's
// first and last axes, then the Combine.
namespace nd {

NDArray gather_gradient(const Backward& b);
Sources gather_sources(const TapeEntry& entry, size_t output);
NDArray scatter_gradient(const Backward& b);
NDArray scatter_add_gradient(const Backward& b);

}  // namespace nd
