#include "ops/tensorflow/conventions.h"

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/registry/call.h"
#include "ops/sizes.h"
#include "primitives/convert.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/selection.h"
#include "primitives/reduce/reduce.h"

namespace nd::tensorflow {

NDArray wrapping_cast(const NDArray& x, DType dtype) {
  if (!is_float(x.dtype()) || !is_integer(dtype)) return astype(x, dtype);
  const auto through = [&](DType wider) { return astype(astype(x, wider), dtype); };
  // Beyond int32, the low bits are those of its lowest value, as on x86.
  if (size_of(dtype) < 4) {
    return except_where(greater_equal(x, scalar(0x1p31, x.dtype())), through(DType::kInt32));
  }
  if (dtype == DType::kUInt32) return through(DType::kInt64);
  if (dtype != DType::kUInt64) return astype(x, dtype);
  return where(less(x, number(0)), through(DType::kInt64), astype(x, dtype));
}

NDArray divisor(const NDArray& x, const NDArray& y) {
  if (is_float(y.dtype()) || inferring() || x.size() == 0 || to_doubles(all(y))[0] != 0) return y;
  fail(ErrorCode::kArgument, "integer division by zero");
}

NDArray with_default(const NDArray& input, const std::optional<Dims>& shape) {
  if (shape) require_shape_of("the default", input, with_unknowns(*shape));
  return input;
}

NDArray infer_default(const NDArray& input, const std::optional<Dims>& shape) {
  return shape ? NDArray::without_data(input.dtype(), with_unknowns(*shape)) : unknown_rank();
}

NDArray tile_each_axis(const NDArray& x, const NDArray& counts) {
  require_shape_of("the counts", counts, {static_cast<int64_t>(x.ndim())});
  return call("tile", {x, counts});
}

}  // namespace nd::tensorflow
