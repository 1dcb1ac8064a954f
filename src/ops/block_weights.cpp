#include "ops/block_weights.h"

#include "core/error.h"
#include "ops/reshaping.h"
#include "primitives/convert.h"
#include "primitives/shape/views.h"

namespace nd {

BlockWeights::BlockWeights(const Arguments& arguments)
    : shape(arguments.integers(5)),
      transposed(arguments.boolean(6)),
      dtype(arguments.dtype(7)),
      rows{arguments.array(0),
           arguments.array(1),
           arguments.array(2),
           {arguments.integer(3), arguments.integer(4)}} {
  if (shape.size() < 2 || std::ranges::min(shape) < 1 || !is_float(dtype) ||
      rows.scales.dtype() != DType::kFloat32 || rows.zeros.dtype() != DType::kUInt8) {
    fail(ErrorCode::kArgument,
         "expected float32 scales and uint8 zero points for float weights of "
         "two axes or more, got weights of ",
         dtype, " ", shape);
  }
  const int64_t n = transposed ? shape.back() : shape[0];
  rows.k = checked_element_count(shape) / n;
  require_blocks(rows.levels, rows.scales, rows.zeros, rows.format, rows.k, n);
}

NDArray BlockWeights::shaped(const NDArray& matrix) const {
  return reshape(transposed ? swap_axes(matrix, 0, 1) : matrix, shape);
}

NDArray block_weights(const Arguments& arguments) {
  const BlockWeights weights(arguments);
  const auto& [levels, scales, zeros, format, k] = weights.rows;
  return weights.shaped(astype(dequantize_blocks(levels, scales, zeros, format, k), weights.dtype));
}

}  // namespace nd
