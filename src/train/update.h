#pragma once

#include "array/ndarray.h"
#include "kernels/update.h"

namespace nd {

/// Fails unless the gradient can update the weights. Returns its squared Euclidean norm.
double check_update(const NDArray& weights, const NDArray& gradient);

/// One step, in place. The moments m, v and u are contiguous and like the weights, or null.
void apply_update(const kernels::UpdateRule& rule, const NDArray& weights, const NDArray& gradient,
                  const NDArray& m, const NDArray& v, const NDArray& u);

}  // namespace nd
