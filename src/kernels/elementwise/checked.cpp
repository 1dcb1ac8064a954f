#include "kernels/elementwise/checked.h"

#include <atomic>
#include <bit>
#include <tuple>

#include "kernels/elementwise/make_loops.h"

namespace nd::kernels {
namespace {

std::atomic<bool> has_overflowed = false;

/// The bits of T, on which arithmetic wraps. Each function below sets the top bit of a lane of
/// `wrapped` if that lane's result does not fit.
template <class T>
using Bits = Vector<std::make_unsigned_t<T>>;

struct Add {
  template <class T>
  static Bits<T> of(Bits<T> a, Bits<T> b, Bits<T>& wrapped) {
    const Bits<T> sum = a + b;
    wrapped |= std::is_signed_v<T> ? (a ^ sum) & (b ^ sum) : (a & b) | ((a | b) & ~sum);
    return sum;
  }
};

struct Subtract {
  template <class T>
  static Bits<T> of(Bits<T> a, Bits<T> b, Bits<T>& wrapped) {
    const Bits<T> difference = a - b;
    wrapped |=
        std::is_signed_v<T> ? (a ^ b) & (a ^ difference) : (~a & b) | ((~a | b) & difference);
    return difference;
  }
};

struct Multiply {
  /// Twice as wide for the narrow dtypes. For the others a float is quicker, and near enough: a
  /// product that wrapped is off by the whole range of its dtype.
  template <class T>
  using Wide = std::tuple_element_t<std::countr_zero(sizeof(T)),
                                    std::tuple<uint16_t, uint32_t, float, double>>;

  template <class T>
  static Bits<T> of(Bits<T> a, Bits<T> b, Bits<T>& wrapped) {
    using Wides = Vector<Wide<T>, kLanes<T>>;
    const Bits<T> product = a * b;
    if constexpr (sizeof(T) == 8) {
      // No instruction converts 64-bit lanes, and most factors are too small to need it.
      constexpr uint64_t kBias = std::is_signed_v<T> ? uint64_t{1} << 31 : 0;
      if (__builtin_reduce_or((a + kBias) | (b + kBias)) >> 32 == 0) return product;
    }
    const Wides error = __builtin_convertvector(Vector<T>(a), Wides) *
                            __builtin_convertvector(Vector<T>(b), Wides) -
                        __builtin_convertvector(Vector<T>(product), Wides);
    if constexpr (sizeof(T) < 4) {
      wrapped |= __builtin_convertvector(error != 0, Bits<T>);
    } else {
      constexpr auto kQuarterRange = static_cast<Wide<T>>(T{1} << (8 * sizeof(T) - 2));
      wrapped |= Bits<T>(__builtin_elementwise_abs(error) > kQuarterRange);
    }
    return product;
  }
};

template <class Function, class T>
void run_checked(const void* const* inputs, void* output, size_t count) {
  constexpr size_t kVector = sizeof(Bits<T>);
  constexpr size_t kCacheLine = 4 * kVector;
  const auto* a = static_cast<const std::byte*>(inputs[0]);
  const auto* b = static_cast<const std::byte*>(inputs[1]);
  auto* results = static_cast<std::byte*>(output);
  size_t left = count * sizeof(T);
  Bits<T> wrapped{};
#pragma clang loop unroll(disable)
  for (; left >= kCacheLine;
       left -= kCacheLine, a += kCacheLine, b += kCacheLine, results += kCacheLine) {
    for (size_t i = 0; i < kCacheLine; i += kVector) {
      const Bits<T> values =
          Function::template of<T>(load_as<Bits<T>>(a + i), load_as<Bits<T>>(b + i), wrapped);
      std::memcpy(results + i, &values, kVector);
    }
  }
#pragma clang loop vectorize(disable) unroll(disable)
  for (size_t i = 0; i < left; i += sizeof(T)) {
    using Lane = std::make_unsigned_t<T>;
    const Lane value = Function::template of<T>(Bits<T>{load_as<Lane>(a + i)},
                                                Bits<T>{load_as<Lane>(b + i)}, wrapped)[0];
    std::memcpy(results + i, &value, sizeof(T));
  }
  if (__builtin_reduce_or(wrapped) >> (8 * sizeof(T) - 1) != 0) {
    has_overflowed.store(true, std::memory_order_relaxed);
  }
}

template <class Function>
constexpr Loops kChecked = Loops()
                               .with(DType::kInt8, run_checked<Function, int8_t>)
                               .with(DType::kInt16, run_checked<Function, int16_t>)
                               .with(DType::kInt32, run_checked<Function, int32_t>)
                               .with(DType::kInt64, run_checked<Function, int64_t>)
                               .with(DType::kUInt8, run_checked<Function, uint8_t>)
                               .with(DType::kUInt16, run_checked<Function, uint16_t>)
                               .with(DType::kUInt32, run_checked<Function, uint32_t>)
                               .with(DType::kUInt64, run_checked<Function, uint64_t>);

}  // namespace

constexpr Loops kCheckedAdd = kChecked<Add>;
constexpr Loops kCheckedSubtract = kChecked<Subtract>;
constexpr Loops kCheckedMultiply = kChecked<Multiply>;

bool take_overflow() { return has_overflowed.exchange(false, std::memory_order_relaxed); }

}  // namespace nd::kernels
