#pragma once

#include "kernels/strided.h"

namespace nd::kernels {

/// Repeats the element at `value`.
void fill(void* target, const void* value, size_t width, size_t count);

/// Copies `count` elements that are the given numbers of bytes apart.
void copy_row(const std::byte* source, ptrdiff_t source_step, std::byte* target,
              ptrdiff_t target_step, size_t width, size_t count);

/// Copies the source, broadcast, over a non-empty target of its dtype that it does not overlap.
void copy(const StridedView& source, const StridedView& target);

}  // namespace nd::kernels
