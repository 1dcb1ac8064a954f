#pragma once

#include "array/ndarray.h"
#include "kernels/image/suppress.h"

namespace nd {

using kernels::Suppression;

/// The int32 indices of the boxes that survive, best first, and their scores. It compares in
/// `working`, float32 or float64, and a gradient through the scores is an error.
Arrays suppress(const NDArray& boxes, const NDArray& scores, const Suppression& how,
                DType working = DType::kFloat32);

/// The same for each class of scores [classes, n], with boxes [classes or 1, n, 4] that the caller
/// has checked. Gives the positions among the scores, class by class.
Dims suppress_classes(const NDArray& boxes, const NDArray& scores, const Suppression& how);

/// The settings for the most boxes to choose, which must not be negative, and two thresholds.
Suppression suppression(int64_t limit, double overlap_threshold, double score_threshold);

}  // namespace nd
