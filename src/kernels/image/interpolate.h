#pragma once

#include <cstddef>
#include <cstdint>

namespace nd::kernels {

/// Nearest rounds halves to even. Cubic is Keys's kernel with a = -0.75.
enum class Interpolation : uint8_t { kNearest, kLinear, kCubic };

/// What lies beyond the pixels a b c: 0 0, c c, c b, or b a.
enum class Boundary : uint8_t { kZeros, kEdge, kSymmetric, kReflect };

/// How to read a contiguous image [...sizes, channels] between its pixels. No size is 0.
struct Interpolator {
  static constexpr size_t kMaxRank = 3;

  Interpolation interpolation;
  Boundary boundary;
  size_t channels;
  size_t rank;
  uint32_t sizes[kMaxRank];
  /// How often the interpolant is differentiated along each axis.
  uint32_t orders[kMaxRank];
};

/// Writes values [count, channels] for points [count, rank], in pixels; or, transposed, adds the
/// values to the image.
template <class T>
void interpolate(const Interpolator& how, T* image, const T* points, size_t count, T* values,
                 bool transposed);

}  // namespace nd::kernels
