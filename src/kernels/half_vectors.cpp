#include "kernels/half_vectors.h"

#include "kernels/half.h"
#include "kernels/narrow/panels.h"

namespace nd::kernels {
namespace {

using namespace narrow;
using Integers = Vector<int32_t>;

[[gnu::always_inline]] inline Integers least(Integers a, Integers b) {
  return __builtin_elementwise_min(a, b);
}
[[gnu::always_inline]] inline Integers greatest(Integers a, Integers b) {
  return __builtin_elementwise_max(a, b);
}

}  // namespace

void widen_float16(const uint16_t* source, float* target, size_t count) {
  const auto fields = opaque<Integers>(0x0FFFE000);
  const auto sign = opaque<Integers>(0x80000000);
  const auto rebias = opaque<Integers>(112 << 23);
  const auto least_normal = opaque<Integers>(113 << 23);
  const auto largest = opaque<Integers>((143 << 23) - 1);
  size_t i = 0;
#pragma clang loop unroll(disable)
  for (; i + 4 <= count; i += 4) {
    const Integers bits =
        __builtin_convertvector(load_as<Vector<int16_t, 4>>(source + i), Integers);
    const Integers rebiased = (bits_as<Integers>(bits_as<Words>(bits) << 13) & fields) + rebias;
    // A subnormal now reads as half of its sum with the least normal, so this is the lesser for it.
    const Floats doubled = bits_as<Floats>(rebiased) + bits_as<Floats>(rebiased);
    const Integers finite =
        least(rebiased, bits_as<Integers>(doubled - bits_as<Floats>(least_normal)));
    store_as(target + i, (finite + ((rebiased > largest) & rebias)) | (bits & sign));
  }
#pragma clang loop unroll(disable) vectorize(disable)
  for (; i < count; ++i) target[i] = float16_to_float(source[i]);
}

void round_to_float16(const float* source, uint16_t* target, size_t count) {
  const auto unsigned_bits = opaque<Integers>(0x7FFFFFFF);
  const auto exponent = opaque<Integers>(0x7F800000);
  const auto overflow = opaque<Integers>(143 << 23);
  const auto least_normal = opaque<Integers>(113 << 23);
  const auto thirteen = opaque<Integers>(13 << 23);
  const auto quiet = opaque<Integers>(0x200);
  const auto four = [&](const float* x) __attribute__((always_inline)) {
    const auto bits = load_as<Integers>(x);
    const Integers magnitude = bits & unsigned_bits;
    const Integers bounded = least(magnitude, overflow);
    const Integers power = greatest(bounded & exponent, least_normal);
    // Beside this, a float's last bit is worth a float16's, so the addition rounds.
    const Integers rounder = power + thirteen;
    const auto sum = bits_as<Integers>(bits_as<Floats>(bounded) + bits_as<Floats>(rounder));
    const Integers half = (sum - rounder) + ((power - least_normal) >> 13);
    return bits_as<Shorts>(half | ((magnitude > exponent) & quiet) | ((bits ^ magnitude) >> 16));
  };
  size_t i = 0;
#pragma clang loop unroll(disable)
  for (; i + 8 <= count; i += 8) {
    store_as(target + i, __builtin_shufflevector(four(source + i), four(source + i + 4), 0, 2, 4, 6,
                                                 8, 10, 12, 14));
  }
#pragma clang loop unroll(disable) vectorize(disable)
  for (; i < count; ++i) target[i] = float_to_float16(source[i]);
}

}  // namespace nd::kernels
