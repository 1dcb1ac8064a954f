#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/decompositions/decompositions.h"
#include "kernels/decompositions/householder.h"
#include "kernels/decompositions/tridiagonal.h"
#include "kernels/decompositions/vectors.h"

namespace nd::kernels {
namespace {

/// A = H·A·H on the lower triangle, as A - v·wᵀ - w·vᵀ. Here v holds its leading 1.
[[gnu::noinline]] void reflect_both_sides(const double* v, double tau, Columns a, double* w) {
  if (tau == 0) return;
  const size_t n = a.count;
  std::fill_n(w, n, 0.0);
  for (size_t j = 0; j < n; ++j) {
    w[j] = tau * (w[j] + dot(&a(j, j), v + j, n - j));
    add_scaled(v[j], a[j] + j + 1, w + j + 1, n - j - 1);
  }
  add_scaled(-tau / 2 * dot(w, v, n), v, w, n);
  for (size_t j = n; j-- > 0;) {
    add_scaled(-w[j], v + j, &a(j, j), n - j);
    add_scaled(-v[j], w + j, &a(j, j), n - j);
  }
}

}  // namespace

Outcome factor_symmetric(const double* a, size_t n, bool lower, double* w, double* v) {
  const OwnedColumns matrix(n, n);
  read_matrix(a, matrix, !lower);
  for (size_t j = 0; j < n; ++j) std::fill_n(matrix[j], j, 0.0);
  if (!std::isfinite(largest_magnitude(matrix.data, n * n))) return Outcome::kNotFinite;
  const int exponent = normalize(matrix.data, n * n);

  const OwnedColumns vectors(n, 3);
  double* const taus = vectors[0];
  double* const beside = vectors[1];
  for (size_t j = 0; j + 1 < n; ++j) {
    double* const below = &matrix(j + 1, j);
    taus[j] = make_reflector(below, n - j - 1);
    beside[j] = std::exchange(below[0], 1.0);
    reflect_both_sides(below, taus[j], matrix.from(j + 1, j + 1), vectors[2]);
  }
  for (size_t j = 0; j < n; ++j) w[j] = matrix(j, j);

  const OwnedColumns eigenvectors(v ? n : 0, n);
  if (!diagonalize_tridiagonal(w, beside, n, eigenvectors)) return Outcome::kNoConvergence;
  scale_by_power_of_two(exponent, w, n);
  if (v) Reflectors{matrix.corner(n, n - 1).from(1, 0), taus}.apply(eigenvectors.from(1, 0));
  write_matrix(eigenvectors, v);
  return Outcome::kFactored;
}

}  // namespace nd::kernels
