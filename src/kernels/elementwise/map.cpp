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

bool suits(const StridedView& input, DType dtype, const StridedView& output) {
  return input.dtype == dtype && input.shape == output.shape && input.strides == output.strides;
}

void map_in_place(Loop loop, std::span<const StridedView> inputs, const StridedView& output,
                  size_t first, size_t count) {
  const void* sources[kMaxLoopInputs];
  for (size_t done = first, end = first + count; done < end;) {
    const size_t step = std::min(kStep, end - done);
    for (size_t i = 0; i < inputs.size(); ++i) {
      sources[i] = inputs[i].data + done * size_of(inputs[i].dtype);
    }
    loop(sources, output.data + done * size_of(output.dtype), step);
    done += step;
  }
}

[[gnu::noinline]] void map_in_chunks(const TypedLoop& loop, std::span<const StridedView> inputs,
                                     const StridedView& output, size_t first, size_t count) {
  std::optional<Reader> readers[kMaxLoopInputs];
  for (size_t i = 0; i < inputs.size(); ++i) {
    readers[i].emplace(inputs[i], output.shape, loop.inputs[i]);
    if (first > 0) readers[i]->seek(first);
  }
  alignas(16) std::byte results[Reader::kChunk * sizeof(double)];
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
  const auto run = [&](size_t first, size_t size) {
    if (in_place) return map_in_place(loop.loop, inputs, output, first, size);
    map_in_chunks(loop, inputs, output, first, size);
  };
  count < kStep ? run(0, count) : split(count, kStep, 1, run);
}

}  // namespace nd::kernels
