#include "kernels/math/elementary.h"

#include "kernels/elementwise/batched.h"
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
constexpr Loops kTanhSlope = kBatched<math::tanh_slope<float>, math::tanh_slope<double>>;
constexpr Loops kAsinh = kBatched<math::asinh<float>, math::asinh<double>>;
constexpr Loops kAcosh = kBatched<math::acosh<float>, math::acosh<double>>;
constexpr Loops kAtanh = kBatched<math::atanh<float>, math::atanh<double>>;
constexpr Loops kSigmoid = kBatched<math::sigmoid<float>, math::sigmoid<double>>;
constexpr Loops kSoftplus = kBatched<math::softplus<float>, math::softplus<double>>;
constexpr Loops kErf = kBatched<math::erf<float>, math::erf<double>>;
constexpr Loops kErfc = kBatched<math::erfc<float>, math::erfc<double>>;
constexpr Loops kPow = kBatched<math::pow<float>, math::pow<double>>;
constexpr Loops kHalfPower = kBatched<math::half_power<float>, math::half_power<double>>;
constexpr Loops kThreeHalvesPower =
    kBatched<math::three_halves_power<float>, math::three_halves_power<double>>;
constexpr Loops kInverseThreeHalvesPower =
    kBatched<math::inverse_three_halves_power<float>, math::inverse_three_halves_power<double>>;
constexpr Loops kAtan2 = kBatched<math::atan2<float>, math::atan2<double>>;
constexpr Loops kHypot = kBatched<math::hypot<float>, math::hypot<double>>;
constexpr Loops kLogaddexp = kBatched<math::logaddexp<float>, math::logaddexp<double>>;

}  // namespace nd::kernels
