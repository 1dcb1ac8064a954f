#pragma once

#include "array/apply.h"
#include "core/function_ref.h"

// For op types whose gradient TensorFlow defines in its own way, and for those that are gradients.
namespace nd::tensorflow {

/// A view of the value, which passes its gradient to x unchanged.
NDArray straight_through(const NDArray& x, const NDArray& value);

/// A view of a result that varies with a setting, such as a box, which the op has no gradient for.
/// Asking for one is then an error.
NDArray without_gradient_for(const NDArray& setting, const NDArray& result);

/// The gradient for x, given that for function(x).
NDArray pull_back(const NDArray& x, const NDArray& gradient,
                  FunctionRef<NDArray(const NDArray&)> function);

}  // namespace nd::tensorflow
