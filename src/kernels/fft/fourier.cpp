#include "kernels/fft/fourier.h"

#include <cstring>
#include <memory>

#include "kernels/fft/plan.h"
#include "kernels/fft/power_of_two.h"
#include "kernels/fft/recent_plans.h"

namespace nd::kernels {
namespace {

constexpr size_t kLongestKept = size_t{1} << 14;

/// A plan and its buffers. A real signal of even length is halved: read as pairs, it is a complex
/// signal, whose transform `turns` then untangle.
struct Workspace : CachedPlan {
  Workspace(size_t length, Kind kind)
      : CachedPlan(length, kind),
        plan(kind == Kind::kHalved ? length / 2 : length),
        data(allocate_complexes(plan.capacity() + 1)),
        spare(allocate_complexes(plan.capacity() + 1)),
        turns(kind == Kind::kHalved ? roots_of_unity(length, length / 4 + 1) : nullptr) {}

  FftPlan plan;
  Complexes data;
  Complexes spare;
  Complexes turns;
};

/// Converts and scales `count` numbers.
template <class From, class To>
[[gnu::noinline]] void convert(const void* source, void* target, size_t count, double scale) {
  const auto* from = static_cast<const From*>(source);
  auto* to = static_cast<To*>(target);
#pragma clang loop unroll(disable) interleave(disable) vectorize(assume_safety)
  for (size_t i = 0; i < count; ++i) to[i] = static_cast<To>(from[i] * scale);
}

/// Takes the transform of a halved signal to its half + 1 terms. With `scale` 1 in place of ½, it
/// takes conjugated terms to what transforms into the conjugated halved signal.
[[gnu::noinline]] void untangle(Complex* z, size_t half, const Complex* turns, double scale) {
#pragma clang loop unroll(disable)
  for (size_t k = 0; 2 * k <= half; ++k) {
    const Complex mirrored = conjugate(z[half - k]);
    const Complex even = (z[k] + mirrored) * scale;
    const Complex odd = times(times_minus_i(z[k] - mirrored), turns[k]) * scale;
    z[k] = even + odd;
    z[half - k] = conjugate(even - odd);
  }
}

[[gnu::noinline]] void conjugate_all(Complex* z, size_t count) {
#pragma clang loop unroll(disable)
  for (size_t k = 0; k < count; ++k) z[k] = conjugate(z[k]);
}

/// Transforms the workspace's data. An inverse is the forward transform between two conjugations.
[[gnu::noinline]] const Complex* transform_one(Transform transform, const Workspace& workspace) {
  const size_t n = workspace.plan.length();
  const Complex* turns = workspace.turns.get();
  Complex* z = workspace.data.get();
  if (transform == Transform::kInverse) conjugate_all(z, n);
  if (transform == Transform::kToReal) {
    z[0][1] = 0;
    conjugate_all(z, turns ? n + 1 : n / 2 + 1);
    if (turns) {
      z[n][1] = 0;
      untangle(z, n, turns, 1);
    } else {
#pragma clang loop unroll(disable)
      for (size_t k = 1; 2 * k < n; ++k) z[n - k] = conjugate(z[k]);
    }
  } else if (transform == Transform::kFromReal && !turns) {
#pragma clang loop unroll(disable)
    for (size_t k = n; k-- > 0;) z[k] = Complex{z[k / 2][k % 2], 0};
  }

  z = workspace.plan.transform(z, workspace.spare.get());

  if (transform == Transform::kFromReal) {
    if (!turns) {
      z[0][1] = 0;
      return z;
    }
    z[n] = z[0];
    untangle(z, n, turns, 0.5);
    z[n][1] = 0;
  } else if (transform == Transform::kToReal && !turns) {
#pragma clang loop unroll(disable)
    for (size_t k = 0; k < n; ++k) z[k / 2][k % 2] = z[k][0];
  } else if (transform != Transform::kForward) {
    conjugate_all(z, n);
  }
  return z;
}

}  // namespace

void fourier(Transform transform, size_t length, double scale, size_t signals, DType dtype,
             const std::byte* x, std::byte* y) {
  const bool is_real = transform >= Transform::kFromReal;
  if (!is_real && suits_power_of_two(length)) {
    return fourier_of_power_of_two(transform == Transform::kInverse, length, scale, signals, dtype,
                                   x, y);
  }
  using enum CachedPlan::Kind;
  auto workspace = plan_for<Workspace>(length, is_real && length % 2 == 0 ? kHalved : kPlain);
  size_t read = is_real ? length : 2 * length;
  size_t written = is_real ? 2 * (length / 2 + 1) : read;
  if (transform == Transform::kToReal) std::swap(read, written);
  const bool is_single = dtype == DType::kFloat32;
  const auto widen = is_single ? convert<float, double> : convert<double, double>;
  const auto narrow = is_single ? convert<double, float> : convert<double, double>;
  for (size_t i = 0; i < signals; ++i, x += read * size_of(dtype), y += written * size_of(dtype)) {
    widen(x, workspace->data.get(), read, 1);
    narrow(transform_one(transform, *workspace), y, written, scale);
  }
  if (length <= kLongestKept) CachedPlan::keep(std::move(workspace));
}

}  // namespace nd::kernels
