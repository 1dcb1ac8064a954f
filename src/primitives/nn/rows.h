#pragma once

#include "array/ndarray.h"
#include "kernels/nn/rows.h"

// Along the last axis of float32 or float64 arrays. Arrays of floats in one call share a dtype.
namespace nd {

using kernels::SoftmaxKind;

NDArray softmax_rows(const NDArray& x, SoftmaxKind kind);

/// A loss for each row. `targets` is floats of the logits' shape, or an integer for each row, which
/// the caller has checked to be a class.
NDArray cross_entropy_rows(const NDArray& logits, const NDArray& targets);

/// (x - mean) / sqrt(variance + epsilon). Unless `centred`, the mean is taken to be 0.
NDArray standardize_rows(const NDArray& x, bool centred, double epsilon);

}  // namespace nd
