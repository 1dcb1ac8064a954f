#pragma once

#include <cstddef>

#include "core/dtype.h"

namespace nd::kernels {

/// Writes start + i × step for each i below `count`, converted to the dtype. Integers wrap.
void integer_sequence(uint64_t start, uint64_t step, size_t count, DType dtype, std::byte* target);
void real_sequence(double start, double step, size_t count, DType dtype, std::byte* target);

}  // namespace nd::kernels
