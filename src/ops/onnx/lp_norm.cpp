#include "ops/onnx/lp_norm.h"

#include "array/elements.h"
#include "core/error.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/selection.h"

namespace nd::onnx {

NDArray lp_norm(const NDArray& x, int64_t p, FunctionRef<NDArray(const NDArray&)> total) {
  if (p < 1) fail(ErrorCode::kArgument, "expected a p of 1 or more, got ", p);
  if (p == 1) return total(abs(x));
  const auto power = static_cast<double>(p);
  const NDArray sum = total(p == 2 ? square(x) : pow(abs(x), number(power)));
  const NDArray is_zero = equal(sum, number(0));
  const NDArray positive = where(is_zero, number(1), sum);
  return except_where(is_zero, p == 2 ? sqrt(positive) : pow(positive, number(1 / power)));
}

}  // namespace nd::onnx
