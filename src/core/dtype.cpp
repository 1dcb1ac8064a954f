#include "core/dtype.h"

#include <algorithm>
#include <cfloat>

namespace nd {
namespace {

struct Traits {
  std::string_view name;
  double largest;
  double largest_exact_integer;
};

constexpr Traits kTraits[kDTypeCount] = {
    {"bool", 1, 1},
    {"int8", INT8_MAX, INT8_MAX},
    {"int16", INT16_MAX, INT16_MAX},
    {"int32", INT32_MAX, INT32_MAX},
    {"int64", 0x1p63, 0x1p63},
    {"uint8", UINT8_MAX, UINT8_MAX},
    {"uint16", UINT16_MAX, UINT16_MAX},
    {"uint32", UINT32_MAX, UINT32_MAX},
    {"uint64", 0x1p64, 0x1p64},
    {"float16", 65504, 0x1p11},
    {"bfloat16", 0x1.fep127, 0x1p8},
    {"float32", FLT_MAX, 0x1p24},
    {"float64", DBL_MAX, 0x1p53},
};

const Traits& traits_of(DType dtype) { return kTraits[static_cast<size_t>(dtype)]; }

DType wider(DType a, DType b) { return size_of(a) >= size_of(b) ? a : b; }

DType promote_mixed_signs(DType signed_type, DType unsigned_type) {
  constexpr DType kHolders[] = {DType::kInt16, DType::kInt32, DType::kInt64, DType::kFloat64};
  const DType holder = kHolders[static_cast<int>(unsigned_type) - static_cast<int>(DType::kUInt8)];
  return wider(holder, signed_type);
}

}  // namespace

std::string_view name_of(DType dtype) { return traits_of(dtype).name; }

std::optional<DType> dtype_named(std::string_view name) {
  for (size_t i = 0; i < kDTypeCount; ++i) {
    if (kTraits[i].name == name) return static_cast<DType>(i);
  }
  return std::nullopt;
}

double largest_value(DType dtype) { return traits_of(dtype).largest; }

double largest_exact_integer(DType dtype) { return traits_of(dtype).largest_exact_integer; }

DType promote(DType a, DType b) {
  if (a == b) return a;
  const auto [low, high] = std::minmax(a, b);
  if (low == DType::kBool) return high;
  if (is_half(low) && is_half(high)) return DType::kFloat32;
  if (is_float(high)) return wider(high, float_for(low));
  if (is_signed_integer(low) && is_unsigned_integer(high)) return promote_mixed_signs(low, high);
  return high;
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
