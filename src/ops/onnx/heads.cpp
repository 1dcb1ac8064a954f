#include "ops/onnx/heads.h"

#include "core/error.h"
#include "ops/checks.h"
#include "ops/reshaping.h"
#include "primitives/convert.h"
#include "primitives/shape/views.h"

namespace nd::onnx {

NDArray by_head(const char* role, const NDArray& x, std::optional<int64_t> heads) {
  if (x.ndim() == 4) return x;
  require_axes_of(role, x, 3, "[batch, length, hidden] or [batch, heads, length, size]");
  return swap_axes(split_axis(x, 2, heads.value_or(0), "a number of heads"), 1, 2);
}

NDArray joined_heads(const NDArray& y) { return merged_from(swap_axes(y, 1, 2), 2); }

NDArray in_layout_of(const NDArray& given, const NDArray& y) {
  return astype(given.ndim() == 4 ? y : joined_heads(y), given.dtype());
}

int64_t checked_past_length(const NDArray& query, const NDArray& key, const NDArray& value,
                            const NDArray& past_key, const NDArray& past_value) {
  if (!past_key != !past_value) {
    fail(ErrorCode::kArgument, "expected both past_key and past_value, or neither");
  }
  require_shape_of("keys", key, {query.dim(0), kUnknown, kUnknown, query.dim(3)});
  require_shape_of("values", value, key.shape().first(3) + Shape{kUnknown});
  if (!past_key) return 0;
  require_shape_of("a past_key", past_key, key.shape().first(2) + Shape{kUnknown, key.dim(3)});
  require_shape_of("a past_value", past_value, past_key.shape().first(3) + Shape{value.dim(3)});
  return past_key.dim(2);
}

}  // namespace nd::onnx
