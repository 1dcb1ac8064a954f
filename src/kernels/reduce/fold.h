#pragma once

#include "kernels/reduce/axis_layout.h"
#include "kernels/strided.h"

namespace nd::kernels {

/// The reductions whose elements may be taken in any order. NaN wins a minimum or maximum.
enum class Fold : uint8_t { kSum, kMin, kMax };

/// The dtype in which a fold with a result of this dtype is computed.
DType folding_dtype(Fold fold, DType result);

/// Folds the view, converted to a folding dtype, pairwise into a contiguous [outer, inner].
void fold_axis(Fold fold, const StridedView& view, AxisLayout layout, DType dtype, std::byte* out);

}  // namespace nd::kernels
