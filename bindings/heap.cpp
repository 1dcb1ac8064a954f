#include "heap.h"

#include <emscripten/heap.h>

#include <algorithm>
#include <utility>

#include "core/buffer.h"
#include "core/cache.h"
#include "core/lasting.h"
#include "pool.h"

// NOLINTNEXTLINE(*-reserved-identifier,*-identifier-naming): the linker's own
extern "C" std::byte __heap_base;

namespace nd::bindings::heap {
namespace {

using Tag = Pool::Tag;

constexpr size_t kPageBytes = 1 << 16;
constexpr size_t kMaxSmallBytes = 16 << 10;
constexpr size_t kChunkBytes = 64 << 10;
constexpr size_t kLastingBytes = 256 << 10;
/// The bottom zone starts with this size, and ends at a 512th of the limit if that is further.
constexpr size_t kMinBottomBytes = 128 << 10;
/// Reaching the far end may grow the memory by this much, or else fourfold.
constexpr size_t kCheapGrowthBytes = 256 << 20;

/// A pool of one region, which grows at the program break.
struct Zone {
  Pool pool;
  std::byte* start = nullptr;
  std::byte* end = nullptr;

  bool grow(uint64_t bytes);
};

size_t limit = -kPageBytes;
// In the order of their addresses. Each stops growing once the next has begun.
constinit Zone lasting;
constinit Zone bottom;
constinit Zone rest;
/// Small blocks that found no room at the bottom, in chunks taken from `rest`.
constinit Pool chunks;
size_t chunk_count = 0;
/// Stays while it is empty, so that a loop does not take and release one at each turn.
std::byte* spare_chunk = nullptr;

/// The end of the last zone.
std::byte* top = &__heap_base;

size_t program_break() { return reinterpret_cast<uintptr_t>(top); }

bool Zone::grow(uint64_t bytes) {
  top += -program_break() % Pool::kAlignment;
  bytes = (bytes + Pool::kAlignment - 1) / Pool::kAlignment * Pool::kAlignment;
  if (bytes == 0 || bytes > limit - program_break()) return false;
  const size_t needed = program_break() + bytes;
  if (needed > emscripten_get_heap_size() && !emscripten_resize_heap(needed)) return false;
  std::byte* const added = std::exchange(top, top + bytes);
  if (start) {
    pool.extend_region(end, bytes);
  } else {
    pool.add_region(start = added, bytes);
  }
  end = added + bytes;
  return true;
}

void* take_from_rest(size_t size, Tag tag, size_t alignment = Pool::kAlignment) {
  if (void* bytes = rest.pool.take(size, tag, alignment)) return bytes;
  const uint64_t needed = uint64_t{size} + alignment + Pool::kOverhead;
  const size_t unused = rest.start ? Pool::free_before(rest.end) : 0;
  if (!rest.grow(unused < needed ? needed - unused : 1)) return nullptr;
  return rest.pool.take(size, tag, alignment);
}

bool reaches_far_end() { return program_break() == limit; }

void* take_fixed(size_t size, size_t alignment) {
  return reaches_far_end() && alignment == Pool::kAlignment
             ? rest.pool.take_last(size, Tag::kFixed)
             : take_from_rest(size, Tag::kFixed, alignment);
}

bool add_chunk() {
  const size_t growth = limit - program_break();
  if (growth <= kCheapGrowthBytes || growth / 3 <= program_break()) rest.grow(growth);
  auto* const chunk = static_cast<std::byte*>(take_fixed(kChunkBytes, Pool::kAlignment));
  if (!chunk) return false;
  ++chunk_count;
  chunks.add_region(chunk, kChunkBytes);
  return true;
}

void replace_spare_chunk(std::byte* next) {
  std::byte* const chunk = std::exchange(spare_chunk, next);
  if (!chunk || chunk == next || !chunks.remove_region(chunk)) return;
  --chunk_count;
  rest.pool.release(chunk);
}

void* take_anywhere(size_t size, size_t alignment, Tag tag) {
  if (tag == Tag::kMovable) return take_from_rest(size, tag);
  if (size + alignment > kMaxSmallBytes) return take_fixed(size, alignment);
  if (void* bytes = chunks.take(size, Tag::kInChunk, alignment)) return bytes;
  return add_chunk() ? chunks.take(size, Tag::kInChunk, alignment) : nullptr;
}

void* take_or_make_room(size_t size, size_t alignment, Tag tag) {
  if (uint64_t{size} + alignment + Pool::kOverhead > limit) return nullptr;
  if (void* bytes = take_anywhere(size, alignment, tag)) return bytes;
  Cache::drop_all();
  replace_spare_chunk(nullptr);
  if (void* bytes = take_anywhere(size, alignment, tag)) return bytes;
  if (rest.start && size < limit - rest.pool.taken_bytes() && !is_held()) {
    rest.pool.compact(rest.start, Buffer::move_elements);
    if (void* bytes = take_anywhere(size, alignment, tag)) return bytes;
  }
  if (void* bytes = bottom.pool.take(size, Tag::kAtBottom, alignment)) return bytes;
  return lasting.pool.take(size, Tag::kLasting, alignment);
}

void begin() {
  lasting.grow(kLastingBytes);
  bottom.grow(kMinBottomBytes);
}

}  // namespace

void set_limit(uint64_t bytes) {
  limit = std::min<uint64_t>(bytes / kPageBytes * kPageBytes, limit);
  if (!bottom.start) begin();
  const size_t so_far = kLastingBytes + kMinBottomBytes;
  if (!rest.start && limit / 512 > so_far) bottom.grow(limit / 512 - so_far);
}

void* allocate(size_t size, size_t alignment) {
  if (!bottom.start) begin();
  alignment = std::max(alignment, Pool::kAlignment);
  if (Lasting::is_on()) {
    if (void* bytes = lasting.pool.take(size, Tag::kLasting, alignment)) return bytes;
  }
  if (size <= kMaxSmallBytes) {
    if (void* bytes = bottom.pool.take(size, Tag::kAtBottom, alignment)) return bytes;
  }
  return take_or_make_room(size, alignment, Tag::kFixed);
}

void* allocate_movable(size_t size) {
  return take_or_make_room(size, Pool::kAlignment, Tag::kMovable);
}

void release(void* bytes) {
  switch (Pool::tag_of(bytes)) {
    case Tag::kAtBottom:
      bottom.pool.release(bytes);
      break;
    case Tag::kLasting:
      lasting.pool.release(bytes);
      break;
    case Tag::kInChunk:
      if (std::byte* emptied = chunks.release(bytes)) replace_spare_chunk(emptied);
      break;
    default:
      rest.pool.release(bytes);
  }
}

size_t allocated_bytes() {
  return lasting.pool.taken_bytes() + bottom.pool.taken_bytes() + chunks.taken_bytes() +
         rest.pool.taken_bytes() - chunk_count * (kChunkBytes + Pool::kAlignment);
}

}  // namespace nd::bindings::heap
