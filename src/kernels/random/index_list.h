#pragma once

#include <array>
#include <bit>

#include "kernels/random/lanes.h"

namespace nd::kernels {

/// For each pattern of four bits, the positions of those set.
inline constexpr auto kSetLanes = [] {
  std::array<std::array<uint32_t, 4>, 16> lists{};
  for (uint32_t bits = 0; bits < 16; ++bits) {
    for (uint32_t lane = 0, size = 0; lane < 4; ++lane) {
      if ((bits >> lane & 1) != 0) lists[bits][size++] = lane;
    }
  }
  return lists;
}();

/// Lists, in order, the indices below `count` whose lane is negative in lanes_at(index of the first
/// of four), and returns their number. No branch depends on the lanes, as it could not be
/// predicted. `indices` needs room for `count` rounded up to a multiple of four.
template <class LanesAt>
size_t list_indices(size_t count, LanesAt lanes_at, uint32_t* indices) {
  size_t size = 0;
  for (uint32_t i = 0; i < count; i += 4) {
    const uint32_t bits = sign_bits(lanes_at(i));
    store_lanes(indices + size, load_lanes(kSetLanes[bits].data()) + i);
    size += std::popcount(bits);
  }
  while (size > 0 && indices[size - 1] >= count) --size;
  return size;
}

inline size_t list_negatives(const int32_t* values, size_t count, uint32_t* indices) {
  return list_indices(count, [values](size_t i) { return load_lanes(values + i); }, indices);
}

}  // namespace nd::kernels
