#include "core/dtype.h"

#include <algorithm>

namespace nd {
namespace {

static_assert(std::ranges::all_of(kDTypes, [](const DTypeTraits& row) {
  return &traits_of(row.dtype) == &row;
}));

DType wider(DType a, DType b) { return size_of(a) >= size_of(b) ? a : b; }

DType promote_mixed_signs(DType signed_type, DType unsigned_type) {
  for (const DTypeTraits& row : kDTypes) {
    const bool holds_both = row.size > size_of(unsigned_type) && row.size >= size_of(signed_type);
    if (row.kind == DTypeTraits::kSigned && holds_both) return row.dtype;
  }
  return DType::kFloat64;
}

}  // namespace

std::string_view name_of(DType dtype) { return traits_of(dtype).name; }

std::optional<DType> dtype_named(std::string_view name) {
  for (const DTypeTraits& row : kDTypes) {
    if (row.name == name) return row.dtype;
  }
  return std::nullopt;
}

double largest_value(DType dtype) { return traits_of(dtype).largest; }

double largest_exact_integer(DType dtype) { return traits_of(dtype).largest_exact_integer; }

DType promote(DType a, DType b) {
  if (a == b) return a;
  const auto [low, high] =
      std::minmax(a, b, [](DType x, DType y) { return traits_of(x).kind < traits_of(y).kind; });
  if (low == DType::kBool) return high;
  if (is_half(low) && is_half(high)) return DType::kFloat32;
  if (is_float(high)) return wider(high, float_for(low));
  if (is_signed_integer(low) && is_unsigned_integer(high)) return promote_mixed_signs(low, high);
  return wider(low, high);
}

DType float_for(DType dtype) {
  if (is_float(dtype)) return dtype;
  if (size_of(dtype) == 1) return DType::kFloat16;
  return size_of(dtype) == 2 ? DType::kFloat32 : DType::kFloat64;
}

DType accumulator_for(DType dtype) {
  if (is_float(dtype)) return dtype;
  return is_unsigned_integer(dtype) ? DType::kUInt64 : DType::kInt64;
}

}  // namespace nd
