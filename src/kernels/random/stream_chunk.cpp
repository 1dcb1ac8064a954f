#include "kernels/random/stream_chunk.h"

#include <algorithm>

namespace nd::kernels {

void FastChunk::fill(size_t part, uint32_t* words, size_t word_count) {
  std::optional<BlockWords>& source = parts_[part];
  if (!source) source.emplace(call_, block_, part);
  source->fill(words, word_count);
}

void for_each_chunk(const FastState& state, size_t total, FunctionRef<void(FastChunk&)> visit) {
  const FastCall call(state);
  for (size_t block = 0; block < fast_block_count(total); ++block) {
    FastChunk chunk(call, block);
    const size_t start = block * kFastBlock;
    for_each_chunk(start, std::min(kFastBlock, total - start), [&](size_t first, size_t count) {
      chunk.first = first;
      chunk.count = count;
      visit(chunk);
    });
  }
}

void for_each_chunk(const StreamState& state, size_t total,
                    FunctionRef<void(const StreamChunk&)> visit) {
  if (const auto* fast = std::get_if<FastState>(&state)) {
    return for_each_chunk(*fast, total, [&](FastChunk& chunk) {
      visit({chunk.first, chunk.count, &chunk, nullptr});
    });
  }
  for_each_chunk(0, total, [&](size_t first, size_t count) {
    visit({first, count, nullptr, std::get_if<PhiloxState>(&state)});
  });
}

}  // namespace nd::kernels
