#pragma once

#include "kernels/reduce/fold.h"
#include "primitives/reduce/axes.h"

namespace nd {

/// Folds a non-empty x into a contiguous array of the reduction's shape, walking x in the order in
/// which it lies in memory. No tape sees this.
void fold_into(kernels::Fold fold, const NDArray& x, const Reduction& reduction,
               const NDArray& out);

}  // namespace nd
