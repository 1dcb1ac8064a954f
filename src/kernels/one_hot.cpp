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

/// Marks `count` indices of whole slabs. Indices are read as doubles, which hold every class
/// exactly and keep every larger index of any dtype out of range.
template <class T>
[[gnu::noinline]] void mark(Reader& indices, size_t count, const OneHotLayout& layout,
                            bool wrap_negative, T on, T* slab) {
  const auto depth = static_cast<double>(layout.depth);
  const double wrap = wrap_negative ? depth : 0;
  const size_t inner = layout.inner;
  const size_t slab_size = layout.depth * inner;
  size_t column = 0;
  while (count > 0) {
    const size_t step = std::min(count, Reader::kChunk);
    const auto* values = static_cast<const double*>(indices.next(step));
    for (size_t i = 0; i < step; ++i) {
      double index = std::trunc(values[i]);
      if (index < 0) index += wrap;
      if (index >= 0 && index < depth) slab[static_cast<int64_t>(index) * inner + column] = on;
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
  Reader reader(indices, DType::kFloat64);
  const size_t slab_size = layout.depth * layout.inner;
  const size_t slabs_per_block = std::max<size_t>(1, kBlockBytes / (slab_size * layout.width));
  for (size_t done = 0; done < layout.outer;) {
    const size_t slabs = std::min(slabs_per_block, layout.outer - done);
    void* block = static_cast<std::byte*>(out) + done * slab_size * layout.width;
    fill(block, off, layout.width, slabs * slab_size);
    by_width(layout.width, [&]<class T>(T) {
      mark(reader, slabs * layout.inner, layout, wrap_negative, *static_cast<const T*>(on),
           static_cast<T*>(block));
    });
    done += slabs;
  }
}

}  // namespace nd::kernels
