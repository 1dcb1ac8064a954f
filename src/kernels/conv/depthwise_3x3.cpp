#include "kernels/conv/depthwise_3x3.h"

#include "kernels/fma.h"
#include "kernels/parallel.h"

namespace nd::kernels {
namespace {

/// So many adjacent results share the pixels that they read.
constexpr size_t kPixels = 4;

/// Those pixels in one row. Only the outer two can be padding, unless all are.
struct Stretch {
  const float* first;
  const float* second;
  const float* last;
};

template <size_t kStride>
[[gnu::noinline]] void convolve_pixels(const Stretch* rows, size_t channels, const float* weights,
                                       const TileEpilogue<float>& finish, float* y) {
  constexpr size_t kSpan = (kPixels - 1) * kStride + 3;
  const TileEpilogue<float> rule = finish;
#pragma clang loop unroll(disable)
  for (size_t c = 0; c < channels; c += 4) {
    Batch<float> sums[kPixels] = {};
    const float* taps = weights + c;
#pragma clang loop unroll(disable)
    for (const Stretch* row = rows; row != rows + 3; ++row, taps += 3 * channels) {
      const float* const inner = row->second + c;
      for (size_t j = 0; j < kSpan; ++j) {
        const Batch<float> pixel = load(j == 0           ? row->first + c
                                        : j == kSpan - 1 ? row->last + c
                                                         : inner + (j - 1) * channels);
        for (size_t i = 0; i < kPixels; ++i) {
          const size_t tap = j - i * kStride;
          if (tap < 3) sums[i] = multiply_add(pixel, load(taps + tap * channels), sums[i]);
        }
      }
    }
    const auto finish_all = [&](bool has_all_rows) __attribute__((always_inline)) {
      for (Batch<float>& sum : sums)
        sum = as_batch<float>(rule.of(as_vector(sum), c, has_all_rows));
    };
    rule.stride != 0 ? finish_all(true) : finish_all(false);
    for (size_t i = 0; i < kPixels; ++i) store(y + i * channels + c, sums[i]);
  }
}

}  // namespace

bool convolve_depthwise_3x3(const Window& window, size_t channels, const float* x,
                            const float* weights, const TileEpilogue<float>& finish, float* y) {
  const auto [images, depth, down, across] = window.axes;
  if (channels % 4 != 0 || depth.size * depth.input * depth.output != 1 || depth.before != 0 ||
      down.size != 3 || across.size != 3 || across.dilation != 1 || across.stride > 2 ||
      across.output < int64_t{kPixels} || across.before > 1 ||
      across.start(0) + across.span(across.output) > across.input + 1) {
    return false;
  }
  const auto kernel = across.stride == 1 ? convolve_pixels<1> : convolve_pixels<2>;
  const int64_t span = across.span(kPixels);
  const Workspace space(span * channels * sizeof(float));
  const float* const zeros = space.as<float>();
  std::memset(space.as<float>(), 0, span * channels * sizeof(float));
  const size_t row_size = across.input * channels;
  for (int64_t image = 0; image < images.output; ++image, x += down.input * row_size) {
    for (int64_t i = 0; i < down.output; ++i, y += across.output * channels) {
      for (int64_t next = 0; next < across.output; next += kPixels) {
        // The last pixels may overlap those before.
        const int64_t j = std::min<int64_t>(next, across.output - kPixels);
        const int64_t left = across.start(j);
        Stretch rows[3];
#pragma clang loop unroll(disable)
        for (int64_t tap = 0; tap < 3; ++tap) {
          const int64_t top = down.start(i) + tap * down.dilation;
          rows[tap] = {zeros, zeros, zeros};
          if (top < 0 || top >= down.input) continue;
          const float* const second = x + top * row_size + (left + 1) * channels;
          rows[tap] = {left < 0 ? zeros : second - channels, second,
                       left + span > across.input ? zeros : second + (span - 2) * channels};
        }
        kernel(rows, channels, weights, finish, y + j * channels);
      }
    }
  }
  return true;
}

}  // namespace nd::kernels
