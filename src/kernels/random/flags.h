#pragma once

#include <cstdint>

#include "kernels/random/draws.h"

namespace nd::kernels {

/// Writes a chunk of flags, each 0 or -1, as the output dtype's 0 and 1.
void write_flags(const int16_t* flags, size_t first, size_t count, const Draws& out);

}  // namespace nd::kernels
