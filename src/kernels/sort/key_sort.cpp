#include "kernels/sort/key_sort.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <type_traits>
#include <utility>

#include "kernels/reduce/fold_loops.h"
#include "kernels/simd.h"

namespace nd::kernels {
namespace {

// Up to this many keys, comparing all pairs in vectors is quicker than a radix sort.
template <class Key>
constexpr size_t kFewKeys = sizeof(Key) == 4 ? 160 : 128;

// One round of radix passes covers this many of the highest bits in which keys differ.
constexpr int kRoundBits = 32;
constexpr int kWideDigit = 11;
constexpr int kNarrowDigit = 8;
constexpr size_t kWideDigitFrom = 2048;

template <class Key>
Key fold_keys(Fold fold, const Key* keys, size_t count) {
  Key result;
  fold_loops(fold, sizeof(Key) == 4 ? DType::kInt32 : DType::kInt64).runs(keys, count, 1, &result);
  return result;
}

template <class Key>
void copy_items(Items<Key> from, Items<Key> to, size_t count) {
  std::memcpy(to.keys, from.keys, count * sizeof(Key));
  if (from.indices) std::memcpy(to.indices, from.indices, count * sizeof(int32_t));
}

/// Places each key after all lower ones. No branch depends on the data.
template <class Key>
[[gnu::noinline]] void sort_by_rank(Items<Key> items, size_t count) {
  constexpr size_t kStep = 2 * kLanes<Key>;
  Key keys[kFewKeys<Key>];
  Key ranks[kFewKeys<Key>];
  int32_t indices[kFewKeys<Key>];
  uint8_t ties[kFewKeys<Key>] = {};
  store(keys + (count - 1) / kStep * kStep, Batch<Key>(0));
  store(keys + (count - 1) / kStep * kStep + kLanes<Key>, Batch<Key>(0));
#pragma clang loop vectorize(disable) unroll(disable)
  for (size_t i = 0; i < count; ++i) {
    keys[i] = items.keys[i];
    if (items.indices) indices[i] = items.indices[i];
  }
  for (size_t i = 0; i < count; i += kStep) {
    const Vector<Key> first = as_vector(load(keys + i));
    const Vector<Key> second = as_vector(load(keys + i + kLanes<Key>));
    Vector<Key> below_first{};
    Vector<Key> below_second{};
#pragma clang loop unroll_count(2)
    for (size_t j = 0; j < count; ++j) {
      below_first -= first > keys[j];
      below_second -= second > keys[j];
    }
    store(ranks + i, as_batch<Key>(below_first));
    store(ranks + i + kLanes<Key>, as_batch<Key>(below_second));
  }
#pragma clang loop vectorize(disable) unroll(disable)
  for (size_t i = 0; i < count; ++i) {
    const size_t place = ranks[i] + ties[ranks[i]]++;
    items.keys[place] = keys[i];
    if (items.indices) items.indices[place] = indices[i];
  }
}

/// Some bits of a key's distance from the lowest key.
template <class Key>
struct Digit {
  using Bits = std::make_unsigned_t<Key>;

  uint32_t operator()(Key key) const {
    return static_cast<uint32_t>((static_cast<Bits>(key) - lowest) >> shift) & mask;
  }

  Bits lowest;
  int shift;
  uint32_t mask;
};

/// One stable counting pass. Returns false, having moved nothing, if all keys share the digit.
template <class Key>
[[gnu::noinline]] bool distribute(Items<Key> from, Items<Key> to, size_t count, Digit<Key> digit) {
  uint32_t places[1 << kWideDigit];
  std::fill_n(places, digit.mask + 1, 0);
#pragma clang loop unroll_count(4)
  for (size_t i = 0; i < count; ++i) ++places[digit(from.keys[i])];
  if (places[digit(from.keys[0])] == count) return false;

  uint32_t total = 0;
#pragma clang loop unroll(disable)
  for (uint32_t d = 0; d <= digit.mask; ++d) total += std::exchange(places[d], total);

  if (from.indices) {
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < count; ++i) {
      const Key key = from.keys[i];
      const uint32_t place = places[digit(key)]++;
      to.keys[place] = key;
      to.indices[place] = from.indices[i];
    }
  } else {
#pragma clang loop unroll_count(4)
    for (size_t i = 0; i < count; ++i) {
      const Key key = from.keys[i];
      to.keys[places[digit(key)]++] = key;
    }
  }
  return true;
}

}  // namespace

template <class Key>
Key lowest_key(const Key* keys, size_t count) {
  return fold_keys(Fold::kMin, keys, count);
}

template <class Key>
void sort_keys(Items<Key> items, Items<Key> spare, size_t count) {
  if (count <= 1) return;
  if (count <= kFewKeys<Key>) return sort_by_rank(items, count);
  if (std::is_sorted(items.keys, items.keys + count)) return;

  using Bits = Digit<Key>::Bits;
  const auto lowest = static_cast<Bits>(lowest_key(items.keys, count));
  const auto highest = static_cast<Bits>(fold_keys(Fold::kMax, items.keys, count));
  const int top = std::bit_width(static_cast<Bits>(highest - lowest));
  const int bottom = std::max(top - kRoundBits, 0);
  const int widest = count >= kWideDigitFrom ? kWideDigit : kNarrowDigit;
  const int passes = (top - bottom + widest - 1) / widest;
  const int bits = (top - bottom + passes - 1) / passes;

  Items<Key> from = items;
  Items<Key> to = spare;
  for (int shift = bottom; shift < top; shift += bits) {
    if (distribute(from, to, count, {lowest, shift, (1u << bits) - 1})) std::swap(from, to);
  }
  if (from.keys != items.keys) copy_items(from, items, count);
  if (sizeof(Key) == 4 || bottom == 0) return;

  // Keys that tie in those bits are mostly few, and one more round settles any number of them.
  const Digit<Key> sorted_bits{lowest, bottom, ~0u};
  for (size_t start = 0, end = 1; start < count; start = end++) {
    while (end < count && sorted_bits(items.keys[end]) == sorted_bits(items.keys[start])) ++end;
    if (end - start > 1) sort_keys(items + start, spare, end - start);
  }
}

template int32_t lowest_key(const int32_t*, size_t);
template int64_t lowest_key(const int64_t*, size_t);
template void sort_keys(Items<int32_t>, Items<int32_t>, size_t);
template void sort_keys(Items<int64_t>, Items<int64_t>, size_t);

}  // namespace nd::kernels
