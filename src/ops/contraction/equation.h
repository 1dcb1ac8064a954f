#pragma once

#include <string_view>

#include "array/ndarray.h"

namespace nd {

/// An einsum equation, checked against its operands, with a label for every axis. A letter's label
/// is its character code, and the axes under an ellipsis count from 0 at the right.
struct Equation {
  static constexpr size_t kLabels = 128;

  Equation(std::string_view equation, ArraySpan operands);

  std::vector<Dims> inputs;
  Dims output;
  Shape sizes = Shape::filled(kLabels, 1);  // by label, after broadcasting
};

}  // namespace nd
