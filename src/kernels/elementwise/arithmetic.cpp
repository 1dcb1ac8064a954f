#include "kernels/elementwise/arithmetic.h"

#include "kernels/simd.h"

namespace nd::kernels {
namespace {

template <class T, class Function>
void binary(const void* const* inputs, void* output, size_t count, Function function) {
  const T* a = static_cast<const T*>(inputs[0]);
  const T* b = static_cast<const T*>(inputs[1]);
  T* out = static_cast<T*>(output);
  size_t i = 0;
#pragma clang loop unroll_count(4)
  for (; i + kLanes<T> <= count; i += kLanes<T>) store(out + i, function(load(a + i), load(b + i)));
#pragma clang loop vectorize(disable) unroll(disable)
  for (; i < count; ++i) out[i] = function(a[i], b[i]);
}

}  // namespace

template <class T>
void add_loop(const void* const* inputs, void* output, size_t count) {
  binary<T>(inputs, output, count, [](auto a, auto b) { return a + b; });
}

template <class T>
void multiply_loop(const void* const* inputs, void* output, size_t count) {
  binary<T>(inputs, output, count, [](auto a, auto b) { return a * b; });
}

template void add_loop<float>(const void* const*, void*, size_t);
template void add_loop<double>(const void* const*, void*, size_t);
template void add_loop<uint32_t>(const void* const*, void*, size_t);
template void add_loop<uint64_t>(const void* const*, void*, size_t);
template void multiply_loop<float>(const void* const*, void*, size_t);
template void multiply_loop<double>(const void* const*, void*, size_t);
template void multiply_loop<uint32_t>(const void* const*, void*, size_t);
template void multiply_loop<uint64_t>(const void* const*, void*, size_t);

}  // namespace nd::kernels
