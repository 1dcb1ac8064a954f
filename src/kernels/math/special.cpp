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

template <class T, auto kFunction>
void loop(const void* const* inputs, void* output, size_t count) {
  map_elements<T>(kFunction, inputs, output, count);
}

template <auto kFunction>
constexpr Loops kInDouble = Loops()
                                .with(DType::kFloat32, loop<float, kFunction>)
                                .with(DType::kFloat64, loop<double, kFunction>);

}  // namespace

constexpr Loops kLgamma = kInDouble<math::lgamma>;
constexpr Loops kDigamma = kInDouble<math::digamma>;
constexpr Loops kErfinv = kInDouble<math::erfinv>;
constexpr Loops kNdtri = kInDouble<math::ndtri>;
constexpr Loops kPolygamma = kInDouble<math::polygamma>;
constexpr Loops kZeta = kInDouble<math::zeta>;
constexpr Loops kIgamma = kInDouble<math::igamma>;
constexpr Loops kIgammac = kInDouble<math::igammac>;
constexpr Loops kIgammaGradA = kInDouble<math::igamma_grad_a>;
constexpr Loops kBetainc = kInDouble<math::betainc>;
constexpr Loops kBetaincGradA = kInDouble<math::betainc_grad_a>;
constexpr Loops kBetaincGradB = kInDouble<math::betainc_grad_b>;

}  // namespace nd::kernels
