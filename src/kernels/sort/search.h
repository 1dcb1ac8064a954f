#pragma once

#include "kernels/reduce/axis_layout.h"
#include "kernels/sort/keys.h"
#include "kernels/strided.h"

namespace nd::kernels {

/// The index along the axis of the element that a stable sort would put first, as [outer, inner].
void index_of_first(const StridedView& view, AxisLayout layout, Order order, int32_t* out);

/// For each value, how many elements of an ascending vector are below it, or with `after_ties` not
/// above it. Both views are non-empty and are compared in `dtype`.
void search_sorted(const StridedView& sorted, const StridedView& values, DType dtype,
                   bool after_ties, int32_t* out);

}  // namespace nd::kernels
