#pragma once

#include "kernels/conv/convolve.h"
#include "kernels/conv/pool.h"

// Layers on the 8-bit levels of quantised values. Images are contiguous, with channels last, and
// none is empty.
namespace nd::kernels {

/// Levels are handled as unsigned bytes, which a signed one becomes by adding 128.
struct LevelFormat {
  /// 0x80 for int8, and 0 for uint8.
  uint8_t flip;
  /// The zero point and the bounds of a result, as unsigned bytes.
  uint8_t zero;
  uint8_t low = 0;
  uint8_t high = 255;

  bool operator==(const LevelFormat&) const = default;
};

/// The rows of a Requantization, and a LevelWeights' zeros, are read this far past their ends.
inline constexpr size_t kChannelPadding = 8;

struct LevelWeights {
  const uint8_t* levels;
  /// Whether they are [outputs, inputs, taps], and not [taps, inputs, outputs].
  bool has_outputs_first;
  uint8_t flip;
  /// For each output channel, as the levels' dtype has them.
  const int32_t* zeros;
};

/// A result is sum + bias, in wrapping int32; or that · factor + shift, in float32; or that as the
/// nearest level, with ties to even. Each row has a value for each output channel.
struct Requantization {
  enum class Result : uint8_t { kSums, kFloats, kLevels };

  Result result;
  const int32_t* bias;
  const float* factor;
  const float* shift;
  LevelFormat format;
};

/// Makes signed levels unsigned.
void flip_signs(uint8_t* levels, size_t count);

/// The cross-correlation of x − x_zero with the weights less their zero points. Sums are exact.
void convolve_levels(const Convolution& convolution, const uint8_t* x, uint8_t x_zero,
                     const LevelWeights& weights, const Requantization& finish, void* y);

/// Levels that stand for (level − zero) · scale.
struct ScaledLevels {
  uint8_t* data;
  float scale;
  LevelFormat format;
};

/// The levels nearest to the sums, which are rounded at each step as float32's are.
void add_levels(size_t count, const ScaledLevels& a, const ScaledLevels& b, const ScaledLevels& y);

void pool_maximum_levels(const Pooling& pooling, const uint8_t* x, uint8_t flip, uint8_t* y);

}  // namespace nd::kernels
