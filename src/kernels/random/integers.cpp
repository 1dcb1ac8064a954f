#include "kernels/random/integers.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "kernels/cast.h"
#include "kernels/random/stream_chunk.h"

namespace nd::kernels {
namespace {

constexpr uint64_t kWordSpan = 0xFFFFFFFF;

/// Lemire's method (2019) scales random bits by the size of the range. It is unbiased because it
/// draws again if the product's low half is among the first 2^bits mod size values.
template <class Bits, class Product>
[[gnu::noinline]] Bits scale_or_redraw(Bits bits, Bits span, ElementWords words) {
  const Bits size = span + 1;
  if (size == 0) return bits;
  for (;;) {
    const Product product = Product{bits} * size;
    const auto low = static_cast<Bits>(product);
    if (low >= size || low >= -size % size) return product >> 8 * sizeof(Bits);
    bits = words.next();
    if constexpr (sizeof(Bits) == 8) bits = bits << 32 | words.next();
  }
}

/// Replaces each span with a number from 0 to that span. `wide` says whether any of the call's
/// spans exceeds a word.
void fast_offsets(FastChunk& chunk, bool wide, uint64_t* spans) {
  const size_t count = chunk.count;
  uint32_t words[kDrawChunk];
  uint32_t low_words[kDrawChunk];
  chunk.fill(0, words, count);
  if (wide) chunk.fill(1, low_words, count);
  for (size_t i = 0; i < count; ++i) {
    const uint64_t span = spans[i];
    const uint64_t product = words[i] * (span + 1);
    if ((product & kWordSpan) > span) {
      spans[i] = product >> 32;
    } else if (span <= kWordSpan) {
      spans[i] = scale_or_redraw<uint32_t, uint64_t>(words[i], span, chunk.own_words(i, 0));
    } else {
      const uint64_t bits = uint64_t{words[i]} << 32 | low_words[i];
      spans[i] = scale_or_redraw<uint64_t, unsigned __int128>(bits, span, chunk.own_words(i, 0));
    }
  }
}

/// Likewise, by TensorFlow's remainder of one word or two, which is biased.
void tensorflow_offsets(const StreamChunk& chunk, bool two_words, uint64_t* spans) {
  const size_t per_block = two_words ? 2 : 4;
  uint32_t words[2 * kDrawChunk];
  philox_words(*chunk.tensorflow, chunk.first / per_block, padded(chunk.count) / per_block, words);
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < chunk.count; ++i) {
    const uint64_t bits = two_words ? uint64_t{words[2 * i + 1]} << 32 | words[2 * i] : words[i];
    if (bits <= spans[i]) {
      spans[i] = bits;
    } else {
      spans[i] = two_words ? bits % (spans[i] + 1) : words[i] % static_cast<uint32_t>(spans[i] + 1);
    }
  }
}

void draw_offsets(const StreamChunk& chunk, bool wide, uint64_t* spans) {
  chunk.fast ? fast_offsets(*chunk.fast, wide, spans) : tensorflow_offsets(chunk, wide, spans);
}

/// Fisher and Yates's shuffle, which calls swap(i, j) for each i below `steps`.
template <class Swap>
void shuffle(const StreamState& state, uint32_t size, uint32_t steps, Swap swap) {
  for_each_chunk(state, {0, steps}, [&](const StreamChunk& chunk) {
    uint64_t offsets[kDrawChunk];
    for (size_t i = 0; i < chunk.count; ++i) offsets[i] = size - 1 - (chunk.first + i);
    draw_offsets(chunk, false, offsets);
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < chunk.count; ++i) swap(chunk.first + i, chunk.first + i + offsets[i]);
  });
}

}  // namespace

void integers(const StreamState& state, std::span<const IntegerRange> ranges, const Draws& out) {
  const bool wide = std::holds_alternative<FastState>(state)
                        ? std::ranges::any_of(ranges, [](auto& r) { return r.span > kWordSpan; })
                        : size_of(out.dtype) == 8;
  split_draws(out, [&](DrawRange range) {
    for_each_chunk(state, range, [&](const StreamChunk& chunk) {
      const size_t count = chunk.count;
      uint64_t lows[kDrawChunk];
      uint64_t values[kDrawChunk];
      if (ranges.size() == 1) {
        std::fill_n(lows, count, ranges[0].low);
        std::fill_n(values, count, ranges[0].span);
      } else {
        for (size_t i = 0, next = chunk.first % ranges.size(); i < count; ++i) {
          lows[i] = ranges[next].low;
          values[i] = ranges[next].span;
          if (++next == ranges.size()) next = 0;
        }
      }
      draw_offsets(chunk, wide, values);
      for (size_t i = 0; i < count; ++i) values[i] += lows[i];
      cast(DType::kUInt64, values, out.dtype, element_address(out, chunk.first), count);
    });
  });
}

void permutation(const StreamState& state, uint32_t size, uint32_t count, uint32_t* order) {
  std::iota(order, order + count, 0);
  if (count == size) {
    return shuffle(state, size, count,
                   [order](uint32_t i, uint32_t j) { std::swap(order[i], order[j]); });
  }
  // Of the places beyond the result, only those that a swap reaches take memory.
  std::unordered_map<uint32_t, uint32_t> beyond(count);
  shuffle(state, size, count, [&](uint32_t i, uint32_t j) {
    std::swap(order[i], j < count ? order[j] : beyond.try_emplace(j, j).first->second);
  });
}

}  // namespace nd::kernels
