#include "kernels/elementwise/bits.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "kernels/elementwise/make_loops.h"

namespace nd::kernels {
namespace {

template <template <class, class> class Kind, class Function>
constexpr Loops by_element_width(Function) {
  constexpr Loop kByWidth[] = {Kind<Function, uint8_t>::run, Kind<Function, uint16_t>::run,
                               Kind<Function, uint32_t>::run, Kind<Function, uint64_t>::run};
  Loops loops;
  for (size_t i = 0; !is_complex(static_cast<DType>(i)); ++i) {
    loops.by_dtype[i] = kByWidth[std::countr_zero(size_of(static_cast<DType>(i)))];
  }
  return loops;
}

/// Every width shares the loop over bytes.
template <class Function, class T>
struct Bytewise {
  static void run(const void* const* inputs, void* output, size_t count) {
    [[clang::noinline]] Vectorised<Function, uint8_t>::run(inputs, output, count * sizeof(T));
  }
};

template <class Choose, class T>
struct Conditional {
  static void run(const void* const* inputs, void* output, size_t count) {
    const auto* flags = static_cast<const uint8_t*>(inputs[0]);
    const T* a = static_cast<const T*>(inputs[1]);
    const T* b = static_cast<const T*>(inputs[2]);
    T* results = static_cast<T*>(output);
    size_t i = 0;
    // Each step reads a whole vector of flags, and uses the first few.
#pragma clang loop unroll(disable)
    for (; i + kLanes<uint8_t> <= count; i += kLanes<T>) {
      const Vector<T> values = Choose()(spread(load_as<Vector<uint8_t>>(flags + i) != 0),
                                        load_as<Vector<T>>(a + i), load_as<Vector<T>>(b + i));
      std::memcpy(results + i, &values, sizeof(values));
    }
#pragma clang loop vectorize(disable) unroll(disable)
    for (; i < count; ++i) results[i] = flags[i] ? a[i] : b[i];
  }

  template <class Masks>
  static Vector<T> spread(Masks masks) {
    return [&]<size_t... kByte>(std::index_sequence<kByte...>) {
      return Vector<T>(__builtin_shufflevector(masks, masks, kByte / sizeof(T)...));
    }(std::make_index_sequence<sizeof(Masks)>());
  }
};

template <class T>
constexpr std::make_unsigned_t<T> kBitCount = 8 * sizeof(T);

}  // namespace

constexpr Loops kAnd = by_element_width<Bytewise>([](auto a, auto b) { return a & b; });
constexpr Loops kOr = by_element_width<Bytewise>([](auto a, auto b) { return a | b; });
constexpr Loops kXor = by_element_width<Bytewise>([](auto a, auto b) { return a ^ b; });

constexpr auto kFlip = [](auto x) { return x ^ 1; };
constexpr Loops kNot = by_element_width<Bytewise>([](auto x) {
                         return ~x;
                       }).with(DType::kBool, Vectorised<decltype(kFlip), uint8_t>::run);

constexpr Loops kLeftShift = for_either_sign<OneByOne>(
    []<class T>(T x, T count) { return count < kBitCount<T> ? x << count : 0; });

constexpr Loops kRightShift =
    for_unsigned<OneByOne>(
        []<class T>(T x, T count) { return count < kBitCount<T> ? x >> count : 0; }) |
    for_signed<OneByOne>([]<class T>(T x, T count) {
      return x >> std::min<std::make_unsigned_t<T>>(count, kBitCount<T> - 1);
    });

constexpr Loops kWhere = by_element_width<Conditional>(
    [](auto mask, auto a, auto b) { return (a & mask) | (b & ~mask); });

}  // namespace nd::kernels
