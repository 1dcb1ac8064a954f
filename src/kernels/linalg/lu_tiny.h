#pragma once

#include <cstddef>
#include <cstdint>

namespace nd::kernels {

/// The largest n at which a batch is quicker across lanes than by panels.
template <class T>
inline constexpr size_t kTinyLuSize = sizeof(T) == 4 ? 16 : 10;

/// lu_factor for n from 2 to kTinyLuSize, with one matrix in each lane of a vector and no branch
/// on the data. Returns whether any pivot was zero.
template <class T>
bool lu_factor_tiny(const T* input, size_t batch, size_t n, T* factors, int32_t* permutation);

}  // namespace nd::kernels
