#pragma once

#include <cstddef>
#include <cstdint>

namespace nd::bindings {

/// Hands out blocks of the regions that it is given. Free blocks merge with their neighbours and
/// are listed by size, so that taking or releasing one costs constant time. No method calls out
/// while a list is half changed, since the engine's stack may overflow at any call.
class Pool {
 public:
  /// Of every block's bytes, and of every region's start and size.
  static constexpr size_t kAlignment = 16;
  /// The most that a block costs beyond its bytes, or a region beyond its blocks.
  static constexpr size_t kOverhead = 2 * kAlignment;

  /// What a pool's owner notes of a block.
  enum class Tag : uint8_t { kFree, kFixed, kMovable, kLasting, kAtBottom, kInChunk };

  void add_region(std::byte* start, size_t size);
  /// Joins more memory to the region that ends at `end`.
  void extend_region(std::byte* end, size_t size);
  /// Gives back a region in which nothing is taken. False if something is.
  bool remove_region(std::byte* start);
  /// The size of the free block that ends the region, or 0.
  static size_t free_before(std::byte* end);

  /// From the start of a free block that fits well. Null if there is none.
  void* take(size_t size, Tag tag, size_t alignment = kAlignment);
  /// From the end of the last free block that fits. It looks at all that do.
  void* take_last(size_t size, Tag tag);
  /// Gives the start of the block's region if nothing is left in that, or else null.
  std::byte* release(void* bytes);

  /// Slides a region's movable blocks down over its free ones. `move` copies one, or refuses.
  void compact(std::byte* start, bool (*move)(void* from, void* to));

  static Tag tag_of(void* bytes) { return block_of(bytes)->tag(); }
  size_t taken_bytes() const { return taken_bytes_; }

 private:
  static constexpr size_t kHeader = 2 * sizeof(size_t);
  static constexpr size_t kBins = 256;

  /// A region ends with a fixed block of size 0.
  struct Block {
    size_t size_before;  // 0 for a region's first
    size_t size_and_tag;
    // Only a free block has these: a taken one's bytes start here.
    Block* next;
    Block* previous;

    [[gnu::always_inline]] size_t size() const { return size_and_tag & -kAlignment; }
    [[gnu::always_inline]] Tag tag() const { return static_cast<Tag>(size_and_tag % kAlignment); }
    [[gnu::always_inline]] std::byte* address() { return reinterpret_cast<std::byte*>(this); }
    [[gnu::always_inline]] Block* after() { return at(address() + size()); }
    [[gnu::always_inline]] Block* before() { return at(address() - size_before); }
    [[gnu::always_inline]] void set(size_t size, Tag tag) {
      size_and_tag = size | static_cast<size_t>(tag);
      after()->size_before = size;
    }
  };
  static_assert(sizeof(Block) == kAlignment);

  [[gnu::always_inline]] static Block* at(std::byte* address) {
    return reinterpret_cast<Block*>(address);
  }
  [[gnu::always_inline]] static Block* block_of(void* bytes) {
    return at(static_cast<std::byte*>(bytes) - kHeader);
  }

  [[gnu::always_inline]] inline Block* find(size_t size);
  [[gnu::always_inline]] inline void* carve(Block* block, size_t skipped, size_t size, Tag tag);
  [[gnu::always_inline]] inline Block* merge_and_list(Block* block, size_t size);
  [[gnu::always_inline]] inline void list(Block* block, size_t size);
  [[gnu::always_inline]] inline void unlist(const Block& block);

  Block* bins_[kBins]{};
  uint64_t filled_bins_[kBins / 64]{};
  size_t taken_bytes_ = 0;
};

}  // namespace nd::bindings
