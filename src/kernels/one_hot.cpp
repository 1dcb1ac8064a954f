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

}  // namespace

void one_hot(const StridedView& indices, const OneHotLayout& layout, bool wrap_negative,
             const void* on, const void* off, void* out) {
  // A double holds every class exactly, and keeps every larger index of any dtype out of range.
  const bool is_whole = !is_float(indices.dtype) && indices.dtype != DType::kUInt64;
  Reader reader(indices, is_whole ? DType::kInt64 : DType::kFloat64);
  const size_t slab_size = layout.depth * layout.inner;
  const size_t slabs_per_block = std::max<size_t>(1, kBlockBytes / (slab_size * layout.width));
  for (size_t done = 0; done < layout.outer;) {
    const size_t slabs = std::min(slabs_per_block, layout.outer - done);
    void* block = static_cast<std::byte*>(out) + done * slab_size * layout.width;
    fill(block, off, layout.width, slabs * slab_size);
    by_width(layout.width, [&]<class T>(T) {
      (is_whole ? mark<int64_t, T> : mark<double, T>)(reader, slabs * layout.inner, layout,
                                                      wrap_negative, *static_cast<const T*>(on),
                                                      static_cast<T*>(block));
    });
    done += slabs;
  }
}

}  // namespace nd::kernels
