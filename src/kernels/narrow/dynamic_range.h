#pragma once

#include <cstddef>
#include <cstdint>

// Quantising floats to the uint8 levels that span their own range and zero.
namespace nd::kernels {

struct DynamicRange {
  /// NaN if an element is.
  float scale;
  uint8_t zero;
};

DynamicRange dynamic_range(const float* x, size_t count);

/// T is uint8 for the levels, or int16 for those less the zero point. NaN has level 0.
template <class T>
void write_levels(const float* x, size_t count, DynamicRange range, T* out);

/// Turns each int32 of a matrix into the float that is it times (scale × its column's scale).
void scale_sums(size_t m, size_t n, float scale, const float* column_scales, void* sums);

}  // namespace nd::kernels
