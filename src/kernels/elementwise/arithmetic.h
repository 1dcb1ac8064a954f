#pragma once

#include <cstddef>

// Loops (see map.h) for float, double, uint32_t and uint64_t. The unsigned ones wrap, and serve the
// signed dtypes too.
namespace nd::kernels {

template <class T>
void add_loop(const void* const* inputs, void* output, size_t count);
template <class T>
void multiply_loop(const void* const* inputs, void* output, size_t count);

}  // namespace nd::kernels
