#pragma once

#include "array/ndarray.h"

namespace nd {

/// How to compute the contiguous elements of a deferred array.
struct Recipe : Buffer::Attachment {
  enum class Kind : uint8_t { kStep, kProduct, kRearrangement };

  Recipe(Kind kind, DType dtype, Shape shape)
      : Attachment(Role::kRecipe), kind(kind), dtype(dtype), shape(std::move(shape)) {}

  Kind kind;
  DType dtype;
  Shape shape;
  /// Each has a header of its own, so a buffer's count of references tells who else may read it.
  Arrays inputs;
  /// Greater than that of any pending input.
  uint64_t serial = 0;
  /// Of the pending recipes behind it.
  int depth = 0;
  /// At least the bytes that they and their inputs need.
  uint64_t held_bytes = 0;
};

/// Null unless x is still to be computed.
Recipe* recipe_of(const NDArray& x);

/// The deferred result. If too much is pending behind them, the inputs are computed now.
NDArray defer(std::unique_ptr<Recipe> recipe, ArraySpan inputs);

/// A contiguous copy of x that need never be made, if all who read it see through it.
NDArray defer_rearrangement(const NDArray& x);

/// x, or if it is a view of such a copy, the same elements where they really are.
NDArray seen_through(const NDArray& x);

}  // namespace nd
