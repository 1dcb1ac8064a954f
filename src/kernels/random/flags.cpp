#include "kernels/random/flags.h"

#include <bit>

#include "kernels/random/chunks.h"

namespace nd::kernels {
namespace {

constexpr uint64_t bits_of_one(DType dtype) {
  switch (dtype) {
    case DType::kFloat16:
      return 0x3C00;
    case DType::kBFloat16:
      return 0x3F80;
    case DType::kFloat32:
      return std::bit_cast<uint32_t>(1.0F);
    case DType::kFloat64:
      return std::bit_cast<uint64_t>(1.0);
    case DType::kComplex64:
    case DType::kComplex128:
      trap_on_dtype();
    case DType::kBool:
    case DType::kInt8:
    case DType::kInt16:
    case DType::kInt32:
    case DType::kInt64:
    case DType::kUInt8:
    case DType::kUInt16:
    case DType::kUInt32:
    case DType::kUInt64:
      return 1;
  }
  trap_on_dtype();
}

template <class Bits>
void mask_ones(const int16_t* __restrict flags, size_t count, Bits one, void* target) {
  Bits* __restrict values = static_cast<Bits*>(target);
  for (size_t i = 0; i < count; ++i) values[i] = one & static_cast<Bits>(flags[i]);
}

}  // namespace

void write_flags(const int16_t* flags, size_t first, size_t count, const Draws& out) {
  void* target = element_address(out, first);
  const uint64_t one = bits_of_one(out.dtype);
  switch (size_of(out.dtype)) {
    case 1:
      return mask_ones<uint8_t>(flags, count, one, target);
    case 2:
      return mask_ones<uint16_t>(flags, count, one, target);
    case 4:
      return mask_ones<uint32_t>(flags, count, one, target);
    default:
      return mask_ones<uint64_t>(flags, count, one, target);
  }
}

}  // namespace nd::kernels
