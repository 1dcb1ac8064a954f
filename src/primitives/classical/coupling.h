#pragma once

#include "array/ndarray.h"

namespace nd {

/// The probabilities of the classes, from a float32 matrix of the probability that i beats j for
/// each pair i < j in turn. This is the second method of Wu, Lin and Weng (2004). It stops where
/// LIBSVM does, well short of convergence, so an exact solution would not match a model's own.
NDArray couple_pairs(const NDArray& pairs, int64_t classes);

}  // namespace nd
