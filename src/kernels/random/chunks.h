#pragma once

#include <cstddef>

#include "kernels/random/draws.h"

// Samplers work through their output a chunk at a time, in arrays on the stack.
namespace nd::kernels {

inline constexpr size_t kDrawChunk = 512;

/// Vector loops run on to a multiple of this, so a chunk's inputs are padded that far.
inline constexpr size_t kDrawGroup = 8;

constexpr size_t padded(size_t count) { return (count + kDrawGroup - 1) / kDrawGroup * kDrawGroup; }

/// Calls visit(first, count) for each chunk of the `total` elements from `start`. The call is
/// indirect so that the work stays a function of its own, which V8 can replace with optimised code
/// between chunks: wasm-opt inlines a function with one caller even if it is marked noinline.
void for_each_chunk(size_t start, size_t total, FunctionRef<void(size_t, size_t)> visit);

inline void* element_address(const Draws& out, size_t element) {
  return static_cast<std::byte*>(out.data) + element * size_of(out.dtype);
}

/// The parameter of each element of an output that is not empty.
class ElementParameters {
 public:
  ElementParameters(ReadParameters read, const Draws& out);

  /// Those of a chunk, padded with valid parameters. They last until the next call.
  const double* of_chunk(size_t first, size_t count);

 private:
  ReadParameters read_;
  size_t period_;
  /// A short list is read once and repeated here, so that every chunk is a part of it.
  double values_[2 * kDrawChunk];
};

}  // namespace nd::kernels
