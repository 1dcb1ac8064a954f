#pragma once

#include "array/ndarray.h"
#include "kernels/linalg/structure.h"

namespace nd {

using kernels::Structure;

/// For an op that reads the lower triangle because none was named: refuses a matrix whose upper
/// triangle plainly contradicts that. The message ends with how to name each triangle.
void check_upper_triangle(const NDArray& a, Structure structure, const char* to_name_lower,
                          const char* to_name_upper);

}  // namespace nd
