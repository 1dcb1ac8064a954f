#pragma once

#include <cstddef>
#include <cstdint>

namespace nd::kernels {

inline constexpr size_t kTinyLuSize = 8;

/// lu_factor for n from 1 to kTinyLuSize, with one matrix in each lane of a vector and no branch
/// on the data. Returns whether any pivot was zero.
template <class T>
bool lu_factor_tiny(const T* input, size_t batch, size_t n, T* factors, int32_t* permutation);

}  // namespace nd::kernels
