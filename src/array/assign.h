#pragma once

#include "array/ndarray.h"

namespace nd {

/// Overwrites the target with the source, broadcast, as a user asks. They may overlap.
void assign(const NDArray& target, const NDArray& source);

}  // namespace nd
