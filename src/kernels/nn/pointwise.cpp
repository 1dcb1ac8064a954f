#include "kernels/nn/pointwise.h"

#include <algorithm>
#include <numbers>

#include "kernels/elementwise/make_loops.h"
#include "kernels/math/elementary.h"

namespace nd::kernels {
namespace {

/// after(inner(before(x)), x, ...), a chunk at a time, which spares a second copy of inner's code.
template <class T, class Before, const Loops& kInner, class After>
void run_around(const void* const* inputs, void* output, size_t count) {
  constexpr size_t kChunk = 1024;
  constexpr DType kDType = sizeof(T) == 4 ? DType::kFloat32 : DType::kFloat64;
  alignas(16) T middle[kChunk];
  for (size_t done = 0; done < count; done += kChunk) {
    const size_t step = std::min(kChunk, count - done);
    const void* const operands[] = {middle, static_cast<const T*>(inputs[0]) + done,
                                    static_cast<const T*>(inputs[kArityOf<After, T> - 2]) + done};
    Vectorised<Before, T>::run(operands + 1, middle, step);
    kInner[kDType](operands, middle, step);
    Vectorised<After, T>::run(operands, static_cast<T*>(output) + done, step);
  }
}

template <const Loops& kInner, class Before, class After>
constexpr Loops around(Before, After) {
  return Loops()
      .with(DType::kFloat32, run_around<float, Before, kInner, After>)
      .with(DType::kFloat64, run_around<double, Before, kInner, After>);
}

/// A constant in every lane of V, which may also be a scalar.
template <class V>
[[gnu::always_inline]] inline V splat(double value) {
  if constexpr (std::is_arithmetic_v<V>) {
    return static_cast<V>(value);
  } else {
    return static_cast<std::remove_cvref_t<decltype(V{}[0])>>(value) - V{};
  }
}

/// A closed gate gives 0 even for an infinite x.
constexpr auto kGated = []<class V>(V gate, V x) { return gate == V{} ? V{} : gate * x; };

}  // namespace

constexpr Loops kRelu = for_numbers<Vectorised>([]<class V>(V x) { return x <= V{} ? V{} : x; });

constexpr Loops kSilu = around<kSigmoid>([](auto x) { return x; }, kGated);

constexpr Loops kGelu =
    around<kErfc>([]<class V>(V x) { return x * splat<V>(-std::numbers::sqrt2 / 2); },
                  []<class V>(V doubled, V x) { return kGated(doubled * splat<V>(0.5), x); });

constexpr Loops kGateOfGelu = for_floats<Vectorised>([]<class V>(V x, V y) {
  const V quotient = x > splat<V>(kGateSaturation) ? splat<V>(1) : y / x;
  return x * x < splat<V>(1e-36) ? splat<V>(0.5) : quotient;
});

constexpr Loops kApproximateGelu = around<kSigmoid>(
    []<class V>(V x) { return x * (x * x * splat<V>(kGeluCubic) + splat<V>(kGeluLinear)); },
    kGated);

constexpr Loops kPassWherePositive =
    for_floats<Vectorised>([]<class V>(V x, V gate) { return gate <= V{} ? V{} : x; });

constexpr Loops kKeepScaled = for_floats<Vectorised>(
    []<class V>(V x, V keep, V factor) { return keep == V{} ? V{} : x * factor; });

constexpr Loops kScaleAndOffset =
    for_floats<Vectorised>([](auto x, auto scale, auto offset) { return x * scale + offset; });

// softplus(x) - x t, split so that nothing cancels.
constexpr Loops kSigmoidCrossEntropy =
    around<kSoftplus>([]<class V>(V x) { return x > V{} ? -x : x; },
                      []<class V>(V excess, V x, V target) {
                        return excess + kGated(x > V{} ? splat<V>(1) - target : -target, x);
                      });

}  // namespace nd::kernels
