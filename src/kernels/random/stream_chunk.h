#pragma once

#include <optional>

#include "kernels/random/chunks.h"
#include "kernels/random/fast_stream.h"

namespace nd::kernels {

/// One chunk of an output on the fast stream. Only the chunks of one block depend on each other.
class FastChunk {
 public:
  FastChunk(const FastCall& call, size_t block) : call_(call), block_(block) {}

  /// The next bulk words of a part. Every chunk of a call must take as many for each element.
  void fill(size_t part, uint32_t* words, size_t word_count);

  ElementWords own_words(size_t place, size_t part) const { return {call_, first + place, part}; }

  size_t first = 0;
  size_t count = 0;

 private:
  FastCall call_;
  size_t block_;
  std::optional<BlockWords> parts_[kFastParts];
};

/// Elements of an output, from the start of a block.
struct DrawRange {
  size_t first;
  size_t count;
};

/// Shares the blocks of an output among threads. Each task needs ElementParameters of its own.
void split_draws(const Draws& out, FunctionRef<void(DrawRange)> task);

void for_each_chunk(const FastState& state, DrawRange range, FunctionRef<void(FastChunk&)> visit);

/// One chunk of an output on either stream.
struct StreamChunk {
  size_t first;
  size_t count;
  /// One of these is null.
  FastChunk* fast;
  const PhiloxState* tensorflow;
};

void for_each_chunk(const StreamState& state, DrawRange range,
                    FunctionRef<void(const StreamChunk&)> visit);

}  // namespace nd::kernels
