#include "kernels/classical/coupling.h"

#include <algorithm>
#include <cmath>

#include "core/buffer.h"

namespace nd::kernels {
namespace {

constexpr int kMaxSweeps = 100;
constexpr double kTolerance = 0.005;

/// The quadratic form that sums (r_ji p_i - r_ij p_j)² over the pairs.
void write_form(const float* pairs, size_t n, double* form) {
  std::fill_n(form, n * n, 0);
  for (size_t i = 0; i < n; ++i) {
    for (size_t j = i + 1; j < n; ++j) {
      const double wins = *pairs++;
      const double loses = 1 - wins;
      form[i * n + i] += loses * loses;
      form[j * n + j] += wins * wins;
      form[i * n + j] = form[j * n + i] = -wins * loses;
    }
  }
}

/// Writes the form times p, and gives the form's value.
[[gnu::noinline]] double evaluate(const double* form, const float* p, size_t n, double* slopes) {
  double value = 0;
  for (size_t i = 0; i < n; ++i) {
    double slope = 0;
    for (size_t j = 0; j < n; ++j) slope += form[i * n + j] * p[j];
    slopes[i] = slope;
    value += slope * p[i];
  }
  return value;
}

/// At the minimum among probabilities, every slope equals the value. A sweep moves each p in turn
/// to make it so, and scales them all back to a sum of 1.
[[gnu::noinline]] void minimize(const double* form, size_t n, double* slopes, float* p) {
  const auto count = static_cast<double>(n);
  std::fill_n(p, n, static_cast<float>(1 / count));
  for (int sweep = 0; sweep < kMaxSweeps; ++sweep) {
    double value = evaluate(form, p, n, slopes);
    bool is_done = true;
    for (size_t i = 0; i < n; ++i) is_done &= std::fabs(slopes[i] - value) < kTolerance / count;
    if (is_done) return;
    for (size_t i = 0; i < n; ++i) {
      const double* const row = form + i * n;
      const double step = (value - slopes[i]) / row[i];
      const double scale = 1 / (1 + step);
      value = (value + step * (2 * slopes[i] + step * row[i])) * scale * scale;
      for (size_t j = 0; j < n; ++j) {
        slopes[j] = (slopes[j] + step * row[j]) * scale;
        p[j] = static_cast<float>((p[j] + (j == i ? step : 0)) * scale);
      }
    }
  }
}

}  // namespace

void couple_pairs(const float* pairs, size_t rows, size_t classes, float* out) {
  const Scratch<double> form(uint64_t{classes} * (classes + 1));
  for (size_t row = 0; row < rows; ++row) {
    write_form(pairs + row * (classes * (classes - 1) / 2), classes, form.data());
    minimize(form.data(), classes, &form[classes * classes], out + row * classes);
  }
}

}  // namespace nd::kernels
