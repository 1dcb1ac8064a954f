#include "array/promotion.h"

#include <cmath>
#include <optional>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "kernels/cast.h"
#include "kernels/reader.h"

namespace nd {
namespace {

bool is_whole(const NDArray& plain_number) {
  if (plain_number.dtype() != DType::kFloat64) return true;
  const double value = *plain_number.data<double>();
  return std::isfinite(value) && value == std::trunc(value);
}

std::string number_text(const NDArray& plain_number) {
  if (plain_number.dtype() == DType::kInt64) return text(*plain_number.data<int64_t>());
  if (plain_number.dtype() == DType::kUInt64) return text(*plain_number.data<uint64_t>());
  return text(*plain_number.data<double>());
}

bool holds(DType dtype, int64_t value) {
  if (value < 0 && !is_signed_integer(dtype)) return false;
  if (size_of(dtype) == 8) return true;
  const auto largest = static_cast<int64_t>(largest_value(dtype));
  return value <= largest && value >= -largest - 1;
}

void require_all_fit(const NDArray& x, DType dtype) {
  if (x.size() == 0) return;
  kernels::Reader reader(x.strided(), DType::kInt64);
  for (int64_t left = x.size(); left > 0; left -= kernels::Reader::kChunk) {
    const auto count = static_cast<size_t>(std::min<int64_t>(left, kernels::Reader::kChunk));
    const auto* values = static_cast<const int64_t*>(reader.next(count));
    for (size_t i = 0; i < count; ++i) {
      if (x.dtype() == DType::kUInt64 && values[i] < 0) {
        adapt(unsigned_number(values[i]), dtype);
      } else if (!holds(dtype, values[i])) {
        adapt(integer_number(values[i]), dtype);
      }
    }
  }
}

}  // namespace

DType result_dtype(ArraySpan arrays) {
  std::optional<DType> strong;
  std::optional<DType> weak;
  bool all_whole = true;
  for (const NDArray& x : arrays) {
    if (!x) continue;
    std::optional<DType>& merged = x.is_weak() ? weak : strong;
    merged = merged ? promote(*merged, x.dtype()) : x.dtype();
    all_whole = all_whole && (!x.is_weak() || is_whole(x));
  }
  if (!strong) return weak.value_or(DType::kFloat64);
  if (weak && is_complex(*weak)) return complex_for(*strong);
  if (!weak || is_inexact(*strong)) return *strong;
  if (!all_whole) return *weak;
  return is_integer(*strong) ? *strong : *weak == DType::kUInt64 ? *weak : DType::kInt64;
}

bool fits(const NDArray& plain_number, DType dtype) {
  if (plain_number.dtype() == DType::kInt64) return holds(dtype, *plain_number.data<int64_t>());
  if (plain_number.dtype() == DType::kUInt64) {
    const uint64_t value = *plain_number.data<uint64_t>();
    return dtype == DType::kUInt64 || (value <= INT64_MAX && holds(dtype, value));
  }
  if (is_complex(plain_number.dtype())) return false;
  const double value = *plain_number.data<double>();
  if (!is_whole(plain_number) || value < -0x1p63) return false;
  if (value >= 0x1p63) return dtype == DType::kUInt64 && value < 0x1p64;
  return holds(dtype, static_cast<int64_t>(value));
}

NDArray adapt(const NDArray& x, DType dtype) {
  if (!x.is_weak()) return x;
  check_conversion(x.dtype(), dtype);
  if (!is_inexact(dtype) && !fits(x, dtype)) {
    fail(ErrorCode::kDType, "expected a number that ", dtype, " can hold, got ", number_text(x));
  }
  NDArray result = NDArray::empty(dtype, {});
  kernels::cast(x.dtype(), x.data(), dtype, result.data(), 1);
  return result;
}

NDArray storable_as(const NDArray& x, DType dtype) {
  if (x.is_weak()) return adapt(x, dtype);
  check_conversion(x.dtype(), dtype);
  if (is_inexact(dtype) || promote(x.dtype(), dtype) == dtype) return x;
  if (is_float(x.dtype()) || dtype == DType::kBool) {
    fail(ErrorCode::kDType, "cannot store ", x.dtype(), " values as ", dtype,
         " without loss; convert them with astype");
  }
  verify({x}, [dtype](ArraySpan values) { require_all_fit(values[0], dtype); });
  return x;
}

}  // namespace nd
