#include "kernels/index/positions.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/buffer.h"
#include "kernels/reader.h"
#include "kernels/simd.h"

namespace nd::kernels {
namespace {

/// The usual case, which vectorises: whether all indices lie in [lowest, size). `lowest` is 0 or
/// -size.
template <class T>
[[gnu::noinline]] bool locate_in_range(const T* __restrict indices, size_t count, T lowest, T size,
                                       uint32_t* __restrict positions) {
  using Unsigned = std::make_unsigned_t<T>;
  // A position is in range if it is not negative, and is after `size` is taken from it.
  Unsigned signs = ~Unsigned{0};
#pragma clang loop unroll(disable) interleave_count(2)
  for (size_t i = 0; i < count; ++i) {
    const T index = indices[i];
    const Unsigned position =
        static_cast<Unsigned>(index) - ((index >> (8 * sizeof(T) - 1)) & lowest);
    signs &= ~position & (position - size);
    positions[i] = static_cast<uint32_t>(position);
  }
  return static_cast<T>(signs) < 0;
}

/// The position of any index, or -1.
int64_t position_of(int64_t index, bool is_unsigned, int64_t size, IndexMode mode) {
  const bool negative = index < 0 && !is_unsigned;
  if (static_cast<uint64_t>(index) < static_cast<uint64_t>(size)) return index;
  if (mode == IndexMode::kSpare) return negative ? size : -1;
  if (size == 0) return -1;
  if (mode == IndexMode::kClip) return negative ? 0 : size - 1;
  if (mode == IndexMode::kRaise) return negative && index >= -size ? index + size : -1;
  if (negative) return size - 1 - ~index % size;
  return static_cast<int64_t>(static_cast<uint64_t>(index) % size);
}

[[gnu::noinline]] void add_multiples(const uint32_t* __restrict values, size_t count,
                                     uint32_t factor, uint32_t* __restrict sums) {
#pragma clang loop unroll(disable) interleave(disable)
  for (size_t i = 0; i < count; ++i) sums[i] += values[i] * factor;
}

/// One bit for each of 16 flags that is not 0.
uint32_t nonzero_bits(const uint8_t* flags) {
  return static_cast<uint32_t>((load(flags) != Batch<uint8_t>(0)).mask());
}

}  // namespace

std::optional<int64_t> locate(const StridedView& indices, size_t count, int64_t size,
                              IndexMode mode, uint32_t* positions) {
  const bool narrow = promote(indices.dtype, DType::kInt32) == DType::kInt32 && size <= INT32_MAX;
  const bool is_unsigned = indices.dtype == DType::kUInt64;
  const int64_t lowest = is_unsigned || mode > IndexMode::kWrap ? 0 : -size;
  Reader reader(indices, narrow ? DType::kInt32 : DType::kInt64);
  for (size_t chunk = 0; count > 0; count -= chunk, positions += chunk) {
    chunk = std::min(Reader::kChunk, count);
    const void* values = reader.next(chunk);
    const auto* shorts = static_cast<const int32_t*>(values);
    const auto* longs = static_cast<const int64_t*>(values);
    if (narrow ? locate_in_range(shorts, chunk, static_cast<int32_t>(lowest),
                                 static_cast<int32_t>(size), positions)
               : locate_in_range(longs, chunk, lowest, size, positions)) {
      continue;
    }
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < chunk; ++i) {
      const int64_t index = narrow ? shorts[i] : longs[i];
      const int64_t position = position_of(index, is_unsigned, size, mode);
      if (position < 0) return index;
      positions[i] = static_cast<uint32_t>(position);
    }
  }
  return std::nullopt;
}

void add_coordinates(const StridedView& coordinates, uint32_t stride, const Shape& shape,
                     size_t count, uint32_t* positions) {
  Reader reader(coordinates, shape, DType::kUInt32);
  for (size_t chunk = 0; count > 0; count -= chunk, positions += chunk) {
    chunk = reader.preferred_count(std::min(Reader::kChunk, count));
    add_multiples(static_cast<const uint32_t*>(reader.next(chunk)), chunk, stride, positions);
  }
}

void unravel(const uint32_t* positions, size_t count, const Shape& shape, uint32_t* coordinates) {
  const size_t last = shape.size() - 1;
  const auto row_length = static_cast<uint32_t>(shape[last]);
  uint32_t row[kMaxAxes] = {};
  uint32_t row_start = 0;
  for (size_t i = 0; i < count; ++i) {
    // Neighbours mostly share a row, which spares the divisions.
    if (positions[i] - row_start >= row_length) {
      uint32_t rest = positions[i] / row_length;
      row_start = rest * row_length;
#pragma clang loop unroll(disable)
      for (size_t axis = last; axis-- > 0; rest /= static_cast<uint32_t>(shape[axis])) {
        row[axis] = rest % static_cast<uint32_t>(shape[axis]);
      }
    }
#pragma clang loop unroll(disable) vectorize(disable)
    for (size_t axis = 0; axis < last; ++axis) coordinates[axis * count + i] = row[axis];
    coordinates[last * count + i] = positions[i] - row_start;
  }
}

// Unsigned arithmetic wraps, so negative strides need no case of their own.
void map_positions(const uint32_t* positions, size_t count, const PositionMap& map,
                   uint32_t* mapped) {
  const bool by_rows = !positions && !map.shape.empty();
  const auto length = static_cast<uint32_t>(by_rows ? map.shape[map.shape.size() - 1] : 1);
  const auto step = static_cast<uint32_t>(by_rows ? map.strides[map.shape.size() - 1] : 0);
  for (size_t i = 0; i < count; i += length) {
    auto rest = static_cast<uint32_t>(positions ? positions[i] : i);
    auto start = static_cast<uint32_t>(map.offset);
    for (size_t axis = map.shape.size(); axis-- > 0;) {
      const auto size = static_cast<uint32_t>(map.shape[axis]);
      const uint32_t index = rest % size;
      rest /= size;
      start += (axis == 1 && map.table ? map.table[index] : index) *
               static_cast<uint32_t>(map.strides[axis]);
    }
#pragma clang loop unroll(disable) interleave(disable)
    for (size_t j = 0; j < length; ++j) mapped[i + j] = start + static_cast<uint32_t>(j) * step;
  }
}

size_t count_nonzero_bytes(const uint8_t* flags, size_t count) {
  size_t total = 0;
  size_t i = 0;
#pragma clang loop unroll(disable)
  for (; count - i >= 16; i += 16) total += std::popcount(nonzero_bits(flags + i));
#pragma clang loop vectorize(disable) unroll(disable)
  for (; i < count; ++i) total += flags[i] != 0;
  return total;
}

void find_nonzero_bytes(const uint8_t* flags, size_t count, uint32_t* positions) {
  size_t i = 0;
  // 64 flags at a time, since the inner loop's exit is mispredicted.
  for (; count - i >= 64; i += 64) {
    uint64_t bits = 0;
    for (size_t part = 0; part < 64; part += 16) {
      bits |= uint64_t{nonzero_bits(flags + i + part)} << part;
    }
    for (; bits != 0; bits &= bits - 1) *positions++ = i + std::countr_zero(bits);
  }
#pragma clang loop unroll(disable)
  for (; i < count; ++i) {
    if (flags[i] != 0) *positions++ = i;
  }
}

void repeat_positions(const int64_t* repeats, size_t count, uint32_t* positions) {
  for (size_t i = 0; i < count; ++i) {
    positions = std::fill_n(positions, static_cast<size_t>(repeats[i]), static_cast<uint32_t>(i));
  }
}

// Positions share a counter if there are many more places than positions.
bool may_repeat_often(const uint32_t* positions, size_t count, size_t size) {
  constexpr uint8_t kMaxRepeats = 64;
  if (count <= kMaxRepeats) return false;
  if (count / kMaxRepeats > size) return true;
  const size_t counters = std::bit_floor(std::min(size, count)) * 2;
  const Scratch<uint8_t> repeats(counters);
  std::fill_n(repeats.data(), counters, 0);
  uint8_t* seen = repeats.data();
  for (size_t i = 0; i < count; ++i) {
    if (++seen[positions[i] & (counters - 1)] > kMaxRepeats) return true;
  }
  return false;
}

size_t number_distinct(const uint32_t* positions, size_t count, uint32_t* numbers,
                       uint32_t* distinct) {
  constexpr uint32_t kFree = UINT32_MAX;
  constexpr uint32_t kGoldenRatio = 0x9E3779B9;
  const int bits = std::bit_width(count) + 1;
  const Scratch<uint32_t> scratch(uint64_t{1} << bits);
  uint32_t* table = scratch.data();
  const size_t mask = (size_t{1} << bits) - 1;
  std::fill_n(table, mask + 1, kFree);
  uint32_t found = 0;
  for (size_t i = 0; i < count; ++i) {
    size_t slot = (positions[i] * kGoldenRatio) >> (32 - bits);
    while (table[slot] != kFree && distinct[table[slot]] != positions[i]) slot = (slot + 1) & mask;
    if (table[slot] == kFree) {
      distinct[found] = positions[i];
      table[slot] = found++;
    }
    numbers[i] = table[slot];
  }
  return found;
}

void flag_superseded(const uint32_t* positions, size_t count, uint8_t* seen, uint8_t* flags) {
#pragma clang loop unroll(disable)
  for (size_t i = count; i-- > 0;) flags[i] = std::exchange(seen[positions[i]], 1);
}

}  // namespace nd::kernels
