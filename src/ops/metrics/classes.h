#pragma once

#include <optional>

#include "array/ndarray.h"

// How the metrics read predictions and labels.
namespace nd::metrics {

/// x as integers. Floats pass if they are whole, since a list arrives as float64.
NDArray as_classes(const NDArray& x, const char* role);

/// Whether each row is known to hold one 1, and otherwise zeros.
bool is_one_hot(const NDArray& labels);

void refuse_nan(const NDArray& x, const char* expected, const char* role);

/// Predictions and labels as class indices of one shape.
struct Classes {
  Classes(const NDArray& predictions, const NDArray& given_labels, std::optional<bool> one_hot);

  /// The number of classes: as given, as an axis tells it, or as far as the indices reach.
  int64_t count_or(std::optional<int64_t> given) const;

  NDArray predicted;
  NDArray labels;
  std::optional<int64_t> count;  // if an axis tells it
};

}  // namespace nd::metrics
