#include "kernels/elementwise/map.h"

#include <algorithm>
#include <optional>

#include "kernels/cast.h"
#include "kernels/parallel.h"
#include "kernels/reader.h"

namespace nd::kernels {
namespace {

/// For one call of a loop, since the engine optimises a function only between its calls.
constexpr size_t kStep = 16384;
constexpr size_t kTileBytes = 8192;

bool suits(const StridedView& input, DType dtype, const StridedView& output) {
  return input.dtype == dtype && input.shape == output.shape && input.strides == output.strides;
}

/// The number of elements after which a broadcast input starts again.
size_t period_of(const StridedView& input, const Shape& shape) {
  size_t first = 0;
  while (first < input.shape.size() && input.shape[first] == 1) ++first;
  size_t period = 1;
  for (size_t back = 1; back <= input.shape.size() - first; ++back) {
    period *= static_cast<size_t>(shape[shape.size() - back]);
  }
  return period;
}

/// Inputs with a tile are read from that at every step, and the others in place.
void map_in_steps(Loop loop, std::span<const StridedView> inputs, const void* const* tiles,
                  const StridedView& output, size_t first, size_t count, size_t step) {
  const void* sources[kMaxLoopInputs];
  for (size_t done = first, end = first + count; done < end; done += step) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      sources[i] = tiles[i] ? tiles[i] : inputs[i].data + done * size_of(inputs[i].dtype);
    }
    loop(sources, output.data + done * size_of(output.dtype), std::min(step, end - done));
  }
}

/// For inputs such as a bias, which repeat soon enough to be laid out once in the nearest cache.
[[gnu::noinline]] bool map_with_tiles(const TypedLoop& loop, std::span<const StridedView> inputs,
                                      const StridedView& output, size_t count) {
  size_t period = 1;
  size_t width = 1;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (suits(inputs[i], loop.inputs[i], output)) continue;
    period = std::max(period, period_of(inputs[i], output.shape));
    width = std::max<size_t>(width, size_of(loop.inputs[i]));
  }
  const size_t step = std::min(kTileBytes / width, count / 8) / period * period;
  if (step == 0) return false;
  alignas(16) std::byte space[kMaxLoopInputs][kTileBytes];
  const void* tiles[kMaxLoopInputs] = {};
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (suits(inputs[i], loop.inputs[i], output)) continue;
    Reader(inputs[i], output.shape, loop.inputs[i]).read(step, space[i]);
    tiles[i] = space[i];
  }
  split(count, 8 * step, 1, [&](size_t first, size_t size) {
    map_in_steps(loop.loop, inputs, tiles, output, first, size, step);
  });
  return true;
}

[[gnu::noinline]] void map_in_chunks(const TypedLoop& loop, std::span<const StridedView> inputs,
                                     const StridedView& output, size_t first, size_t count) {
  std::optional<Reader> readers[kMaxLoopInputs];
  for (size_t i = 0; i < inputs.size(); ++i) {
    readers[i].emplace(inputs[i], output.shape, loop.inputs[i]);
    if (first > 0) readers[i]->seek(first);
  }
  alignas(16) std::byte results[Reader::kChunk * kMaxElementSize];
  const void* sources[kMaxLoopInputs];
  std::byte* target = output.data + first * size_of(output.dtype);
  while (count > 0) {
    size_t step = std::min(count, loop.output == output.dtype ? kStep : Reader::kChunk);
    for (size_t i = 0; i < inputs.size(); ++i) step = readers[i]->preferred_count(step);
    for (size_t i = 0; i < inputs.size(); ++i) sources[i] = readers[i]->next(step);
    if (loop.output == output.dtype) {
      loop.loop(sources, target, step);
    } else {
      loop.loop(sources, results, step);
      cast(loop.output, results, output.dtype, target, step);
    }
    target += step * size_of(output.dtype);
    count -= step;
  }
}

}  // namespace

void map(const TypedLoop& loop, std::span<const StridedView> inputs, const StridedView& output) {
  size_t count = 1;
  for (int64_t size : output.shape) count *= static_cast<size_t>(size);
  bool in_place = loop.output == output.dtype;
  for (size_t i = 0; i < inputs.size(); ++i) {
    in_place = in_place && suits(inputs[i], loop.inputs[i], output);
  }
  const bool may_tile = !in_place && loop.output == output.dtype && count > 4 * Reader::kChunk;
  if (may_tile && map_with_tiles(loop, inputs, output, count)) return;
  const auto run = [&](size_t first, size_t size) {
    const void* const no_tiles[kMaxLoopInputs] = {};
    if (in_place) return map_in_steps(loop.loop, inputs, no_tiles, output, first, size, kStep);
    map_in_chunks(loop, inputs, output, first, size);
  };
  count < kStep ? run(0, count) : split(count, kStep, 1, run);
}

}  // namespace nd::kernels
