#pragma once

#include "array/ndarray.h"

namespace nd {

/// In float64, the cofactors of the matrices that a mask [..., 1, 1] marks as singular, and zeros
/// for the others. They have a first derivative, and no second.
NDArray singular_cofactors(const NDArray& a, const NDArray& is_singular);

}  // namespace nd
