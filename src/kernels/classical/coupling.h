#pragma once

#include <cstddef>

namespace nd::kernels {

/// See primitives/classical/coupling.h.
void couple_pairs(const float* pairs, size_t rows, size_t classes, float* out);

}  // namespace nd::kernels
