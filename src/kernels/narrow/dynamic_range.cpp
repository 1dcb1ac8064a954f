#include "kernels/narrow/dynamic_range.h"

#include <algorithm>
#include <cmath>

#include "kernels/narrow/panels.h"

namespace nd::kernels {
namespace {

using namespace narrow;

/// Rounded to even and held between the bounds, in the low bits of each lane. NaN gives the lower.
[[gnu::always_inline]] inline Shorts rounded(Floats x, Floats low, Floats high) {
  x = low < x ? x : low;
  return bits_as<Shorts>((high < x ? high : x) + 0x1.8p23F);
}

}  // namespace

DynamicRange dynamic_range(const float* x, size_t count) {
  // The bits of positive floats are in order as signed integers, and those of negative ones as
  // unsigned integers, with NaN last in both.
  int32_t highest = 0;
  uint32_t lowest = 0x80000000;
#pragma clang loop interleave_count(2)
  for (size_t i = 0; i < count; ++i) {
    highest = std::max(highest, load_as<int32_t>(x + i));
    lowest = std::max(lowest, load_as<uint32_t>(x + i));
  }
  const auto low = bits_as<float>(lowest);
  const auto high = bits_as<float>(highest);
  const float scale = low == high ? 1 : (high - low) / 255;
  return {scale,
          static_cast<uint8_t>(rounded(Floats{} - low / scale, Floats{}, Floats{} + 255)[0])};
}

template <class T>
void write_levels(const float* x, size_t count, DynamicRange range, T* out) {
  const int16_t zero = sizeof(T) == 1 ? range.zero : 0;
  const Floats low = Floats{} - static_cast<float>(range.zero);
  const Floats high = low + 255;
  size_t i = 0;
#pragma clang loop unroll(disable)
  for (; i + 8 <= count; i += 8) {
    const Shorts first = rounded(load_as<Floats>(x + i) / range.scale, low, high);
    const Shorts second = rounded(load_as<Floats>(x + i + 4) / range.scale, low, high);
    const Shorts centred = __builtin_shufflevector(first, second, 0, 2, 4, 6, 8, 10, 12, 14);
    store_as(out + i, __builtin_convertvector(centred + zero, Vector<T, 8>));
  }
#pragma clang loop unroll(disable) vectorize(disable)
  for (; i < count; ++i) out[i] = rounded(Floats{} + x[i] / range.scale, low, high)[0] + zero;
}

template void write_levels(const float*, size_t, DynamicRange, uint8_t*);
template void write_levels(const float*, size_t, DynamicRange, int16_t*);

void scale_sums(size_t m, size_t n, float scale, const float* column_scales, void* sums) {
  auto* row = static_cast<int32_t*>(sums);
  for (size_t i = 0; i < m; ++i, row += n) {
#pragma clang loop interleave(disable)
    for (size_t j = 0; j < n; ++j) {
      row[j] = bits_as<int32_t>(static_cast<float>(row[j]) * (scale * column_scales[j]));
    }
  }
}

}  // namespace nd::kernels
