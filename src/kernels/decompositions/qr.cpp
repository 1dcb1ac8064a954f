#include <algorithm>
#include <cmath>

#include "kernels/decompositions/decompositions.h"
#include "kernels/decompositions/householder.h"
#include "kernels/decompositions/vectors.h"

namespace nd::kernels {

Outcome factor_qr(const double* a, size_t m, size_t n, size_t inner, double* q, double* r) {
  if (!std::isfinite(largest_magnitude(a, m * n))) return Outcome::kNotFinite;
  const OwnedColumns factors(m, n);
  read_matrix(a, factors);
  // Q does not depend on the scales of the columns, so each gets its own.
  const Scratch<int> exponents(n);
  for (size_t j = 0; j < n; ++j) exponents[j] = normalize(factors[j], m);
  const Scratch<double> taus(std::min(m, n));
  const Reflectors reflectors = triangularize(factors, taus.data());

  const OwnedColumns orthogonal(m, inner, OwnedColumns::Start::kIdentity);
  reflectors.apply_to_identity(orthogonal);
  write_matrix(orthogonal, q);

  for (size_t j = 0; j < n; ++j) {
    const size_t height = std::min(j + 1, inner);
    scale_by_power_of_two(exponents[j], factors[j], height);
    std::fill(factors[j] + height, factors[j] + inner, 0.0);
  }
  write_matrix(factors.corner(inner, n), r);
  return Outcome::kFactored;
}

}  // namespace nd::kernels
