#include "kernels/sort/search.h"

#include <algorithm>

#include "core/buffer.h"
#include "kernels/reader.h"
#include "kernels/simd.h"
#include "kernels/sort/key_sort.h"

namespace nd::kernels {
namespace {

constexpr size_t kBlock = 1024;

/// Hands out a view's elements as keys.
template <class Key>
class KeyReader {
 public:
  KeyReader(const StridedView& view, DType dtype, Order order)
      : reader_(view, dtype), dtype_(dtype), order_(order) {}

  void read(size_t count, Key* keys) {
    encode_keys(dtype_, order_, reader_.next(count, keys), count, keys);
  }
  /// At most kBlock of them, followed by some that mean nothing but may be read.
  const Key* next(size_t count) {
    std::fill_n(block_ + count, kPadding, 0);
    read(count, block_);
    return block_;
  }
  void seek(size_t position) { reader_.seek(position); }

 private:
  static constexpr size_t kPadding = 8;

  Reader reader_;
  DType dtype_;
  Order order_;
  Key block_[kBlock + kPadding];
};

template <class Key>
[[gnu::noinline]] size_t index_of_lowest(const Key* keys, size_t count) {
  constexpr size_t kShort = 24;
  size_t index = 0;
  if (count <= kShort) {
    Key lowest = keys[0];
#pragma clang loop unroll(disable)
    for (size_t i = 1; i < count; ++i) {
      index = keys[i] < lowest ? i : index;
      lowest = std::min(lowest, keys[i]);
    }
    return index;
  }
  const Key lowest = lowest_key(keys, count);
  while (!xsimd::any(load(keys + index) == Batch<Key>(lowest))) index += kLanes<Key>;
  while (keys[index] != lowest) ++index;
  return index;
}

template <class Key>
void search_short_runs(KeyReader<Key>& reader, AxisLayout layout, int32_t* out) {
  for (size_t left = layout.outer; left > 0;) {
    const size_t count = std::min(kBlock / layout.length, left);
    const Key* keys = reader.next(count * layout.length);
    for (size_t run = 0; run < count; ++run, keys += layout.length) {
      *out++ = static_cast<int32_t>(index_of_lowest(keys, layout.length));
    }
    left -= count;
  }
}

/// Finds the block that holds the lowest key, and only then its place there.
template <class Key>
int32_t search_long_run(KeyReader<Key>& reader, size_t position, size_t length) {
  reader.seek(position);
  size_t best = 0;
  Key lowest = std::numeric_limits<Key>::max();
  for (size_t start = 0; start < length; start += kBlock) {
    const size_t count = std::min(kBlock, length - start);
    const Key key = lowest_key(reader.next(count), count);
    if (key < lowest) best = start;
    lowest = std::min(lowest, key);
  }
  reader.seek(position + best);
  const size_t count = std::min(kBlock, length - best);
  return static_cast<int32_t>(best + index_of_lowest(reader.next(count), count));
}

template <class Key>
[[gnu::noinline]] void keep_lower(const Key* keys, size_t count, Key row, Key* lowest, Key* rows) {
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < count; i += kLanes<Key>) {
    const Vector<Key> key = as_vector(load(keys + i));
    const Vector<Key> held = as_vector(load(lowest + i));
    const auto lower = key < held;
    store(lowest + i, as_batch<Key>(lower ? key : held));
    store(rows + i, as_batch<Key>(lower ? as_vector(Batch<Key>(row)) : as_vector(load(rows + i))));
  }
}

template <class Key>
void search_columns(KeyReader<Key>& reader, AxisLayout layout, int32_t* out) {
  Key lowest[kBlock];
  Key rows[kBlock];
  for (size_t block = 0; block < layout.outer; ++block) {
    for (size_t column = 0; column < layout.inner; column += kBlock) {
      const size_t count = std::min(kBlock, layout.inner - column);
#pragma clang loop unroll(disable)
      for (size_t i = 0; i < count; i += kLanes<Key>) {
        store(lowest + i, Batch<Key>(std::numeric_limits<Key>::max()));
        store(rows + i, Batch<Key>(0));
      }
      for (size_t row = 0; row < layout.length; ++row) {
        if (layout.inner > kBlock)
          reader.seek((block * layout.length + row) * layout.inner + column);
        keep_lower<Key>(reader.next(count), count, row, lowest, rows);
      }
#pragma clang loop vectorize(disable) unroll(disable)
      for (size_t i = 0; i < count; ++i) *out++ = static_cast<int32_t>(rows[i]);
    }
  }
}

/// Binary searches that all take the same steps, each step for every key in turn, so that no
/// branch depends on the data and the loads overlap.
template <class Key>
[[gnu::noinline]] void count_below(const Key* sorted, size_t length, const Key* keys, size_t count,
                                   bool after_ties, int32_t* out) {
  std::fill_n(out, count, 0);
  while (length > 0) {
    const auto half = static_cast<int32_t>(std::max<size_t>(length / 2, 1));
    const Key* probes = sorted + half - 1;
    if (after_ties) {
#pragma clang loop vectorize(disable) unroll(disable)
      for (size_t i = 0; i < count; ++i) out[i] += probes[out[i]] <= keys[i] ? half : 0;
    } else {
#pragma clang loop vectorize(disable) unroll(disable)
      for (size_t i = 0; i < count; ++i) out[i] += probes[out[i]] < keys[i] ? half : 0;
    }
    length -= half;
  }
}

}  // namespace

void index_of_first(const StridedView& view, AxisLayout layout, Order order, int32_t* out) {
  const DType dtype = keyed_dtype(view.dtype);
  by_key_type(dtype, [&]<class Key>(Key) {
    KeyReader<Key> reader(view, dtype, order);
    if (layout.inner > 1) return search_columns(reader, layout, out);
    if (layout.length <= kBlock) return search_short_runs(reader, layout, out);
    for (size_t run = 0; run < layout.outer; ++run) {
      out[run] = search_long_run(reader, run * layout.length, layout.length);
    }
  });
}

void search_sorted(const StridedView& sorted, const StridedView& values, DType dtype,
                   bool after_ties, int32_t* out) {
  dtype = keyed_dtype(dtype);
  const auto length = static_cast<size_t>(sorted.shape[0]);
  const auto total = static_cast<size_t>(element_count(values.shape));
  by_key_type(dtype, [&]<class Key>(Key) {
    KeyReader<Key> table(sorted, dtype, {});
    KeyReader<Key> reader(values, dtype, {});
    // A few values in a long vector: reading only the elements probed keeps the time logarithmic.
    constexpr size_t kKeysPerSearch = 1024;
    if (total < length / kKeysPerSearch) {
      for (size_t i = 0; i < total; ++i) {
        const Key key = *reader.next(1);
        size_t low = 0;
        for (size_t high = length; low < high;) {
          const size_t middle = low + (high - low) / 2;
          table.seek(middle);
          const Key probe = *table.next(1);
          if (after_ties ? probe <= key : probe < key) {
            low = middle + 1;
          } else {
            high = middle;
          }
        }
        out[i] = static_cast<int32_t>(low);
      }
      return;
    }
    const Scratch<Key> keys(length);
    table.read(length, keys.data());
    for (size_t start = 0; start < total; start += kBlock) {
      const size_t count = std::min(kBlock, total - start);
      count_below(keys.data(), length, reader.next(count), count, after_ties, out + start);
    }
  });
}

}  // namespace nd::kernels
