#pragma once

#include <span>

#include "kernels/random/draws.h"
#include "kernels/random/streams.h"

namespace nd::kernels {

/// Each of the output's parameters is a row of `classes` weights.
struct Categories {
  ReadParameters weights;
  size_t classes;
  /// Whether they are logits, of which only the finite ones count, or probabilities.
  bool are_logits;
};

/// Draws int32 or int64 classes: all of a row's, then the next row's. With `by_row` they are stored
/// in that order too. Fails for a row without a finite logit.
void categorical(const StreamState& state, const Categories& categories, bool by_row,
                 const Draws& out);

/// Draws distinct classes, each from those that are left. Fails if too few can be drawn.
void distinct_classes(const FastState& state, std::span<const double> probabilities,
                      std::span<uint32_t> chosen);

}  // namespace nd::kernels
