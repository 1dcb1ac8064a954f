#include "pool.h"

namespace nd::bindings {
namespace {

/// A bin holds one size up to 256 bytes, and above that an eighth of a doubling.
[[gnu::always_inline]] inline size_t bin_of(size_t size) {
  if (size < 256) return size / 16;
  const int shift = 28 - __builtin_clz(size);
  return 8 * (shift - 4) + (size >> shift);
}

/// A bin's blocks may be slightly too small, and there may be very many.
constexpr int kMaxTries = 8;

[[gnu::always_inline]] inline size_t with_header(size_t size) {
  return (size + 2 * sizeof(size_t) + Pool::kAlignment - 1) & -Pool::kAlignment;
}

}  // namespace

void Pool::list(Block* block, size_t size) {
  const size_t bin = bin_of(size);
  block->set(size, Tag::kFree);
  block->previous = nullptr;
  block->next = bins_[bin];
  if (block->next) block->next->previous = block;
  bins_[bin] = block;
  filled_bins_[bin / 64] |= uint64_t{1} << (bin % 64);
}

void Pool::unlist(const Block& block) {
  if (block.next) block.next->previous = block.previous;
  if (block.previous) {
    block.previous->next = block.next;
    return;
  }
  const size_t bin = bin_of(block.size());
  bins_[bin] = block.next;
  if (!block.next) filled_bins_[bin / 64] &= ~(uint64_t{1} << (bin % 64));
}

Pool::Block* Pool::merge_and_list(Block* block, size_t size) {
  if (const Block* after = at(block->address() + size); after->tag() == Tag::kFree) {
    unlist(*after);
    size += after->size();
  }
  if (block->size_before != 0 && block->before()->tag() == Tag::kFree) {
    block = block->before();
    unlist(*block);
    size += block->size();
  }
  list(block, size);
  return block;
}

Pool::Block* Pool::find(size_t size) {
  size_t bin = bin_of(size);
  int tries = 0;
  for (Block* block = bins_[bin]; block && tries++ < kMaxTries; block = block->next) {
    if (block->size() >= size) return block;
  }
  for (++bin; bin < kBins; bin = (bin | 63) + 1) {
    const uint64_t filled = filled_bins_[bin / 64] >> (bin % 64);
    if (filled != 0) return bins_[bin + __builtin_ctzll(filled)];
  }
  return nullptr;
}

void* Pool::carve(Block* block, size_t skipped, size_t size, Tag tag) {
  const size_t left = block->size() - skipped - size;
  unlist(*block);
  if (skipped != 0) {
    list(block, skipped);
    block = block->after();
  }
  block->set(size, tag);
  if (left != 0) list(block->after(), left);
  taken_bytes_ += size;
  return block->address() + kHeader;
}

void Pool::add_region(std::byte* start, size_t size) {
  Block* const first = block_of(start + kAlignment);
  first->size_before = 0;
  list(first, size - kAlignment);
  first->after()->size_and_tag = static_cast<size_t>(Tag::kFixed);
}

void Pool::extend_region(std::byte* end, size_t size) {
  block_of(end + size)->size_and_tag = static_cast<size_t>(Tag::kFixed);
  merge_and_list(block_of(end), size);
}

bool Pool::remove_region(std::byte* start) {
  Block* const first = block_of(start + kAlignment);
  if (first->tag() != Tag::kFree || first->after()->size() != 0) return false;
  unlist(*first);
  return true;
}

size_t Pool::free_before(std::byte* end) {
  const Block* const last = block_of(end)->before();
  return last->tag() == Tag::kFree ? last->size() : 0;
}

void* Pool::take(size_t size, Tag tag, size_t alignment) {
  size = with_header(size);
  Block* const block = find(size + alignment - kAlignment);
  if (!block) return nullptr;
  const size_t skipped = -reinterpret_cast<uintptr_t>(block->address() + kHeader) & (alignment - 1);
  return carve(block, skipped, size, tag);
}

void* Pool::take_last(size_t size, Tag tag) {
  size = with_header(size);
  Block* last = nullptr;
  for (size_t bin = bin_of(size); bin < kBins; ++bin) {
    for (Block* block = bins_[bin]; block; block = block->next) {
      if (block->size() >= size && (!last || block > last)) last = block;
    }
  }
  return last ? carve(last, last->size() - size, size, tag) : nullptr;
}

std::byte* Pool::release(void* bytes) {
  Block* block = block_of(bytes);
  taken_bytes_ -= block->size();
  block = merge_and_list(block, block->size());
  const bool is_alone = block->size_before == 0 && block->after()->size() == 0;
  return is_alone ? block->address() + kHeader - kAlignment : nullptr;
}

void Pool::compact(std::byte* start, bool (*move)(void* from, void* to)) {
  for (Block* block = block_of(start + kAlignment); block->size() != 0; block = block->after()) {
    Block* const next = block->after();
    if (block->tag() != Tag::kFree || next->tag() != Tag::kMovable) continue;
    // The copy overwrites both headers.
    const Block hole = *block;
    const size_t size = next->size();
    if (!move(next->address() + kHeader, block->address() + kHeader)) continue;
    unlist(hole);
    block->set(size, Tag::kMovable);
    merge_and_list(block->after(), hole.size());
  }
}

}  // namespace nd::bindings
