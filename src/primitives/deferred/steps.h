#pragma once

#include "kernels/elementwise/program.h"
#include "primitives/deferred/recipe.h"

// Elementwise functions and folds along rows, which run together a block at a time. A softmax or a
// layer norm, however a model spells it, thus reads and writes memory once, and rounds as before.
namespace nd {

struct Step : Recipe {
  Step(DType dtype, Shape shape) : Recipe(Kind::kStep, dtype, std::move(shape)) {}

  void fill(Buffer& buffer) override;

  /// Without a loop it is a fold.
  kernels::TypedLoop loop{};
  kernels::Fold fold{};
};

/// Null if it is better computed now. The result is computed in the order in which an input lies
/// in memory, so an image that a convolution left with its channels last reaches the next one so.
NDArray defer_map(const kernels::TypedLoop& loop, ArraySpan inputs, DType dtype,
                  const Shape& shape);

/// Likewise for a fold that leaves `shape`, which has 1 for each reduced axis.
NDArray defer_fold(kernels::Fold fold, const NDArray& x, DType dtype, const Shape& shape);

}  // namespace nd
