#include "kernels/image/color_map.h"

#include <algorithm>

#include "kernels/simd.h"

namespace nd::kernels {
namespace {

using Floats = Vector<float>;
using Words = Vector<uint32_t>;

/// Whole numbers from 0 to 2^23, once this is added, are the low bits of a float.
constexpr float kWholeShift = 0x1p23F;

template <class T>
[[gnu::noinline]] void map_fours(const T* values, size_t count, T low, T scale, float last,
                                 const uint32_t* colors, uint32_t* pixels) {
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < count; i += 4) {
    Vector<T, 4> four;
    __builtin_memcpy(&four, values + i, sizeof four);
    Floats place = __builtin_convertvector((four - low) * scale, Floats);
    const auto is_number = __builtin_bit_cast(Words, place == place);
    place = place > 0 ? place : 0;
    place = place < last ? place : last;
    const Words index =
        __builtin_bit_cast(Words, __builtin_elementwise_floor(place) + kWholeShift) & 0xFFFFU;
    const Words picked =
        Words{colors[index[0]], colors[index[1]], colors[index[2]], colors[index[3]]} & is_number;
    __builtin_memcpy(pixels + i, &picked, sizeof picked);
  }
}

}  // namespace

template <class T>
void map_colors(std::span<const T> values, double low, double high,
                std::span<const uint32_t> colors, uint32_t* pixels) {
  const auto count = static_cast<double>(colors.size());
  const auto map = [&](const T* from, size_t length, uint32_t* to) {
    map_fours(from, length, static_cast<T>(low), static_cast<T>(count / (high - low)),
              static_cast<float>(count - 1), colors.data(), to);
  };
  const size_t whole = values.size() / 4 * 4;
  map(values.data(), whole, pixels);
  T rest[4] = {};
  uint32_t mapped[4];
  std::ranges::copy(values.subspan(whole), rest);
  map(rest, 4, mapped);
  std::copy_n(mapped, values.size() - whole, pixels + whole);
}

template void map_colors(std::span<const float>, double, double, std::span<const uint32_t>,
                         uint32_t*);
template void map_colors(std::span<const double>, double, double, std::span<const uint32_t>,
                         uint32_t*);

}  // namespace nd::kernels
