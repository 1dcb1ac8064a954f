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
void map_batches(const void* const* inputs, void* output, size_t count) {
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
  if (whole == count) return;
  finish_tail(map_batches<T, kFunction>, inputs, kArity, output, whole, count, sizeof(T));
}

template <auto kForFloat, auto kForDouble>
constexpr Loops kBatched = Loops()
                               .with(DType::kFloat32, map_batches<float, kForFloat>)
                               .with(DType::kFloat64, map_batches<double, kForDouble>);

}  // namespace

constexpr Loops kExp = kBatched<math::exp<float>, math::exp<double>>;
constexpr Loops kExp2 = kBatched<math::exp2<float>, math::exp2<double>>;
constexpr Loops kExpm1 = kBatched<math::expm1<float>, math::expm1<double>>;
constexpr Loops kLog = kBatched<math::log<float>, math::log<double>>;
constexpr Loops kLog1p = kBatched<math::log1p<float>, math::log1p<double>>;
constexpr Loops kLog2 = kBatched<math::log2<float>, math::log2<double>>;
constexpr Loops kLog10 = kBatched<math::log10<float>, math::log10<double>>;
constexpr Loops kSqrt = kBatched<math::sqrt<float>, math::sqrt<double>>;
constexpr Loops kRsqrt = kBatched<math::rsqrt<float>, math::rsqrt<double>>;
constexpr Loops kCbrt = kBatched<math::cbrt<float>, math::cbrt<double>>;
constexpr Loops kSin = kBatched<math::sin<float>, math::sin<double>>;
constexpr Loops kCos = kBatched<math::cos<float>, math::cos<double>>;
constexpr Loops kTan = kBatched<math::tan<float>, math::tan<double>>;
constexpr Loops kAsin = kBatched<math::asin<float>, math::asin<double>>;
constexpr Loops kAcos = kBatched<math::acos<float>, math::acos<double>>;
constexpr Loops kAtan = kBatched<math::atan<float>, math::atan<double>>;
constexpr Loops kSinh = kBatched<math::sinh<float>, math::sinh<double>>;
constexpr Loops kCosh = kBatched<math::cosh<float>, math::cosh<double>>;
constexpr Loops kTanh = kBatched<math::tanh<float>, math::tanh<double>>;
constexpr Loops kAsinh = kBatched<math::asinh<float>, math::asinh<double>>;
constexpr Loops kAcosh = kBatched<math::acosh<float>, math::acosh<double>>;
constexpr Loops kAtanh = kBatched<math::atanh<float>, math::atanh<double>>;
constexpr Loops kSigmoid = kBatched<math::sigmoid<float>, math::sigmoid<double>>;
constexpr Loops kSoftplus = kBatched<math::softplus<float>, math::softplus<double>>;
constexpr Loops kErf = kBatched<math::erf<float>, math::erf<double>>;
constexpr Loops kErfc = kBatched<math::erfc<float>, math::erfc<double>>;
constexpr Loops kPow = kBatched<math::pow<float>, math::pow<double>>;
constexpr Loops kAtan2 = kBatched<math::atan2<float>, math::atan2<double>>;
constexpr Loops kHypot = kBatched<math::hypot<float>, math::hypot<double>>;
constexpr Loops kLogaddexp = kBatched<math::logaddexp<float>, math::logaddexp<double>>;

}  // namespace nd::kernels
