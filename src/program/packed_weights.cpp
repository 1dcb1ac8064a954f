#include "program/packed_weights.h"

#include "array/elements.h"

namespace nd {
namespace {

constexpr size_t kMaxViews = 16;

struct PackedViews : Buffer::Attachment, GraphCache {
  PackedViews() : Attachment(Role::kWeights) {}

  struct Entry {
    Dims key;
    NDArray elements;
  };

  std::vector<Entry> entries;
  uint32_t version = 0;
  uint64_t viewed_bytes = 0;

  using GraphCache::claim;

  void drop() override {
    entries = std::vector<Entry>();
    viewed_bytes = 0;
    release();
  }
};

PackedViews* packed_views_of(const NDArray& x) {
  return static_cast<PackedViews*>(x.buffer()->attachment(Buffer::Attachment::Role::kWeights));
}

}  // namespace

bool GraphCache::claim(uint64_t bytes) {
  if (Buffer::live_bytes() + total_ + bytes > max_memory / 2) return false;
  total_ += bytes;
  bytes_ += bytes;
  list();
  return true;
}

void mark_as_weights(const NDArray& x) {
  if (!are_weights(x)) {
    x.buffer()->attach(std::make_unique<PackedViews>());
  }
}

bool are_weights(const NDArray& x) { return packed_views_of(x) != nullptr; }

bool can_keep_packed(const NDArray& x) { return Cache::are_in_use() && are_weights(x); }

NDArray packed_weights(const NDArray& view, int64_t form, int64_t size,
                       FunctionRef<void(const NDArray& out)> arrange) {
  PackedViews* const kept = packed_views_of(view);
  if (!kept || !Cache::are_in_use()) return {};
  if (kept->version != view.buffer()->version()) {
    kept->version = view.buffer()->version();
    kept->drop();
  }
  const Dims key =
      Dims{form, static_cast<int64_t>(view.header().offset)} + view.shape() + view.strides();
  for (const PackedViews::Entry& entry : kept->entries) {
    if (entry.key == key) return entry.elements;
  }
  const uint64_t viewed_bytes = kept->viewed_bytes + view.size() * size_of(view.dtype());
  if (kept->entries.size() == kMaxViews || viewed_bytes > uint64_t{2} * view.buffer()->size())
    return {};
  if (!kept->claim(size * size_of(view.dtype()))) return {};
  NDArray elements = NDArray::empty(view.dtype(), {size});
  arrange(elements);
  elements.buffer()->stop_counting();
  kept->entries.push_back({key, elements});
  kept->viewed_bytes = viewed_bytes;
  return elements;
}

NDArray row_major(const NDArray& x) {
  constexpr int64_t kRowMajor = -1;
  if (x.is_contiguous()) return x;
  const auto shaped = [&](const NDArray& y) {
    return y.view(x.shape(), contiguous_strides(x.shape()));
  };
  const NDArray kept = packed_weights(x, kRowMajor, x.size(),
                                      [&](const NDArray& out) { write_elements(x, shaped(out)); });
  return kept ? shaped(kept) : packed(x);
}

}  // namespace nd
