#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace nd {

/// The order is shared with web/lib/core/dtype.ts.
enum class DType : uint8_t {
  kBool,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64,
  kFloat16,
  kBFloat16,
  kFloat32,
  kFloat64,
};

inline constexpr size_t kDTypeCount = 13;

constexpr size_t size_of(DType dtype) {
  constexpr uint8_t kSizes[kDTypeCount] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8};
  return kSizes[static_cast<size_t>(dtype)];
}

constexpr bool is_float(DType dtype) { return dtype >= DType::kFloat16; }
constexpr bool is_half(DType dtype) { return is_float(dtype) && size_of(dtype) == 2; }
constexpr bool is_signed_integer(DType d) { return d >= DType::kInt8 && d <= DType::kInt64; }
constexpr bool is_unsigned_integer(DType d) { return d >= DType::kUInt8 && d <= DType::kUInt64; }
constexpr bool is_integer(DType d) { return is_signed_integer(d) || is_unsigned_integer(d); }

std::string_view name_of(DType dtype);
std::optional<DType> dtype_named(std::string_view name);

/// The largest finite value, rounded up to a double for the 64-bit integers.
double largest_value(DType dtype);

/// Every whole number from 0 up to this one is a value of the dtype.
double largest_exact_integer(DType dtype);

/// NumPy 2's promotion of two arrays. bfloat16 ranks as float16, and the two meet in float32.
DType promote(DType a, DType b);

/// The float dtype in which NumPy computes a function such as exp of this dtype.
DType float_for(DType dtype);

/// The dtype of sums and products, as in NumPy: bool and integers widen to 64 bits.
DType accumulator_for(DType dtype);

/// float32 for the 16-bit floats, which have no arithmetic of their own; otherwise the dtype.
constexpr DType widen_half(DType dtype) { return is_half(dtype) ? DType::kFloat32 : dtype; }

}  // namespace nd
