#pragma once

namespace nd::kernels::math {

double erfinv(double y);

}  // namespace nd::kernels::math
