#include "kernels/random/stream_chunk.h"

#include <algorithm>

#include "kernels/parallel.h"

namespace nd::kernels {

void FastChunk::fill(size_t part, uint32_t* words, size_t word_count) {
  std::optional<BlockWords>& source = parts_[part];
  if (!source) source.emplace(call_, block_, part);
  source->fill(words, word_count);
}

void split_draws(const Draws& out, FunctionRef<void(DrawRange)> task) {
  if (out.count() == 0) return;
  split(out.count(), kFastBlock, 2, [&](size_t first, size_t count) { task({first, count}); });
}

void for_each_chunk(const FastState& state, DrawRange range, FunctionRef<void(FastChunk&)> visit) {
  const FastCall call(state);
  const size_t total = range.first + range.count;
  for (size_t block = range.first / kFastBlock; block < fast_block_count(total); ++block) {
    FastChunk chunk(call, block);
    const size_t start = block * kFastBlock;
    for_each_chunk(start, std::min(kFastBlock, total - start), [&](size_t first, size_t count) {
      chunk.first = first;
      chunk.count = count;
      visit(chunk);
    });
  }
}

void for_each_chunk(const StreamState& state, DrawRange range,
                    FunctionRef<void(const StreamChunk&)> visit) {
  if (const auto* fast = std::get_if<FastState>(&state)) {
    return for_each_chunk(*fast, range, [&](FastChunk& chunk) {
      visit({chunk.first, chunk.count, &chunk, nullptr});
    });
  }
  for_each_chunk(range.first, range.count, [&](size_t first, size_t count) {
    visit({first, count, nullptr, std::get_if<PhiloxState>(&state)});
  });
}

}  // namespace nd::kernels
