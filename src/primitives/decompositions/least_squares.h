#pragma once

#include "array/ndarray.h"

// Singular values up to `rcond` times the largest count as zero. Float results are float64.
namespace nd {

/// rcond times the largest of each vector of singular values.
NDArray cutoff_for(const NDArray& s, const NDArray& rcond);

/// How many singular values exceed the cutoff, in int32. No integer can say that a matrix was not
/// finite, so that is an error.
NDArray rank_above(const NDArray& s, const NDArray& cutoff);

/// The pseudo-inverse. rcond broadcasts with the batch.
NDArray pinv(const NDArray& a, const NDArray& rcond);

/// The X of least norm that minimises |A·X - B|, for B of [..., m, k], and A's singular values.
Arrays least_squares(const NDArray& a, const NDArray& b, const NDArray& rcond);

}  // namespace nd
