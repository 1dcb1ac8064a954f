#pragma once

#include "import/tensorflow/importer.h"

namespace nd::tensorflow {

/// What a model makes a node's gradient, with tf.custom_gradient, gradient_override_map or a
/// function's own gradient. A SavedModel may hold the rule; a frozen graph only names it.
enum class GradientRule : uint8_t {
  /// There is no other rule, or it is known to be the derivative.
  kDerivative,
  /// The first result's gradient goes unchanged to the last input.
  kStraightThrough,
  kUnknown,
};

GradientRule gradient_rule_of(Importer& importer, const Body& body, const NodeDef& node);

}  // namespace nd::tensorflow
