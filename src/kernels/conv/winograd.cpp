// F(2, 3) evaluates at 0, 1, −1 and ∞. F(4, 3) adds 2 and −1/2, whose errors are less than half of
// those at the usual ±2. A tile is transformed less one of its own pixels, so that a large mean
// cancels exactly. That pixel is then put back, which changes only the point (1, 1).
#include "kernels/conv/winograd.h"

#include <bit>
#include <cmath>

#include "kernels/conv/indexed_matrix.h"
#include "kernels/conv/lanes.h"
#include "kernels/linalg/gemm_packed.h"
#include "kernels/linalg/pack.h"
#include "kernels/parallel.h"

namespace nd::kernels {
namespace {

using Floats = Vector<float>;
using Ints = Vector<int32_t>;

constexpr size_t kMaxSide = 6;
/// The error is a few roundings of the largest product, which on noise is about five times the
/// largest sum.
constexpr float kMaxCancellation = 16;

/// The weights' transforms. Each row is scaled so that no output takes more than its whole product.
constexpr float kFilter2[][3] = {{1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}};
constexpr float kFilter4[][3] = {{1, 0, 0},
                                 {-1.0 / 3, -1.0 / 3, -1.0 / 3},
                                 {1.0 / 3, -1.0 / 3, 1.0 / 3},
                                 {8.0 / 15, 16.0 / 15, 32.0 / 15},
                                 {-16.0 / 15, 8.0 / 15, -4.0 / 15},
                                 {0, 0, 1}};

/// A row or column of a tile. Each point is a vector of channels.
struct Line {
  const float* from[kMaxSide];
  float* to[kMaxSide];
};

template <size_t kTile>
[[gnu::noinline]] void transform_input(const Line& shared, const float* centre, size_t channels) {
  const Line line = shared;
#pragma clang loop unroll(disable)
  for (size_t c = 0; c < channels; c += 4) {
    Floats d[kTile + 2];
    for (size_t i = 0; i < kTile + 2; ++i)
      d[i] = load_lanes<4>(line.from[i] + c) - load_lanes<4>(centre + c);
    const auto put = [&](size_t i, Floats value) { store_lanes(line.to[i] + c, value); };
    if constexpr (kTile == 2) {
      put(0, d[0] - d[2]);
      put(1, d[1] + d[2]);
      put(2, d[2] - d[1]);
      put(3, d[3] - d[1]);
    } else {
      const Floats odd = d[3] - d[1];
      const Floats even = d[4] - d[2];
      put(0, even - (d[2] - d[0]) - 1.5F * odd);
      put(1, even + odd - 1.5F * (d[3] + d[2]));
      put(2, even - odd - 1.5F * (d[3] - d[2]));
      put(3, even + 0.5F * odd);
      put(4, even - (odd + odd));
      put(5, (d[5] - d[3]) - odd - 1.5F * even);
    }
  }
}

/// The bits of the greatest magnitudes, among which NaN is the greatest of all.
struct Extremes {
  Ints products;
  Ints sums;
};

[[gnu::always_inline]] inline void note_magnitude(Ints& largest, Floats x) {
  largest =
      __builtin_elementwise_max(largest, __builtin_bit_cast(Ints, __builtin_elementwise_abs(x)));
}

/// The second pass over a tile has a `finish`.
template <size_t kTile>
[[gnu::noinline]] void transform_output(const Line& shared, size_t channels,
                                        const TileEpilogue<float>* finish, Ints& extreme) {
  const Line line = shared;
  const TileEpilogue<float> rule = finish ? *finish : TileEpilogue<float>{};
  Ints largest = extreme;
#pragma clang loop unroll(disable)
  for (size_t c = 0; c < channels; c += 4) {
    Floats m[kTile + 2];
    for (size_t i = 0; i < kTile + 2; ++i) m[i] = load_lanes<4>(line.from[i] + c);
    const Floats even = m[1] + m[2];
    const Floats odd = m[1] - m[2];
    Floats y[kTile];
    if constexpr (kTile == 2) {
      y[0] = m[0] + even;
      y[1] = odd + m[3];
    } else {
      y[0] = m[0] + even + (0.125F * m[3] + m[4]);
      y[1] = odd + (0.25F * m[3] - 0.5F * m[4]);
      y[2] = even + (0.5F * m[3] + 0.25F * m[4]);
      y[3] = odd + (m[3] - 0.125F * m[4]) + m[5];
    }
    if (finish) {
      for (Floats& sum : y) {
        note_magnitude(largest, sum);
        sum = rule.of(sum, c);
      }
    } else {
      for (const Floats product : m) note_magnitude(largest, product);
    }
    for (size_t i = 0; i < kTile; ++i) store_lanes(line.to[i] + c, y[i]);
  }
  extreme = largest;
}

size_t tiles_along(const WindowAxis& axis, size_t tile) { return (axis.output + tile - 1) / tile; }

size_t tile_count(const Window& window, size_t tile) {
  return window.axes[0].output * tiles_along(window.axes[2], tile) *
         tiles_along(window.axes[3], tile);
}

/// Moves tiles between images and their points, which lie in C order with the channels last.
class Tiler {
 public:
  Tiler(const Convolution& convolution, size_t tile)
      : rows_(convolution.window.axes[2]),
        columns_(convolution.window.axes[3]),
        inputs_(convolution.inputs),
        outputs_(convolution.outputs),
        tile_(tile),
        side_(tile + 2) {}

  /// `zeros` stands for a pixel of padding.
  [[gnu::noinline]] void read(size_t index, const float* x, const float* zeros,
                              float* points) const {
    const auto [image, top, left] = corner_of(index);
    const auto transform = tile_ == 2 ? transform_input<2> : transform_input<4>;
    const auto pixel = [&](size_t i, size_t j) {
      const int64_t row = rows_.start(top + i);
      const int64_t column = columns_.start(left + j);
      if (row < 0 || row >= rows_.input || column < 0 || column >= columns_.input) return zeros;
      return x + ((image * rows_.input + row) * columns_.input + column) * inputs_;
    };
    const float* const centre = pixel(1, 1);
    Line line;
#pragma clang loop unroll(disable)
    for (size_t j = 0; j < side_; ++j) {
#pragma clang loop unroll(disable)
      for (size_t i = 0; i < side_; ++i) {
        line.from[i] = pixel(i, j);
        line.to[i] = points + (i * side_ + j) * inputs_;
      }
      transform(line, centre, inputs_);
    }
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < side_; ++i) {
#pragma clang loop unroll(disable) vectorize(disable)
      for (size_t j = 0; j < side_; ++j)
        line.from[j] = line.to[j] = points + (i * side_ + j) * inputs_;
      transform(line, zeros, inputs_);
    }
    float* const total = points + (side_ + 1) * inputs_;
    const float gain = tile_ == 2 ? 4 : 9;
#pragma clang loop unroll(disable)
    for (size_t c = 0; c < inputs_; c += 4)
      store_lanes(total + c, load_lanes<4>(total + c) + gain * load_lanes<4>(centre + c));
  }

  /// It overwrites the points.
  [[gnu::noinline]] void write(size_t index, float* points, const TileEpilogue<float>& finish,
                               float* y, Extremes& extremes) const {
    const auto [image, top, left] = corner_of(index);
    const auto transform = tile_ == 2 ? transform_output<2> : transform_output<4>;
    const size_t height = std::min<size_t>(tile_, rows_.output - top);
    const size_t width = std::min<size_t>(tile_, columns_.output - left);
    Line line;
#pragma clang loop unroll(disable)
    for (size_t j = 0; j < side_; ++j) {
#pragma clang loop unroll(disable) vectorize(disable)
      for (size_t i = 0; i < side_; ++i)
        line.from[i] = line.to[i] = points + (i * side_ + j) * outputs_;
      transform(line, outputs_, nullptr, extremes.products);
    }
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < height; ++i) {
      float* const row = y + ((image * rows_.output + top + i) * columns_.output + left) * outputs_;
#pragma clang loop unroll(disable) vectorize(disable)
      for (size_t j = 0; j < side_; ++j) {
        float* const point = points + (i * side_ + j) * outputs_;
        line.from[j] = point;
        line.to[j] = j < width ? row + j * outputs_ : point;
      }
      // A sum beyond the image's edge is no measure of those within.
      Ints ignored = {};
      transform(line, outputs_, &finish, width == tile_ ? extremes.sums : ignored);
    }
  }

 private:
  struct Corner {
    size_t image;
    size_t top;
    size_t left;
  };

  Corner corner_of(size_t index) const {
    const size_t across = tiles_along(columns_, tile_);
    const size_t down = tiles_along(rows_, tile_);
    return {index / across / down, index / across % down * tile_, index % across * tile_};
  }

  WindowAxis rows_;
  WindowAxis columns_;
  size_t inputs_;
  size_t outputs_;
  size_t tile_;
  size_t side_;
};

}  // namespace

size_t winograd_tile(const Convolution& convolution) {
  /// With fewer channels the transforms cost what they save, and with fewer tiles, so does reading
  /// the larger weights.
  constexpr size_t kMinChannels = 16;
  constexpr size_t kMinTiles = 12;
  const auto& [window, groups, inputs, outputs] = convolution;
  const auto suits = [](const WindowAxis& axis) {
    return axis.size == 3 && axis.stride == 1 && axis.dilation == 1 && axis.output >= 4;
  };
  const WindowAxis& depth = window.axes[1];
  if (groups != 1 || std::min(inputs, outputs) < kMinChannels || (inputs | outputs) % 4 != 0 ||
      depth.size * depth.input * depth.output != 1 || depth.before != 0 || !suits(window.axes[2]) ||
      !suits(window.axes[3])) {
    return 0;
  }
  const size_t large = tile_count(window, 4);
  const size_t small = tile_count(window, 2);
  return large >= kMinTiles && 9 * large < 4 * small ? 4 : small >= kMinTiles ? 2 : 0;
}

size_t winograd_weights_size(const Convolution& convolution, size_t tile) {
  return (tile + 2) * (tile + 2) * packed_size<float>(convolution.inputs, convolution.outputs);
}

[[clang::minsize]] void transform_weights(const Convolution& convolution, size_t tile,
                                          const float* weights, float* transformed) {
  const auto& [_, groups, inputs, outputs] = convolution;
  const size_t size = inputs * outputs;
  const size_t side = tile + 2;
  const auto* const filter = tile == 2 ? kFilter2 : kFilter4;
  const Scratch<float> matrices(uint64_t{4} * size);
  float* const point = matrices.data() + 3 * size;
  const auto combine = [](const float* factors, const float* from, size_t count, float* to) {
    const Floats a = Floats{} + factors[0], b = Floats{} + factors[1], c = Floats{} + factors[2];
#pragma clang loop unroll(disable)
    for (size_t k = 0; k < count; k += 4) {
      store_lanes(to + k, a * load_lanes<4>(from + k) + b * load_lanes<4>(from + count + k) +
                              c * load_lanes<4>(from + 2 * count + k));
    }
  };
  for (size_t i = 0; i < side; ++i) {
    combine(filter[i], weights, 3 * size, matrices.data());
#pragma clang loop unroll(disable)
    for (size_t j = 0; j < side; ++j, transformed += packed_size<float>(inputs, outputs)) {
      combine(filter[j], matrices.data(), size, point);
      pack_weights<float>(inputs, outputs, {point, static_cast<ptrdiff_t>(outputs), 1},
                          transformed);
    }
  }
}

[[clang::minsize]] bool convolve_by_winograd(const Convolution& convolution, size_t tile,
                                             const float* x, const float* transformed,
                                             const TileEpilogue<float>& finish, float* y) {
  const auto& [window, groups, inputs, outputs] = convolution;
  const size_t points = (tile + 2) * (tile + 2);
  const size_t tiles = tile_count(window, tile);
  // A block's points stay in the second cache if the weights can too. Otherwise it is long enough
  // to repay reading those.
  const size_t block = round_up(even_part(tiles, inputs * outputs <= 4096 ? 28 : 64), 4);
  // Rows that lay a power of two apart would compete for the same lines of the cache.
  const size_t in_stride = points * inputs + 16;
  const size_t out_stride = points * outputs + 16;
  const Scratch<float> space(uint64_t{block} * (in_stride + out_stride) + inputs);
  float* const factors = space.data();
  float* const products = factors + block * in_stride;
  float* const zeros = products + block * out_stride;
  std::memset(zeros, 0, inputs * sizeof(float));
  const Scratch<uint32_t> offsets(block + inputs);
  offsets[0] = offsets[block] = 0;
  repeat_offsets(offsets.data(), 1, block, in_stride * sizeof(float));
  repeat_offsets(offsets.data() + block, 1, inputs, sizeof(float));
  const Tiler tiler(convolution, tile);
  Extremes extremes[kMaxThreads] = {};
  for (size_t start = 0; start < tiles; start += block) {
    const size_t rows = std::min(block, tiles - start);
    split(rows, 1, 1.0 * in_stride, [&](size_t first, size_t count) {
      for (size_t i = first; i < first + count; ++i)
        tiler.read(start + i, x, zeros, factors + i * in_stride);
    });
    split(points, 1, 0.125 * rows * inputs * outputs, [&](size_t first, size_t count) {
      for (size_t p = first; p < first + count; ++p) {
        multiply_indexed<float>({reinterpret_cast<const std::byte*>(factors + p * inputs),
                                 {offsets.data(), rows, 1},
                                 {offsets.data() + block, inputs, inputs}},
                                {{}, transformed + p * packed_size<float>(inputs, outputs)},
                                outputs, {products + p * outputs, out_stride, false});
      }
    });
    split(rows, 1, 1.0 * out_stride, [&](size_t first, size_t count) {
      Extremes own = extremes[thread_index()];
      for (size_t i = first; i < first + count; ++i)
        tiler.write(start + i, products + i * out_stride, finish, y, own);
      extremes[thread_index()] = own;
    });
  }
  int32_t product = 0;
  int32_t sum = 0;
#pragma clang loop unroll(disable)
  for (const Extremes& each : extremes) {
    product = std::max(product, __builtin_reduce_max(each.products));
    sum = std::max(sum, __builtin_reduce_max(each.sums));
  }
  const float limit = std::bit_cast<float>(sum) * kMaxCancellation;
  return limit < 0x1p120F && std::bit_cast<float>(product) <= limit;
}

}  // namespace nd::kernels
