#pragma once

#include <cstddef>

#include "core/dtype.h"
#include "core/function_ref.h"

namespace nd::kernels {

/// A sampler's contiguous output: `samples` rows, each with one draw for each of `parameters`.
struct Draws {
  void* data;
  DType dtype;
  size_t samples;
  size_t parameters;

  size_t count() const { return samples * parameters; }
};

/// Writes parameters [first, first + count) as doubles. They come in pieces, so that an array of
/// any dtype and strides needs no copy. Several threads may call it at once.
using ReadParameters = FunctionRef<void(size_t first, size_t count, double* values)>;

}  // namespace nd::kernels
