#pragma once

#include <cstddef>

namespace nd::kernels {

/// Elements in C order seen as a non-empty [outer, length, inner], to be worked along the middle.
struct AxisLayout {
  size_t outer;
  size_t length;
  size_t inner;
};

}  // namespace nd::kernels
