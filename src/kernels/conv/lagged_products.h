#pragma once

#include <cstdint>
#include <span>

namespace nd::kernels {

/// out[k] is the sum of a[j + first + k] × v[j], in the order of j, over the terms that exist. It
/// is quickest where `a` is the longer. T is double or uint64_t.
template <class T>
void lagged_products(std::span<const T> a, std::span<const T> v, int64_t first, std::span<T> out);

}  // namespace nd::kernels
