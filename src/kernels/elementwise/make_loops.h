#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "kernels/elementwise/loops.h"
#include "kernels/simd.h"

// Makes Loops of a generic lambda. A kind of loop, such as Vectorised, is a template over the
// lambda and the element type, with a static `run`.
namespace nd::kernels {

template <class V>
[[gnu::always_inline]] inline V load_as(const void* source) {
  V values;
  std::memcpy(&values, source, sizeof(V));
  return values;
}

/// The inputs of a function of one to three arguments. V is T, or a vector of T.
template <class T, size_t kArity>
class Operands {
 public:
  explicit Operands(const void* const* inputs) {
    for (size_t i = 0; i < kArity; ++i) data_[i] = static_cast<const T*>(inputs[i]);
  }

  template <class V, class Function>
  [[gnu::always_inline]] auto pass_to(Function function, size_t at) const {
    const auto get = [&](size_t i) { return load_as<V>(data_[i] + at); };
    if constexpr (kArity == 1) {
      return function(get(0));
    } else if constexpr (kArity == 2) {
      return function(get(0), get(1));
    } else {
      return function(get(0), get(1), get(2));
    }
  }

 private:
  const T* data_[kArity];
};

template <class Function, class T>
inline constexpr size_t kArityOf = std::is_invocable_v<Function, T>      ? 1
                                   : std::is_invocable_v<Function, T, T> ? 2
                                                                         : 3;

template <class T, class Function, class Result>
[[gnu::always_inline]] inline void each_element(const void* const* inputs, Result* results,
                                                size_t first, size_t count) {
  const Operands<T, kArityOf<Function, T>> operands(inputs);
#pragma clang loop vectorize(disable) unroll(disable)
  for (size_t i = first; i < count; ++i) {
    results[i] = static_cast<Result>(operands.template pass_to<T>(Function(), i));
  }
}

/// For what WebAssembly has no vector instruction for.
template <class Function, class T>
struct OneByOne {
  static void run(const void* const* inputs, void* output, size_t count) {
    each_element<T, Function>(inputs, static_cast<T*>(output), 0, count);
  }
};

/// For a lambda that takes both T and Vector<T>.
template <class Function, class T>
struct Vectorised {
  static void run(const void* const* inputs, void* output, size_t count) {
    const Operands<T, kArityOf<Function, T>> operands(inputs);
    T* results = static_cast<T*>(output);
    const size_t whole = count - count % kLanes<T>;
#pragma clang loop unroll(disable)  // V8 unrolls small loops itself
    for (size_t i = 0; i < whole; i += kLanes<T>) {
      const Vector<T> values = operands.template pass_to<Vector<T>>(Function(), i);
      std::memcpy(results + i, &values, sizeof(values));
    }
    each_element<T, Function>(inputs, results, whole, count);
  }
};

/// A cache line at each turn, for a function so short that the loop's own work shows.
template <class Function, class T>
struct Unrolled {
  static void run(const void* const* inputs, void* output, size_t count) {
    constexpr size_t kVectors = 4;
    const T* a = static_cast<const T*>(inputs[0]);
    const T* b = static_cast<const T*>(inputs[1]);
    T* results = static_cast<T*>(output);
    constexpr size_t kStep = kVectors * kLanes<T>;
#pragma clang loop unroll(disable)
    for (; count >= kStep; count -= kStep, a += kStep, b += kStep, results += kStep) {
      for (size_t i = 0; i < kStep; i += kLanes<T>) {
        const Vector<T> values = Function()(load_as<Vector<T>>(a + i), load_as<Vector<T>>(b + i));
        std::memcpy(results + i, &values, sizeof(values));
      }
    }
    const void* const rest[] = {a, b};
    if (count > 0) Vectorised<Function, T>::run(rest, results, count);
  }
};

template <template <class, class> class Kind, class Function>
constexpr Loops for_floats(Function) {
  return Loops()
      .with(DType::kFloat32, Kind<Function, float>::run)
      .with(DType::kFloat64, Kind<Function, double>::run);
}

template <template <class, class> class Kind, class Function>
constexpr Loops for_signed(Function) {
  return Loops()
      .with(DType::kInt32, Kind<Function, int32_t>::run)
      .with(DType::kInt64, Kind<Function, int64_t>::run);
}

template <template <class, class> class Kind, class Function>
constexpr Loops for_unsigned(Function) {
  return Loops()
      .with(DType::kUInt32, Kind<Function, uint32_t>::run)
      .with(DType::kUInt64, Kind<Function, uint64_t>::run);
}

template <template <class, class> class Kind, class Function>
constexpr Loops for_integers(Function function) {
  return for_signed<Kind>(function) | for_unsigned<Kind>(function);
}

template <template <class, class> class Kind, class Function>
constexpr Loops for_numbers(Function function) {
  return for_floats<Kind>(function) | for_integers<Kind>(function);
}

/// For a function that ignores signs: the unsigned loops, which wrap, serve signed dtypes too.
template <template <class, class> class Kind, class Function>
constexpr Loops for_either_sign(Function function) {
  return for_unsigned<Kind>(function)
      .with(DType::kInt32, Kind<Function, uint32_t>::run)
      .with(DType::kInt64, Kind<Function, uint64_t>::run);
}

/// The same for 8 and 16 bits, which saves a common function the trip through int32.
template <template <class, class> class Kind, class Function>
constexpr Loops for_either_sign_narrow(Function) {
  return Loops()
      .with(DType::kInt8, Kind<Function, uint8_t>::run)
      .with(DType::kUInt8, Kind<Function, uint8_t>::run)
      .with(DType::kInt16, Kind<Function, uint16_t>::run)
      .with(DType::kUInt16, Kind<Function, uint16_t>::run);
}

}  // namespace nd::kernels
