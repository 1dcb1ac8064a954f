#include "ops/tensorflow/indices.h"

#include <algorithm>

#include "array/apply.h"
#include "core/error.h"
#include "kernels/value_range.h"

namespace nd::tensorflow {

Selection tuples_in(const Shape& shape, const NDArray& indices) {
  Selection selection = select_tuples(shape, indices, 0);
  if (inferring() || indices.size() == 0) return selection;
  const double lowest = kernels::value_range(indices.strided()).lowest;
  if (lowest < 0) fail(ErrorCode::kArgument, "expected indices of 0 or more, got ", lowest);
  return selection;
}

int64_t count_for(const NDArray& indices) {
  if (inferring()) return kUnknown;
  if (indices.size() == 0) return 0;
  const double highest = kernels::value_range(indices.strided()).highest;
  return static_cast<int64_t>(std::clamp(highest + 1, 0.0, 0x1p62));
}

}  // namespace nd::tensorflow
