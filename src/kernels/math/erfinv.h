#pragma once

namespace nd::kernels::math {

double erfinv(double y);

/// The quantile of the standard normal distribution.
double ndtri(double p);

}  // namespace nd::kernels::math
