#include "core/dtype.h"

#include <algorithm>
#include <bit>

#include "core/error.h"

namespace nd {
namespace {

static_assert(std::ranges::all_of(kDTypes, [](const DTypeTraits& row) {
  return &traits_of(row.dtype) == &row;
}));

/// Clang writes a value that has no name as a cast.
template <DType kValue>
consteval bool is_enumerator() {
  return std::string_view(__PRETTY_FUNCTION__).find("DType::k") != std::string_view::npos;
}

static_assert(is_enumerator<kDTypes[kDTypeCount - 1].dtype>() &&
                  !is_enumerator<static_cast<DType>(kDTypeCount)>(),
              "each DType needs a row in kDTypes");

static_assert(
    std::ranges::all_of(kDTypes,
                        [](const DTypeTraits& row) {
                          return std::has_single_bit(row.size) &&
                                 row.size <= (is_complex(row.dtype) ? 16 : 8) &&
                                 is_complex(row.dtype) == (row.kind == DTypeTraits::kComplex);
                        }),
    "by_width() knows real elements of 1, 2, 4 or 8 bytes, and the complex dtypes come last");

static_assert(std::ranges::all_of(kDTypes,
                                  [](const DTypeTraits& row) {
                                    constexpr DType kFloats[] = {DType::kFloat16, DType::kBFloat16,
                                                                 DType::kFloat32, DType::kFloat64};
                                    return is_float(row.dtype) ==
                                           (std::ranges::count(kFloats, row.dtype) == 1);
                                  }),
              "kernels take a float for the last of these four once it is none of the others");

DType wider(DType a, DType b) { return size_of(a) >= size_of(b) ? a : b; }

DType promote_mixed_signs(DType signed_type, DType unsigned_type) {
  for (const DTypeTraits& row : kDTypes) {
    const bool holds_both = row.size > size_of(unsigned_type) && row.size >= size_of(signed_type);
    if (row.kind == DTypeTraits::kSigned && holds_both) return row.dtype;
  }
  return DType::kFloat64;
}

}  // namespace

std::string_view name_of(DType dtype) noexcept { return traits_of(dtype).name; }

std::optional<DType> dtype_named(std::string_view name) {
  for (const DTypeTraits& row : kDTypes) {
    if (row.name == name) return row.dtype;
  }
  return std::nullopt;
}

DType dtype_numbered(size_t number) {
  if (number >= kDTypeCount) fail(ErrorCode::kInternal, "no dtype has the number ", number);
  return kDTypes[number].dtype;
}

double largest_value(DType dtype) { return traits_of(dtype).largest; }

double largest_exact_integer(DType dtype) { return traits_of(dtype).largest_exact_integer; }

DType promote(DType a, DType b) noexcept {
  if (a == b) return a;
  const auto [low, high] =
      std::minmax(a, b, [](DType x, DType y) { return traits_of(x).kind < traits_of(y).kind; });
  if (low == DType::kBool) return high;
  if (is_complex(high)) return complex_for(promote(real_for(low), real_for(high)));
  if (is_half(low) && is_half(high)) return DType::kFloat32;
  if (is_float(high)) return wider(high, float_for(low));
  if (is_signed_integer(low) && is_unsigned_integer(high)) return promote_mixed_signs(low, high);
  return wider(low, high);
}

DType float_for(DType dtype) noexcept {
  if (is_inexact(dtype)) return dtype;
  if (size_of(dtype) == 1) return DType::kFloat16;
  return size_of(dtype) == 2 ? DType::kFloat32 : DType::kFloat64;
}

DType accumulator_for(DType dtype) {
  if (is_inexact(dtype)) return dtype;
  return is_unsigned_integer(dtype) ? DType::kUInt64 : DType::kInt64;
}

}  // namespace nd
