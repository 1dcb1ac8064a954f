#include "kernels/one_hot.h"

#include <algorithm>
#include <cmath>

#include "kernels/copy.h"
#include "kernels/reader.h"
#include "kernels/width.h"

namespace nd::kernels {
namespace {

// The output is filled a block at a time, so that its marks land in the cache.
constexpr size_t kBlockBytes = size_t{128} << 10;

/// Marks `count` indices of whole slabs.
template <class Index, class T>
[[gnu::noinline]] void mark(Reader& indices, size_t count, const OneHotLayout& layout,
                            bool wrap_negative, T on, T* slab) {
  const auto depth = static_cast<Index>(layout.depth);
  const Index wrap = wrap_negative ? depth : 0;
  const size_t inner = layout.inner;
  const size_t slab_size = layout.depth * inner;
  size_t column = 0;
  while (count > 0) {
    const size_t step = std::min(count, Reader::kChunk);
    const auto* values = static_cast<const Index*>(indices.next(step));
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < step; ++i) {
      Index index = values[i];
      if constexpr (std::is_floating_point_v<Index>) index = std::trunc(index);
      if (index < 0) index += wrap;
      if (index >= 0 && index < depth) slab[static_cast<size_t>(index) * inner + column] = on;
      if (++column == inner) {
        column = 0;
        slab += slab_size;
      }
    }
    count -= step;
  }
}

/// The usual case: each index has a row of its own.
template <class T>
[[gnu::noinline]] void mark_rows(const int32_t* indices, size_t count, size_t depth, T on, T* row) {
#pragma clang loop unroll(disable)
  for (const int32_t* const end = indices + count; indices != end; ++indices, row += depth) {
    if (static_cast<uint32_t>(*indices) < depth) row[*indices] = on;
  }
}

}  // namespace

void one_hot(const StridedView& indices, const OneHotLayout& layout, bool wrap_negative,
             const void* on, const void* off, void* out) {
  // A double holds every class exactly, and keeps every larger index of any dtype out of range.
  const bool is_whole = !is_float(indices.dtype) && indices.dtype != DType::kUInt64;
  const bool has_rows = indices.dtype == DType::kInt32 && layout.inner == 1 && !wrap_negative &&
                        layout.depth <= INT32_MAX;
  Reader reader(indices, has_rows ? DType::kInt32 : is_whole ? DType::kInt64 : DType::kFloat64);
  const size_t slab_size = layout.depth * layout.inner;
  const size_t slabs_per_block = std::clamp<size_t>(kBlockBytes / (slab_size * layout.width), 1,
                                                    has_rows ? Reader::kChunk : SIZE_MAX);
  for (size_t done = 0; done < layout.outer;) {
    const size_t slabs = std::min(slabs_per_block, layout.outer - done);
    void* block = static_cast<std::byte*>(out) + done * slab_size * layout.width;
    fill(block, off, layout.width, slabs * slab_size);
    by_width(layout.width, [&]<class T>(T) {
      if (has_rows)
        return mark_rows(static_cast<const int32_t*>(reader.next(slabs)), slabs, layout.depth,
                         *static_cast<const T*>(on), static_cast<T*>(block));
      (is_whole ? mark<int64_t, T> : mark<double, T>)(reader, slabs * layout.inner, layout,
                                                      wrap_negative, *static_cast<const T*>(on),
                                                      static_cast<T*>(block));
    });
    done += slabs;
  }
}

}  // namespace nd::kernels
