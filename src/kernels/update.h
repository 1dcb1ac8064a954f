#pragma once

#include <cstddef>

namespace nd::kernels {

/// The one form that every updater takes, for a weight w with gradient g and moments m and v:
///
///   g = clamp(gradient_scale·g, ±clip)
///   m = m_keep·m + m_gain·g
///   v = v_keep·v + v_gain·g²
///   w = w_keep·w − (g_step·g + m_step·m) / (root_scale·√v + epsilon)
///
/// Without m, its term is left out; without v, the division is.
struct UpdateRule {
  double gradient_scale, clip;
  double m_keep, m_gain;
  double v_keep, v_gain;
  double w_keep, g_step, m_step, root_scale, epsilon;
};

/// Updates w, and m and v unless they are null, in one pass.
template <class T>
void update(const UpdateRule& rule, const T* g, T* w, T* m, T* v, size_t count);

/// Summed in double, so that float32 cannot overflow.
template <class T>
double sum_of_squares(const T* x, size_t count);

}  // namespace nd::kernels
