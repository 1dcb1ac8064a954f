#pragma once

#include "kernels/strided.h"

namespace nd::kernels {

/// The output is [outer, depth, inner], for indices of outer × inner elements.
struct OneHotLayout {
  size_t outer;
  size_t depth;
  size_t inner;
  size_t width;
};

/// `on` and `off` point at elements, whose bits are copied. Float indices are truncated.
void one_hot(const StridedView& indices, const OneHotLayout& layout, bool wrap_negative,
             const void* on, const void* off, void* out);

}  // namespace nd::kernels
