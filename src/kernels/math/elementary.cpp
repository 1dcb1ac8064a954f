#include "kernels/math/elementary.h"

#include <cstring>

#include "kernels/math/erf.h"
#include "kernels/math/exp.h"
#include "kernels/math/hyperbolic.h"
#include "kernels/math/inverse_trigonometric.h"
#include "kernels/math/log.h"
#include "kernels/math/logaddexp.h"
#include "kernels/math/pow.h"
#include "kernels/math/roots.h"
#include "kernels/math/trigonometric.h"

namespace nd::kernels {
namespace {

using Loop = void (*)(const void* const* inputs, void* output, size_t count);

constexpr size_t kVectorBytes = sizeof(Batch<float>);

/// Runs the loop on a padded copy of the elements from `done` to `count`, less than one vector, so
/// that they get the same arithmetic as the others without a second copy of its code.
[[gnu::noinline]] void finish_tail(Loop loop, const void* const* inputs, size_t arity, void* output,
                                   size_t done, size_t count, size_t width) {
  const size_t offset = done * width;
  const size_t size = (count - done) * width;
  alignas(kVectorBytes) std::byte padded[2][kVectorBytes] = {};
  for (size_t i = 0; i < arity; ++i) {
    std::memcpy(padded[i], static_cast<const std::byte*>(inputs[i]) + offset, size);
  }
  const void* const copies[] = {padded[0], padded[1]};
  loop(copies, padded[0], kVectorBytes / width);
  std::memcpy(static_cast<std::byte*>(output) + offset, padded[0], size);
}

template <class T, auto kFunction>
[[gnu::always_inline]] inline void map_batches(Loop self, const void* const* inputs, void* output,
                                               size_t count) {
  constexpr size_t kArity = std::is_invocable_v<decltype(kFunction), Batch<T>> ? 1 : 2;
  const auto* first = static_cast<const T*>(inputs[0]);
  const auto* last = static_cast<const T*>(inputs[kArity - 1]);
  auto* results = static_cast<T*>(output);
  const size_t whole = count - count % kLanes<T>;
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < whole; i += kLanes<T>) {
    if constexpr (kArity == 1) {
      store(results + i, kFunction(load(first + i)));
    } else {
      store(results + i, kFunction(load(first + i), load(last + i)));
    }
  }
  if (whole < count) finish_tail(self, inputs, kArity, output, whole, count, sizeof(T));
}

}  // namespace

#define ND_DEFINE_LOOP(name)                                                \
  template <class T>                                                        \
  void name##_loop(const void* const* inputs, void* output, size_t count) { \
    map_batches<T, math::name<T>>(name##_loop<T>, inputs, output, count);   \
  }                                                                         \
  template void name##_loop<float>(const void* const*, void*, size_t);      \
  template void name##_loop<double>(const void* const*, void*, size_t)

ND_DEFINE_LOOP(exp);
ND_DEFINE_LOOP(exp2);
ND_DEFINE_LOOP(expm1);
ND_DEFINE_LOOP(log);
ND_DEFINE_LOOP(log1p);
ND_DEFINE_LOOP(log2);
ND_DEFINE_LOOP(log10);
ND_DEFINE_LOOP(sqrt);
ND_DEFINE_LOOP(rsqrt);
ND_DEFINE_LOOP(cbrt);
ND_DEFINE_LOOP(sin);
ND_DEFINE_LOOP(cos);
ND_DEFINE_LOOP(tan);
ND_DEFINE_LOOP(asin);
ND_DEFINE_LOOP(acos);
ND_DEFINE_LOOP(atan);
ND_DEFINE_LOOP(sinh);
ND_DEFINE_LOOP(cosh);
ND_DEFINE_LOOP(tanh);
ND_DEFINE_LOOP(asinh);
ND_DEFINE_LOOP(acosh);
ND_DEFINE_LOOP(atanh);
ND_DEFINE_LOOP(sigmoid);
ND_DEFINE_LOOP(softplus);
ND_DEFINE_LOOP(erf);
ND_DEFINE_LOOP(erfc);
ND_DEFINE_LOOP(pow);
ND_DEFINE_LOOP(atan2);
ND_DEFINE_LOOP(hypot);
ND_DEFINE_LOOP(logaddexp);

}  // namespace nd::kernels
