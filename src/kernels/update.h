#pragma once

#include <cstddef>
#include <cstdint>

namespace nd::kernels {

/// What an updater divides its step by. web/lib/train/methods.ts repeats these.
enum class Divisor : uint8_t {
  kRoot,     // v = v_keep·v + v_gain·g², and root_scale·√v + epsilon
  kPeak,     // the same, but with u = max(u, v) under the root
  kSpread,   // the same, but v gains v_gain·(g − m)² + epsilon
  kLargest,  // v = max(v_keep·v, |g|) + epsilon, and v itself
  kRatio,    // r = √(v + epsilon) / √(u + epsilon), and then u = v_keep·u + v_gain·(g / r)²
};

/// The one form that every updater takes, for a weight w with gradient g and moments m, v and u:
///
///   g = clamp(gradient_scale·g, ±clip) + l1·sign(w) + l2·w
///   m = m_keep·m + m_gain·g
///   w = w_keep·w − (g_step·g + m_step·m) / divisor
///
/// Without m, its term is left out; without v, the division is.
struct UpdateRule {
  double gradient_scale, clip, l1, l2;
  double m_keep, m_gain;
  double v_keep, v_gain;
  double w_keep, g_step, m_step, root_scale, epsilon;
  /// A Divisor. kPeak and kRatio need u.
  double divisor;
};

/// Updates w, and each moment that is not null, in one pass.
template <class T>
void update(const UpdateRule& rule, const T* g, T* w, T* m, T* v, T* u, size_t count);

/// Summed in double, so that float32 cannot overflow.
template <class T>
double sum_of_squares(const T* x, size_t count);

}  // namespace nd::kernels
