#include "array/elements.h"
#include "array/promotion.h"
#include "core/error.h"
#include "ops/families.h"
#include "primitives/convert.h"
#include "primitives/one_hot.h"

namespace nd {
namespace {

NDArray one_hot_value(const char* name, const NDArray& value, double absent, DType dtype) {
  if (!value) return scalar(absent, dtype);
  if (value.ndim() != 0) {
    fail(ErrorCode::kShape, "expected a scalar for ", name, ", got shape ", value.shape());
  }
  return astype(storable_as(value, dtype), dtype);
}

NDArray one_hot(const NDArray& indices, int64_t depth, int64_t axis, const NDArray& on,
                const NDArray& off, std::optional<DType> dtype, bool wrap_negative) {
  if (depth < 0 && depth != kUnknown) {
    fail(ErrorCode::kArgument, "expected a depth of 0 or more, got ", depth);
  }
  if (!dtype) {
    const bool typed = (on && !is_float_number(on)) || (off && !is_float_number(off));
    dtype = typed ? result_dtype({on, off}) : DType::kFloat32;
  }
  return mark_indices(indices, depth, normalize_axis(axis, indices.ndim() + 1),
                      one_hot_value("on", on, 1, *dtype), one_hot_value("off", off, 0, *dtype),
                      wrap_negative);
}

constexpr Op kOps[] = {
    {"oneHot(indices: indices, depth: size, *, axis: int = -1, fixed on: array?, "
     "fixed off: array?, dtype: dtype?, wrapNegative: bool = false) -> hot: dtype | promote(on, "
     "off) | float32",
     "Inserts an axis of size depth that is on (1) at each index and off (0) elsewhere. An index "
     "out of range gives all off; with wrapNegative, negative ones count from the end.",
     bind<one_hot>, kDirectOut, "=onehot one_hot",
     R"({"inputs":["indices","depth","on","off"],"iArgs":["axis","depth"],"tArgs":["on","off"],)"
     R"("dArgs":["dtype"]})"},
};

}  // namespace

std::span<const Op> index_ops() { return kOps; }

}  // namespace nd
