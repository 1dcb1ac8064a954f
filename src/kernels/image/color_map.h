#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace nd::kernels {

/// Cuts the range from `low` to `high` into as many equal parts as there are colours, and gives
/// each value that of its part. A value outside the range takes the nearest, and NaN takes 0.
template <class T>
void map_colors(std::span<const T> values, double low, double high,
                std::span<const uint32_t> colors, uint32_t* pixels);

}  // namespace nd::kernels
