// Both sides are widened to pairs of int16, whose products every processor sums exactly. A tile is
// four pixels by a strip of eight channels.
#include "kernels/conv/level_vectors.h"
#include "kernels/conv/patches.h"
#include "kernels/conv/split_window.h"
#include "kernels/parallel.h"
#include "kernels/transpose.h"

namespace nd::kernels {
namespace {

using namespace narrow;
using Result = Requantization::Result;
using Sums = Words[kBandRows][2];

/// A panel of weights stays in the second cache while each band of pixels meets it.
constexpr size_t kPanelBytes = 448 * 1024;
/// The deepest window whose patch, offsets, band and weights fit in a task's working space.
constexpr size_t kMaxTaskDepth = 8192;

/// Where a band's results go.
struct Target {
  Rounder round;
  Requantization rule;
  size_t element_bytes;
  size_t stride;  // in bytes
  std::byte* row;
  size_t rows;
  size_t first_channel;
  size_t end_channel;
};

[[gnu::noinline]] void copy_edge(const Target& to, size_t channel, const std::byte* tile) {
  const size_t width = std::min(kStripColumns, to.end_channel - channel) * to.element_bytes;
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < to.rows; ++i) {
    std::memcpy(to.row + i * to.stride + channel * to.element_bytes, tile + i * sizeof(Words[2]),
                width);
  }
}

[[gnu::always_inline]] inline void finish_tile(Sums& sums, const Target& to, size_t channel) {
  std::byte edge[sizeof(Sums)];
  const bool is_whole = to.rows == kBandRows && channel + kStripColumns <= to.end_channel;
  std::byte* const out = is_whole ? to.row + channel * to.element_bytes : edge;
  const size_t stride = is_whole ? to.stride : sizeof(Words[2]);
  const Result result = to.rule.result;
  if (result != Result::kSums) {
    for (size_t v = 0; v < 2; ++v) {
      const auto factor = load_as<Floats>(to.rule.factor + channel + 4 * v);
      const auto shift = load_as<Floats>(to.rule.shift + channel + 4 * v);
      for (auto& row : sums) {
        row[v] =
            bits_as<Words>(__builtin_convertvector(bits_as<Ints>(row[v]), Floats) * factor + shift);
      }
    }
  }
  if (result == Result::kLevels) {
    const Rounder round = to.round;
    for (size_t i = 0; i < kBandRows; i += 2) {
      const auto two_rows = bits_as<Vector<uint64_t>>(
          round(bits_as<Floats>(sums[i][0]), bits_as<Floats>(sums[i][1]),
                bits_as<Floats>(sums[i + 1][0]), bits_as<Floats>(sums[i + 1][1])));
      store_as(out + i * stride, two_rows[0]);
      store_as(out + (i + 1) * stride, two_rows[1]);
    }
  } else {
    for (size_t i = 0; i < kBandRows; ++i) {
      for (size_t v = 0; v < 2; ++v) store_as(out + i * stride + v * sizeof(Words), sums[i][v]);
    }
  }
  if (!is_whole) copy_edge(to, channel, edge);
}

/// A strip is its biases, then two vectors for each step.
[[gnu::noinline]] void multiply_band(const Words* band, size_t steps, const Words* strips,
                                     const Target& to) {
  for (size_t channel = to.first_channel; channel < to.end_channel; channel += kStripColumns) {
    Sums sums;
    for (auto& row : sums) std::copy_n(strips, 2, row);
    const auto* a = reinterpret_cast<const uint32_t*>(band);
    const uint32_t* const end = a + steps * kBandRows;
    strips += 2;
#pragma clang loop unroll(disable)
    do {
      for (size_t i = 0; i < kBandRows; ++i) {
        for (size_t v = 0; v < 2; ++v)
          sums[i][v] = PairRule::add_product(sums[i][v], splat(a + i), strips[v]);
      }
      a += kBandRows;
      strips += 2;
    } while (a != end);
    finish_tile(sums, to, channel);
  }
}

struct BandRows {
  [[gnu::always_inline]] BandRows(const IndexedMatrix& windows, size_t first) {
    for (size_t i = 0; i < kBandRows; ++i) {
      at[i] = reinterpret_cast<const uint8_t*>(windows.data) +
              windows.rows.bytes[std::min(first + i, windows.rows.count - 1)];
    }
  }

  const uint8_t* at[kBandRows];
};

/// Depthwise: a step is two taps of each channel.
[[gnu::noinline]] void multiply_channels(const IndexedMatrix& windows, size_t first,
                                         const uint32_t* taps, size_t steps, const Words* strips,
                                         const Target& to) {
  const BandRows rows(windows, first);
  const uint32_t* const end = taps + 2 * steps;
  for (size_t channel = 0; channel < to.end_channel; channel += kStripColumns) {
    const auto zeros = opaque<Levels>(0);
    Sums sums;
    for (auto& row : sums) std::copy_n(strips, 2, row);
    const uint32_t* tap = taps;
    strips += 2;
#pragma clang loop unroll(disable)
    do {
      const size_t one = tap[0] + channel;
      const size_t other = tap[1] + channel;
      for (size_t i = 0; i < kBandRows; ++i) {
        const Levels pairs = zip_low(load_half(rows.at[i] + one), load_half(rows.at[i] + other));
        const Levels wide[] = {zip_low(pairs, zeros), zip_high(pairs, zeros)};
        for (size_t v = 0; v < 2; ++v)
          sums[i][v] = PairRule::add_product(sums[i][v], bits_as<Words>(wide[v]), strips[v]);
      }
      tap += 2;
      strips += 2;
    } while (tap != end);
    finish_tile(sums, to, channel);
  }
}

/// Four windows less the zero point, interleaved step by step. A run of adjacent levels takes whole
/// steps. It writes up to three steps too many.
[[gnu::noinline]] void pack_band(const IndexedMatrix& windows, size_t first, int16_t zero,
                                 Words* band) {
  const BandRows rows(windows, first);
  const auto [offsets, depth, run] = windows.columns;
  const Shorts zeros = Shorts{} + zero;
  for (size_t k = 0; k < depth; k += run, band += (run + 1) / 2) {
    Words* out = band;
#pragma clang loop unroll(disable)
    for (size_t p = offsets[k], end = p + run; p < end; p += 8, out += 4) {
      Words x[kBandRows];
      for (size_t i = 0; i < kBandRows; ++i) {
        const auto levels = load_as<Vector<uint8_t, 8>>(rows.at[i] + p);
        x[i] = bits_as<Words>(__builtin_convertvector(levels, Shorts) - zeros);
      }
      const auto low = [](Words a, Words b) { return __builtin_shufflevector(a, b, 0, 4, 1, 5); };
      const auto high = [](Words a, Words b) { return __builtin_shufflevector(a, b, 2, 6, 3, 7); };
      const Words y[] = {low(x[0], x[2]), low(x[1], x[3]), high(x[0], x[2]), high(x[1], x[3])};
      out[0] = low(y[0], y[1]);
      out[1] = high(y[0], y[1]);
      out[2] = low(y[2], y[3]);
      out[3] = high(y[2], y[3]);
    }
  }
}

size_t strip_count(size_t channels) { return (channels + kStripColumns - 1) / kStripColumns; }

/// Decodes the weights of the target's channels, less their zero points. A run of odd length ends
/// with a weight of zero.
[[gnu::noinline]] void decode(const LevelWeights& weights, size_t inputs, size_t depth, size_t run,
                              const Target& to, Words* strips) {
  const size_t first = to.first_channel;
  const size_t width = to.end_channel - first;
  const size_t strip = 2 * (depth / run * ((run + 1) / 2) + 1);
  const Levels flip = Levels{} + weights.flip;
  const auto zeros = opaque<Levels>(0);
  const Workspace space(strip_count(width) * sizeof(Words[2]));
  auto* const centres = space.as<Words>();
#pragma clang loop unroll(disable)
  for (size_t v = 0; v < 2 * strip_count(width); ++v) {
    strips[v / 2 * strip + v % 2] = load_as<Words>(to.rule.bias + first + 4 * v);
    centres[v] = (load_as<Words>(weights.zeros + first + 4 * v) + weights.flip) * 0x10001;
  }
  const bool transposes = weights.has_outputs_first;
  const Workspace transposed(transposes ? uint64_t{depth} * width : 0);
  if (transposes) {
    transpose(reinterpret_cast<const std::byte*>(weights.levels + first * depth), depth,
              transposed.as<std::byte>(), width, 1, width, depth);
  }
  const uint8_t* tap = transposes ? transposed.as<uint8_t>() : weights.levels + first;
  const size_t input_stride = transposes ? depth / inputs * width : to.stride / to.element_bytes;
  const size_t tap_stride = transposes ? width : inputs * input_stride;
  size_t input = 0;
  const auto next_row = [&] {
    const uint8_t* const row = tap + input * input_stride;
    if (++input == inputs) input = 0, tap += tap_stride;
    return row;
  };
  for (size_t k = 0, left = run; k < depth;) {
    const bool is_pair = left > 1;
    const uint8_t* const upper = next_row();
    const uint8_t* const lower = is_pair ? next_row() : upper;
    const Words mask = Words{} + (is_pair ? 0xFFFFFFFF : 0xFFFF);
    k += 1 + is_pair;
    left = left > 2 ? left - 2 : run;
    Words* out = strips += 2;
    const Words* centre = centres;
    const auto put = [&](const uint8_t* a, const uint8_t* b) {
      const Levels pairs = zip_low(load_half(a), load_half(b)) ^ flip;
      const Levels wide[] = {zip_low(pairs, zeros), zip_high(pairs, zeros)};
      for (size_t v = 0; v < 2; ++v)
        out[v] = bits_as<Words>(bits_as<Shorts>(wide[v]) - bits_as<Shorts>(centre[v])) & mask;
    };
    size_t j = 0;
#pragma clang loop unroll(disable)
    for (; j + kStripColumns <= width; j += kStripColumns, out += strip, centre += 2)
      put(upper + j, lower + j);
    if (j == width) continue;
    uint8_t rest[2][kStripColumns] = {};
    std::memcpy(rest[0], upper + j, width - j);
    std::memcpy(rest[1], lower + j, width - j);
    put(rest[0], rest[1]);
  }
}

template <class Band>
void for_each_band(size_t pixels, Target to, Band band) {
  for (size_t first = 0; first < pixels; first += kBandRows, to.row += kBandRows * to.stride) {
    to.rows = std::min(kBandRows, pixels - first);
    band(first, to);
  }
}

void multiply_dense(const IndexedMatrix& windows, uint8_t x_zero, const LevelWeights& weights,
                    size_t inputs, Target to) {
  const auto [_, depth, run] = windows.columns;
  const size_t steps = depth / run * ((run + 1) / 2);
  const size_t strip_bytes = (steps + 1) * sizeof(Words[2]);
  const size_t end = to.end_channel;
  const size_t strips = std::min(strip_count(end - to.first_channel),
                                 std::clamp<size_t>(kPanelBytes / strip_bytes / 2 * 2, 1, 32));
  const Workspace panel(uint64_t{strips} * strip_bytes);
  const Workspace band((uint64_t{steps} + 3) * sizeof(Words));
  for (; to.first_channel < end; to.first_channel = to.end_channel) {
    to.end_channel = std::min(end, to.first_channel + strips * kStripColumns);
    decode(weights, inputs, depth, run, to, panel.as<Words>());
    for_each_band(windows.rows.count, to, [&](size_t first, const Target& here) {
      pack_band(windows, first, x_zero, band.as<Words>());
      multiply_band(band.as<Words>(), steps, panel.as<Words>(), here);
    });
  }
}

void multiply_depthwise(const IndexedMatrix& windows, const Words* strips, const Target& to) {
  const size_t count = windows.columns.count;
  const Workspace taps((uint64_t{count} + 1) * sizeof(uint32_t));
  std::memcpy(taps.as<uint32_t>(), windows.columns.bytes, count * sizeof(uint32_t));
  taps.as<uint32_t>()[count] = 0;
  for_each_band(windows.rows.count, to, [&](size_t first, const Target& here) {
    multiply_channels(windows, first, taps.as<uint32_t>(), (count + 1) / 2, strips, here);
  });
}

/// Takes x's zero point off through the biases, since no level of x is used twice once widened.
void centre_strips(Words* strips, size_t count, size_t steps, uint8_t x_zero) {
  const auto minus_zero = bits_as<Words>(Shorts{} - static_cast<int16_t>(x_zero));
  for (; count > 0; --count, strips += 2 * (steps + 1)) {
#pragma clang loop unroll(disable)
    for (size_t v = 0; v < 2 * steps; ++v)
      strips[v % 2] = PairRule::add_product(strips[v % 2], minus_zero, strips[2 + v]);
  }
}

}  // namespace

void flip_signs(uint8_t* levels, size_t count) {
#pragma clang loop interleave(disable)
  for (size_t i = 0; i < count; ++i) levels[i] ^= 0x80;
}

[[clang::minsize]] void convolve_levels(const Convolution& convolution, const uint8_t* x,
                                        uint8_t x_zero, const LevelWeights& weights,
                                        const Requantization& finish, void* y) {
  const auto& [window, groups, inputs, outputs] = convolution;
  const size_t width = groups * outputs;
  const size_t channels = groups * inputs;
  const size_t depth = window.product(&WindowAxis::size) * inputs;
  const size_t element_bytes = finish.result == Result::kLevels ? 1 : 4;
  const Target whole{Rounder(finish.format),
                     finish,
                     element_bytes,
                     width * element_bytes,
                     static_cast<std::byte*>(y),
                     0,
                     0,
                     width};
  const bool is_depthwise = inputs == 1 && outputs == 1;
  const size_t steps = (depth + 1) / 2;
  const Scratch<Words> strips(is_depthwise ? uint64_t{2} * (steps + 1) * strip_count(width) : 0);
  if (is_depthwise) {
    decode(weights, 1, depth, depth, whole, strips.data());
    centre_strips(strips.data(), strip_count(width), steps, x_zero);
  }
  const size_t slice_channels = is_depthwise ? channels : inputs;
  const bool suits_tasks =
      static_cast<double>(depth) * (is_depthwise ? width / 8 + 1 : 1) <= kMaxTaskDepth;
  const double cycles = static_cast<double>(depth + 8) * width / (is_depthwise ? 3 : 10);
  split_window(window, suits_tasks ? cycles : 0, [&](const Window& part, size_t from, size_t to) {
    for (size_t group = 0; group * slice_channels < channels; ++group) {
      const ChannelSlice slice{
          .data = reinterpret_cast<const std::byte*>(x + from * channels + group * inputs),
          .element_bytes = 1,
          .channels = slice_channels,
          .all_channels = channels,
          .padding = x_zero,
          .is_read_past_end = slice_channels % 8 != 0};
      for_each_patch(part, slice, is_depthwise ? PatchColumns::kTap : PatchColumns::kTapAndChannel,
                     [&](const IndexedMatrix& windows, size_t pixel) {
                       Target target = whole;
                       target.row += (to + pixel) * whole.stride;
                       if (is_depthwise) return multiply_depthwise(windows, strips.data(), target);
                       target.first_channel = group * outputs;
                       target.end_channel = target.first_channel + outputs;
                       multiply_dense(windows, x_zero, weights, inputs, target);
                     });
    }
  });
}

}  // namespace nd::kernels
