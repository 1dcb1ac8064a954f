#include "kernels/math/special.h"

#include "kernels/math/erfinv.h"
#include "kernels/math/gamma.h"
#include "kernels/math/incomplete.h"

namespace nd::kernels {
namespace {

template <class T>
double element(const void* input, size_t i) {
  return static_cast<const T*>(input)[i];
}

template <class T, class... Arguments>
[[gnu::noinline]] void map_elements(double (*function)(Arguments...), const void* const* inputs,
                                    void* output, size_t count) {
  auto* results = static_cast<T*>(output);
  for (size_t i = 0; i < count; ++i) {
    const double first = element<T>(inputs[0], i);
    if constexpr (sizeof...(Arguments) == 1) {
      results[i] = function(first);
    } else if constexpr (sizeof...(Arguments) == 2) {
      results[i] = function(first, element<T>(inputs[1], i));
    } else {
      results[i] = function(first, element<T>(inputs[1], i), element<T>(inputs[2], i));
    }
  }
}

}  // namespace

#define ND_DEFINE_LOOP(name)                                                \
  template <class T>                                                        \
  void name##_loop(const void* const* inputs, void* output, size_t count) { \
    map_elements<T>(math::name, inputs, output, count);                     \
  }                                                                         \
  template void name##_loop<float>(const void* const*, void*, size_t);      \
  template void name##_loop<double>(const void* const*, void*, size_t)

ND_DEFINE_LOOP(lgamma);
ND_DEFINE_LOOP(digamma);
ND_DEFINE_LOOP(erfinv);
ND_DEFINE_LOOP(polygamma);
ND_DEFINE_LOOP(zeta);
ND_DEFINE_LOOP(igamma);
ND_DEFINE_LOOP(igammac);
ND_DEFINE_LOOP(igamma_grad_a);
ND_DEFINE_LOOP(betainc);
ND_DEFINE_LOOP(betainc_grad_a);
ND_DEFINE_LOOP(betainc_grad_b);

}  // namespace nd::kernels
