#pragma once

#include "array/ndarray.h"
#include "import/flat_table.h"

namespace nd::samediff {

/// Fails with code `unsupported` for strings and other dtypes that we lack.
DType dtype_of(int64_t code);

/// A contiguous copy of a FlatArray.
NDArray read_array(const FlatTable& table, Budget& budget);

}  // namespace nd::samediff
