#pragma once

#include "array/ndarray.h"
#include "kernels/update.h"

namespace nd {

/// Fails unless the gradient can update the weights. Returns its squared Euclidean norm.
double check_update(const NDArray& weights, const NDArray& gradient);

/// One step, in place. The moments are contiguous and like the weights, or null.
void apply_update(const kernels::UpdateRule& rule, const NDArray& weights, const NDArray& gradient,
                  const NDArray& first_moment, const NDArray& second_moment);

}  // namespace nd
