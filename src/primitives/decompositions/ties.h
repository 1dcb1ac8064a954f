#pragma once

#include "array/tape.h"

// Where two eigenvalues or singular values are equal, their vectors are not unique, and a gradient
// through those vectors is NaN.
namespace nd {

/// [..., k, k]: value j less value i, in row i and column j.
NDArray gaps_between(const NDArray& values);

/// Which values have vectors that are arbitrary, to within rounding.
struct Ambiguous {
  /// `given` is the dtype that the matrices had before they became float64.
  Ambiguous(const Backward& b, const NDArray& values, DType given);

  NDArray repeated;  // both are [..., 1, k]
  NDArray zero;
};

/// [..., 1, 1]: NaN for a matrix one of whose ambiguous vectors the result depends on, and
/// otherwise 0. A cotangent of zero is no excuse: V·log(w)·Vᵀ has one at the identity.
NDArray nan_where_used(const Backward& b, size_t output, bool in_rows, const NDArray& ambiguous);

}  // namespace nd
