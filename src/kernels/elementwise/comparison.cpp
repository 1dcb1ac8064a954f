#include "kernels/elementwise/comparison.h"

#include <limits>

#include "kernels/elementwise/make_loops.h"

namespace nd::kernels {
namespace {

using Bytes = Vector<uint8_t>;

/// Two vectors of masks, each kWidth bytes wide, as one of masks half as wide.
template <size_t kWidth>
[[gnu::always_inline]] inline Bytes halve(Bytes low, Bytes high) {
#ifdef __wasm_simd128__
  if constexpr (kWidth < 8) return Bytes(wasm_i8x16_narrow_i16x8(v128_t(low), v128_t(high)));
  return Bytes(wasm_i32x4_shuffle(v128_t(low), v128_t(high), 0, 2, 4, 6));
#else
  return __builtin_shufflevector(low, high, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28,
                                 30);
#endif
}

/// For a lambda that gives a bool of T, and a mask of Vector<T>.
template <class Function, class T>
struct Predicate {
  using Inputs = Operands<T, kArityOf<Function, T>>;

  /// One vector of masks that are kWidth bytes wide.
  template <size_t kWidth>
  [[gnu::always_inline]] static Bytes masks(const Inputs& operands, size_t at) {
    if constexpr (kWidth == sizeof(T)) {
      return Bytes(operands.template pass_to<Vector<T>>(Function(), at));
    } else {
      return halve<2 * kWidth>(masks<2 * kWidth>(operands, at),
                               masks<2 * kWidth>(operands, at + sizeof(Bytes) / kWidth / 2));
    }
  }

  static void run(const void* const* inputs, void* output, size_t count) {
    const Inputs operands(inputs);
    auto* results = static_cast<uint8_t*>(output);
    // WebAssembly cannot compare vectors of uint64.
    const size_t whole = std::is_same_v<T, uint64_t> ? 0 : count - count % sizeof(Bytes);
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < whole; i += sizeof(Bytes)) {
      const Bytes flags = -masks<1>(operands, i);
      std::memcpy(results + i, &flags, sizeof(flags));
    }
    each_element<T, Function>(inputs, results, whole, count);
  }
};

template <class Function>
constexpr Loops equality(Function function) {
  const Loops loops = for_floats<Predicate>(function) | for_signed<Predicate>(function);
  const Loop bytes = Predicate<Function, uint8_t>::run;
  return loops.with(DType::kUInt32, loops[DType::kInt32])
      .with(DType::kUInt64, loops[DType::kInt64])
      .with(DType::kBool, bytes)
      .with(DType::kInt8, bytes)
      .with(DType::kUInt8, bytes);
}

template <class Function>
constexpr Loops ordering(Function function) {
  return for_numbers<Predicate>(function).with(DType::kUInt8, Predicate<Function, uint8_t>::run);
}

constexpr float kInfinity = std::numeric_limits<float>::infinity();

constexpr Loops kIsNegative = for_signed<Predicate>([](auto x) { return x < 0; });

}  // namespace

constexpr Loops kEqual = equality([](auto a, auto b) { return a == b; });
constexpr Loops kNotEqual = equality([](auto a, auto b) { return a != b; });
constexpr Loops kLess = ordering([](auto a, auto b) { return a < b; });
constexpr Loops kLessEqual = ordering([](auto a, auto b) { return a <= b; });

constexpr Loops kIsNaN = for_floats<Predicate>([](auto x) { return x != x; });
constexpr Loops kIsInfinite =
    for_floats<Predicate>([](auto x) { return __builtin_elementwise_abs(x) == kInfinity; });
constexpr Loops kIsFinite =
    for_floats<Predicate>([](auto x) { return __builtin_elementwise_abs(x) < kInfinity; });
constexpr Loops kSignbit = Loops()
                               .with(DType::kFloat32, kIsNegative[DType::kInt32])
                               .with(DType::kFloat64, kIsNegative[DType::kInt64]);

void mixed_sign_order(const void* const* inputs, void* output, size_t count) {
  constexpr auto kOrder = [](uint64_t a, uint64_t b) {
    return static_cast<int64_t>(a) < 0 || a < b ? -1 : static_cast<int>(a > b);
  };
  each_element<uint64_t, decltype(kOrder)>(inputs, static_cast<int32_t*>(output), 0, count);
}

}  // namespace nd::kernels
