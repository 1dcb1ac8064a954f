#pragma once

#include <cfloat>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace nd {

/// bindings/generator/enums.js reads this.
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
  kComplex64,
  kComplex128,
};

struct DTypeTraits {
  enum Kind : uint8_t { kBool, kSigned, kUnsigned, kFloat, kComplex };

  DType dtype;
  Kind kind;
  uint8_t size;
  std::string_view name;
  double largest;
  double largest_exact_integer;
};

inline constexpr DTypeTraits kDTypes[] = {
    {DType::kBool, DTypeTraits::kBool, 1, "bool", 1, 1},
    {DType::kInt8, DTypeTraits::kSigned, 1, "int8", INT8_MAX, INT8_MAX},
    {DType::kInt16, DTypeTraits::kSigned, 2, "int16", INT16_MAX, INT16_MAX},
    {DType::kInt32, DTypeTraits::kSigned, 4, "int32", INT32_MAX, INT32_MAX},
    {DType::kInt64, DTypeTraits::kSigned, 8, "int64", 0x1p63, 0x1p63},
    {DType::kUInt8, DTypeTraits::kUnsigned, 1, "uint8", UINT8_MAX, UINT8_MAX},
    {DType::kUInt16, DTypeTraits::kUnsigned, 2, "uint16", UINT16_MAX, UINT16_MAX},
    {DType::kUInt32, DTypeTraits::kUnsigned, 4, "uint32", UINT32_MAX, UINT32_MAX},
    {DType::kUInt64, DTypeTraits::kUnsigned, 8, "uint64", 0x1p64, 0x1p64},
    {DType::kFloat16, DTypeTraits::kFloat, 2, "float16", 65504, 0x1p11},
    {DType::kBFloat16, DTypeTraits::kFloat, 2, "bfloat16", 0x1.fep127, 0x1p8},
    {DType::kFloat32, DTypeTraits::kFloat, 4, "float32", FLT_MAX, 0x1p24},
    {DType::kFloat64, DTypeTraits::kFloat, 8, "float64", DBL_MAX, 0x1p53},
    {DType::kComplex64, DTypeTraits::kComplex, 8, "complex64", FLT_MAX, 0x1p24},
    {DType::kComplex128, DTypeTraits::kComplex, 16, "complex128", DBL_MAX, 0x1p53},
};

inline constexpr size_t kDTypeCount = std::size(kDTypes);
/// The most bytes that an element takes.
inline constexpr size_t kMaxElementSize = 16;

constexpr const DTypeTraits& traits_of(DType dtype) { return kDTypes[static_cast<size_t>(dtype)]; }

constexpr size_t size_of(DType dtype) { return traits_of(dtype).size; }
constexpr bool is_float(DType d) { return traits_of(d).kind == DTypeTraits::kFloat; }
constexpr bool is_half(DType d) { return is_float(d) && size_of(d) == 2; }
constexpr bool is_signed_integer(DType d) { return traits_of(d).kind == DTypeTraits::kSigned; }
constexpr bool is_unsigned_integer(DType d) { return traits_of(d).kind == DTypeTraits::kUnsigned; }
constexpr bool is_integer(DType d) { return is_signed_integer(d) || is_unsigned_integer(d); }
constexpr bool is_complex(DType d) { return d >= DType::kComplex64; }
/// Real or complex floats: the dtypes that have gradients.
constexpr bool is_inexact(DType d) { return traits_of(d).kind >= DTypeTraits::kFloat; }

/// The dtype of a complex dtype's real and imaginary parts; any other dtype as it is.
constexpr DType real_for(DType d) {
  return d == DType::kComplex64 ? DType::kFloat32 : is_complex(d) ? DType::kFloat64 : d;
}

/// The least complex dtype that holds a float dtype's values. Integers give complex128.
constexpr DType complex_for(DType d) {
  return is_inexact(d) && real_for(d) != DType::kFloat64 ? DType::kComplex64 : DType::kComplex128;
}

std::string_view name_of(DType dtype) noexcept;
std::optional<DType> dtype_named(std::string_view name);
/// Fails for a number that is no DType's value.
DType dtype_numbered(size_t number);

/// For a dtype that a kernel has no code for. It traps, since a kernel's task may not throw.
[[noreturn]] inline void trap_on_dtype() { __builtin_trap(); }

/// The largest finite value, rounded up to a double for the 64-bit integers.
double largest_value(DType dtype);

/// Every whole number from 0 up to this one is a value of the dtype.
double largest_exact_integer(DType dtype);

/// NumPy 2's promotion of two arrays. bfloat16 ranks as float16, and the two meet in float32.
DType promote(DType a, DType b) noexcept;

/// The float or complex dtype in which NumPy computes a function such as exp of this dtype.
DType float_for(DType dtype) noexcept;

/// The dtype of sums and products, as in NumPy: bool and integers widen to 64 bits.
DType accumulator_for(DType dtype);

/// float32 for the 16-bit floats, which have no arithmetic of their own; otherwise the dtype.
constexpr DType widen_half(DType dtype) { return is_half(dtype) ? DType::kFloat32 : dtype; }

}  // namespace nd
