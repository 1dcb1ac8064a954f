#pragma once

#include "kernels/reduce/fold.h"

namespace nd::kernels {

/// The contiguous loops of one fold in one dtype.
struct FoldLoops {
  /// Folds each of `count` neighbouring runs of `length` elements into one element.
  void (*runs)(const void* values, size_t length, size_t count, void* out);
  /// Folds `count` rows of `width` elements into one row, which may be one of them.
  void (*rows)(const void* const* rows, size_t count, size_t width, void* out);
};

/// For a dtype that folding_dtype() gives.
FoldLoops fold_loops(Fold fold, DType dtype);

}  // namespace nd::kernels
