#pragma once

#include <cstddef>

namespace nd::kernels {

/// Copies a `rows` × `columns` matrix into its transpose. Each has contiguous rows, the given
/// number of bytes apart.
void transpose(const std::byte* source, ptrdiff_t source_step, std::byte* target,
               ptrdiff_t target_step, size_t width, size_t rows, size_t columns);

}  // namespace nd::kernels
