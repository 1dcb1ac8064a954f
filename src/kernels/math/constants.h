#pragma once

#include <limits>

namespace nd::kernels::math {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// A term this small beside a sum no longer changes it.
inline constexpr double kNegligible = 0x1p-55;

}  // namespace nd::kernels::math
