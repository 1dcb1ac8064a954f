#pragma once

#include "ops/nn/cells.h"

namespace nd {

/// An activation that a recurrent layer may choose, with ONNX's name and defaults.
struct NamedActivation {
  std::string_view name;
  /// How many of alpha and beta it takes.
  int parameters;
  double alpha;
  double beta;
  decltype(Activation::function) function;
};

/// The name is in lower case.
const NamedActivation& activation_named(std::string_view name);

}  // namespace nd
