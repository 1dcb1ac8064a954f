#pragma once

#include "array/ndarray.h"
#include "core/function_ref.h"

// Weights in the order that their kernel reads them, kept from one run of a graph to the next.
namespace nd {

/// Says that an array will be read by many runs.
void mark_as_weights(const NDArray& x);
bool are_weights(const NDArray& x);

/// What `arrange` wrote into an array of `size` elements for this view and `form`, unless the
/// weights have been written since. Null if the view is not of weights, or too many of theirs are
/// kept already.
NDArray arranged_weights(const NDArray& view, int64_t form, int64_t size,
                         FunctionRef<void(const NDArray& out)> arrange);

}  // namespace nd
