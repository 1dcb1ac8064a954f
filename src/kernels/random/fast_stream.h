#pragma once

#include <cstddef>
#include <cstdint>

#include "core/function_ref.h"
#include "kernels/random/philox.h"
#include "kernels/random/streams.h"

// The random bits of one sampler call on the fast stream. Seeded results depend on every detail
// here, so none may change.
namespace nd::kernels {

/// The elements of an output that share one BlockWords.
inline constexpr size_t kFastBlock = 4096;

/// A sampler that needs several series of words takes each from a part of its own.
inline constexpr size_t kFastParts = 8;

/// Supplies the further digits of a uniform, 32 at a time.
using NextWord = FunctionRef<uint32_t()>;

/// The Philox streams of one call, which never overlap.
class FastCall {
 public:
  explicit FastCall(const FastState& state);

  PhiloxState block_seeds() const { return {key_, 0, tag_}; }
  /// Holds each element's own blocks, from element_offset() on.
  PhiloxState element_blocks() const { return {key_, 0, tag_ ^ 1}; }
  PhiloxState child_keys() const { return {key_, 0, tag_ ^ 2}; }

  static constexpr uint64_t element_offset(uint64_t element) { return element << 16; }

 private:
  uint64_t key_;
  uint64_t tag_;
};

/// The bulk words of one block: eight xoshiro128++ generators (Blackman and Vigna), taken in turn.
class BlockWords {
 public:
  BlockWords(const FastCall& call, size_t block, size_t part = 0);

  /// Writes the next `count` words, rounded up to a multiple of eight.
  void fill(uint32_t* words, size_t count);

 private:
  std::array<PhiloxLanes, 2> generators_;
};

/// The words of one element's own blocks, for the rare draw that its bulk bits leave undecided.
class ElementWords {
 public:
  ElementWords(const FastCall& call, size_t element, size_t part = 0)
      : stream_(call.element_blocks()), offset_(FastCall::element_offset(element) + (part << 13)) {}

  uint32_t next() {
    if (taken_ % 4 == 0) block_ = philox_block(stream_, offset_ + taken_ / 4);
    return block_[taken_++ % 4];
  }

 private:
  PhiloxState stream_;
  uint64_t offset_;
  PhiloxBlock block_{};
  uint32_t taken_ = 0;
};

/// The number of blocks in an output of `count` elements.
constexpr size_t fast_block_count(size_t count) {
  return count / kFastBlock + (count % kFastBlock != 0);
}

}  // namespace nd::kernels
