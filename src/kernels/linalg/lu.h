#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace nd::kernels {

struct ZeroPivot {
  size_t matrix;
  size_t column;
};

/// Factors `batch` contiguous n×n matrices with partial pivoting. `input` may be `factors` itself.
/// Row i of L·U is row permutation[i] of the input. A column whose pivot is exactly zero is left
/// uneliminated; the first such pivot of a matrix whose factors are all finite is returned.
/// Every size rounds as plain Gaussian elimination does, so equal rows cancel exactly.
/// T is float or double.
template <class T>
std::optional<ZeroPivot> lu_factor(const T* input, size_t batch, size_t n, T* factors,
                                   int32_t* permutation);

}  // namespace nd::kernels
