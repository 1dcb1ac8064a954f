#include "kernels/sort/sort.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "core/buffer.h"
#include "kernels/sort/key_sort.h"

namespace nd::kernels {
namespace {

/// Keys do not tell -0 from 0, so the sorted row's zeros are taken from the source again, in order.
template <class Key>
void restore_zeros(const Key* source, Key* zeros, size_t count) {
  for (size_t done = 0; done < count; ++source) {
    zeros[done] = *source;
    done += (*source & std::numeric_limits<Key>::max()) == 0;
  }
}

template <class Key>
void sort_rows_as(SortedRows rows, Order order, Key* keys) {
  const Scratch<Key> spare(rows.length);
  Key zero_key = 0;
  encode_keys(rows.dtype, order, &zero_key, 1, &zero_key);
  for (size_t i = 0; i < rows.count; ++i, keys += rows.length) {
    encode_keys(rows.dtype, order, rows.row(i), rows.length, keys);
    sort_keys<Key>({keys, nullptr}, {spare.data(), nullptr}, rows.length);
    const auto [first, last] = is_float(rows.dtype)
                                   ? std::equal_range(keys, keys + rows.length, zero_key)
                                   : std::pair(keys, keys);
    decode_keys(rows.dtype, order, keys, rows.length);
    restore_zeros(reinterpret_cast<const Key*>(rows.row(i)), first, last - first);
  }
}

/// Finds the first k of a row. Candidates gather until there is no more room; then they are sorted
/// and cut to k, and only keys below the last of those can still be candidates.
template <class Key>
class Selector {
 public:
  Selector(SortedRows rows, Order order, size_t k)
      : rows_(rows),
        order_(order),
        k_(k),
        room_(std::min<uint64_t>(rows.length, std::max<uint64_t>(uint64_t{k} * 2, kMinRoom))),
        keys_(uint64_t{room_} * 2),
        indices_(uint64_t{room_} * 2) {}

  void select(size_t row, int32_t* out) {
    const Key* values = reinterpret_cast<const Key*>(rows_.row(row));
    encode_keys(rows_.dtype, order_, values, room_, keys_.data());
#pragma clang loop unroll(disable) interleave(disable)
    for (size_t i = 0; i < room_; ++i) indices_[i] = static_cast<int32_t>(i);
    held_ = room_;
    cut();
    for (size_t start = room_; start < rows_.length; start += kBlock) {
      offer(values, start, std::min(kBlock, rows_.length - start));
    }
    if (held_ > k_) cut();
    std::memcpy(out, indices_.data(), k_ * sizeof(int32_t));
  }

 private:
  static constexpr size_t kMinRoom = 24;
  static constexpr size_t kBlock = 128;

  [[gnu::noinline]] void offer(const Key* values, size_t start, size_t count) {
    Key block[kBlock];
    encode_keys(rows_.dtype, order_, values + start, count, block);
    Key bar = keys_[k_ - 1];
    if (lowest_key(block, count) >= bar) return;
    for (size_t i = 0; i < count; ++i) {
      if (block[i] >= bar) continue;
      keys_[held_] = block[i];
      indices_[held_] = static_cast<int32_t>(start + i);
      if (++held_ < room_) continue;
      cut();
      bar = keys_[k_ - 1];
    }
  }

  void cut() {
    const Items<Key> items{keys_.data(), indices_.data()};
    sort_keys(items, items + room_, held_);
    held_ = k_;
  }

  SortedRows rows_;
  Order order_;
  size_t k_;
  size_t room_;
  size_t held_ = 0;
  Scratch<Key> keys_;
  Scratch<int32_t> indices_;
};

}  // namespace

void sort_rows(SortedRows rows, Order order, void* out) {
  by_key_type(rows.dtype,
              [&]<class Key>(Key) { sort_rows_as(rows, order, static_cast<Key*>(out)); });
}

void first_indices(SortedRows rows, Order order, size_t k, int32_t* out) {
  by_key_type(rows.dtype, [&]<class Key>(Key) {
    Selector<Key> selector(rows, order, k);
    for (size_t row = 0; row < rows.count; ++row) selector.select(row, out + row * k);
  });
}

}  // namespace nd::kernels
