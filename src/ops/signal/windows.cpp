#include "ops/signal/windows.h"

#include <numbers>

#include "core/error.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/trigonometric.h"
#include "primitives/index/sequence.h"

namespace nd {

NDArray cosine_window(int64_t size, bool periodic, double a, double b) {
  if (size < 0) fail(ErrorCode::kArgument, "expected a size of 0 or more, got ", size);
  const NDArray counts = iota(size, DType::kFloat64);
  if (size == 1 && !periodic) return counts + 1;
  const NDArray angles =
      counts * (2 * std::numbers::pi / static_cast<double>(periodic ? size : size - 1));
  return cos(angles * 2) * b - cos(angles) * (1 - a - b) + a;
}

}  // namespace nd
