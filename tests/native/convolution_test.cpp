// The kernels that read whole vectors, on images that end where their memory does.
#include <gtest/gtest.h>

#include <cmath>
#include <random>
#include <vector>

#include "kernels/conv/levels.h"
#include "kernels/conv/winograd.h"

namespace nd::kernels {
namespace {

Convolution square(int64_t side, int64_t size, int64_t stride, int64_t padding, size_t groups,
                   size_t inputs, size_t outputs) {
  const WindowAxis axis{side, (side + 2 * padding - size) / stride + 1, size, stride, 1, padding};
  return {{{{}, {}, axis, axis}}, groups, inputs, outputs};
}

/// `x(index)` and `weight(tap, input, output)` give the factors.
template <class X, class Weight>
std::vector<double> by_definition(const Convolution& convolution, X x, Weight weight) {
  const auto& [window, groups, inputs, outputs] = convolution;
  const WindowAxis& axis = window.axes[3];
  std::vector<double> y;
  for (int64_t pixel = 0; pixel < axis.output * axis.output; ++pixel) {
    for (size_t j = 0; j < groups * outputs; ++j) {
      double& sum = y.emplace_back();
      for (int64_t tap = 0; tap < axis.size * axis.size; ++tap) {
        const int64_t row = axis.start(pixel / axis.output) + tap / axis.size;
        const int64_t column = axis.start(pixel % axis.output) + tap % axis.size;
        if (std::min(row, column) < 0 || std::max(row, column) >= axis.input) continue;
        const size_t first = ((row * axis.input + column) * groups + j / outputs) * inputs;
        for (size_t i = 0; i < inputs; ++i) sum += x(first + i) * weight(tap, i, j);
      }
    }
  }
  return y;
}

template <class T>
std::vector<T> drawn(size_t count, int low, int high) {
  std::minstd_rand engine(count);
  std::vector<T> values(count);
  for (T& value : values)
    value = static_cast<T>(low + static_cast<int>(engine() % (high - low + 1)));
  return values;
}

void check_levels(const Convolution& convolution, bool has_outputs_first) {
  const auto& [window, groups, inputs, outputs] = convolution;
  const size_t width = groups * outputs;
  const size_t taps = window.product(&WindowAxis::size);
  const auto x = drawn<uint8_t>(window.product(&WindowAxis::input) * groups * inputs, 0, 255);
  const auto levels = drawn<uint8_t>(taps * inputs * width, 0, 255);
  const auto zeros = drawn<int32_t>(width + kChannelPadding, 0, 255);
  const std::vector<float> factors(width + kChannelPadding, 0x1p-9F);
  const std::vector<double> sums = by_definition(
      convolution, [&](size_t i) { return x[i] - 77.0; },
      [&](size_t tap, size_t i, size_t j) {
        return levels[has_outputs_first ? (j * inputs + i) * taps + tap
                                        : (tap * inputs + i) * width + j] -
               zeros[j];
      });
  std::vector<uint8_t> y(sums.size());
  convolve_levels(convolution, x.data(), 77, {levels.data(), has_outputs_first, 0, zeros.data()},
                  {Requantization::Result::kLevels,
                   zeros.data(),
                   factors.data(),
                   factors.data(),
                   {0, 100, 3, 250}},
                  y.data());
  for (size_t i = 0; i < y.size(); ++i) {
    ASSERT_EQ(y[i],
              std::clamp(std::rint((sums[i] + zeros[i % width] + 1) / 512) + 100, 3.0, 250.0));
  }
}

TEST(Convolution, OfLevelsIsExact) {
  for (const int64_t size : {1, 2, 3}) {
    for (const int64_t padding : {0, 1}) {
      for (const size_t channels : {1, 3, 8, 21}) {
        for (const bool has_outputs_first : {false, true}) {
          check_levels(square(7, size, 1, padding, 1, channels, 19), has_outputs_first);
          check_levels(square(7, size, 2, padding, 2, channels, 8), has_outputs_first);
          check_levels(square(7, size, 1, padding, channels, 1, 1), has_outputs_first);
        }
      }
    }
  }
}

/// Small integers, whose direct sums are exact.
void check_floats(const Convolution& convolution, size_t tile) {
  const auto& [window, groups, inputs, outputs] = convolution;
  const size_t width = groups * outputs;
  const auto x = drawn<float>(window.product(&WindowAxis::input) * groups * inputs, -9, 9);
  const auto weights = drawn<float>(9 * inputs * width, -9, 9);
  const std::vector<double> sums = by_definition(
      convolution, [&](size_t i) { return static_cast<double>(x[i]); },
      [&](size_t tap, size_t i, size_t j) { return weights[(tap * inputs + i) * width + j]; });
  const std::vector<float> bias(width + TileEpilogue<float>::kPadding);
  const TileEpilogue<float> finish{bias.data(), 0, -INFINITY, INFINITY};
  std::vector<float> y(sums.size());
  ASSERT_EQ(winograd_tile(convolution), tile);
  if (tile == 0) {
    convolve(convolution, x.data(), weights.data(), false, finish, y.data());
  } else {
    std::vector<float> transformed(winograd_weights_size(convolution, tile));
    transform_weights(convolution, tile, weights.data(), transformed.data());
    ASSERT_TRUE(
        convolve_by_winograd(convolution, tile, x.data(), transformed.data(), finish, y.data()));
  }
  const double tolerance = tile == 0 ? 0 : 1e-5 * std::ranges::max(sums);
  for (size_t i = 0; i < y.size(); ++i) ASSERT_NEAR(y[i], sums[i], tolerance);
}

TEST(Convolution, ByWinogradCoversPartTiles) {
  check_floats(square(7, 3, 1, 1, 1, 16, 20), 2);
  check_floats(square(17, 3, 1, 0, 1, 20, 16), 4);
  check_floats(square(25, 3, 1, 1, 1, 16, 16), 4);
}

TEST(Convolution, Depthwise3x3HasEveryEdge) {
  for (int64_t side = 3; side < 13; ++side) {
    for (const int64_t stride : {1, 2}) {
      for (const int64_t padding : {0, 1, 2})
        check_floats(square(side, 3, stride, padding, 12, 1, 1), 0);
    }
  }
}

}  // namespace
}  // namespace nd::kernels
