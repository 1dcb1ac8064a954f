#pragma once

#include <type_traits>

#include "kernels/elementwise/loops.h"
#include "kernels/simd.h"

// Makes Loops of a long function of one or two Batches of floats.
namespace nd::kernels {

/// Runs the loop on a padded copy of the elements from `done` to `count`, less than one vector, so
/// that they get the same arithmetic as the others without a second copy of its code.
void finish_tail(Loop loop, const void* const* inputs, size_t arity, void* output, size_t done,
                 size_t count, size_t width);

template <class T, auto kFunction>
void map_batches(const void* const* inputs, void* output, size_t count) {
  constexpr size_t kArity = std::is_invocable_v<decltype(kFunction), Batch<T>> ? 1 : 2;
  const auto* first = static_cast<const T*>(inputs[0]);
  const auto* last = static_cast<const T*>(inputs[kArity - 1]);
  auto* results = static_cast<T*>(output);
  const size_t whole = count - count % kLanes<T>;
#pragma clang loop unroll(disable)
  for (size_t i = 0; i < whole; i += kLanes<T>) {
    if constexpr (kArity == 1) {
      store(results + i, kFunction(load(first + i)));
    } else {
      store(results + i, kFunction(load(first + i), load(last + i)));
    }
  }
  if (whole == count) return;
  finish_tail(map_batches<T, kFunction>, inputs, kArity, output, whole, count, sizeof(T));
}

template <auto kForFloat, auto kForDouble>
inline constexpr Loops kBatched = Loops()
                                      .with(DType::kFloat32, map_batches<float, kForFloat>)
                                      .with(DType::kFloat64, map_batches<double, kForDouble>);

}  // namespace nd::kernels
