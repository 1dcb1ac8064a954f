#include <algorithm>
#include <cmath>

#include "kernels/decompositions/bidiagonal.h"
#include "kernels/decompositions/decompositions.h"
#include "kernels/decompositions/householder.h"
#include "kernels/decompositions/vectors.h"

namespace nd::kernels {
namespace {

/// C = C·H, with room for one column in `sums`.
[[gnu::noinline]] void reflect_rows(const double* v, double tau, Columns c, double* sums) {
  if (tau == 0) return;
  std::copy_n(c[0], c.rows, sums);
  for (size_t j = 1; j < c.count; ++j) add_scaled(v[j], c[j], sums, c.rows);
  // Backwards, while the last columns are still in the cache.
  for (size_t j = c.count; j-- > 0;) add_scaled(j == 0 ? -tau : -tau * v[j], sums, c[j], c.rows);
}

/// Reflects A from both sides to a bidiagonal matrix, and diagonalises that. U and V are the
/// identity on entry, or have no rows.
bool factor_directly(Columns a, Columns u, double* s, Columns v) {
  const size_t n = a.count;
  const OwnedColumns row_vectors(n - 1, n - 1);
  const OwnedColumns vectors(n, 3);
  double* const column_taus = vectors[0];
  double* const row_taus = vectors[1];
  double* const above = vectors[2];
  const Scratch<double> sums(a.rows);
  for (size_t j = 0; j < n; ++j) {
    column_taus[j] = make_reflector(&a(j, j), a.rows - j);
    s[j] = a(j, j);
    if (j + 1 == n) break;
    reflect_columns(&a(j, j), column_taus[j], a.from(j, j + 1));

    double* const row = &row_vectors(j, j);
    for (size_t i = j + 1; i < n; ++i) row[i - j - 1] = a(j, i);
    row_taus[j] = make_reflector(row, n - j - 1);
    above[j] = row[0];
    reflect_rows(row, row_taus[j], a.from(j + 1, j + 1), sums.data());
  }
  if (!diagonalize_bidiagonal(s, above, n, u.corner(v.rows, n), v)) return false;
  if (v.rows == 0) return true;
  Reflectors{a, column_taus}.apply(u);
  Reflectors{row_vectors, row_taus}.apply(v.from(1, 0));
  return true;
}

/// Puts the columns in descending order of size. Step j exchanges column j with column
/// `partners[j]`.
void sort_columns(Columns a, size_t* partners) {
  const Scratch<double> sizes(a.count);
  for (size_t j = 0; j < a.count; ++j) sizes[j] = dot(a[j], a[j], a.rows);
  for (size_t j = 0; j < a.count; ++j) {
    partners[j] = std::max_element(&sizes[j], sizes.data() + a.count) - sizes.data();
    if (partners[j] == j) continue;
    std::swap(sizes[j], sizes[partners[j]]);
    std::swap_ranges(a[j], a[j] + a.rows, a[partners[j]]);
  }
}

/// The same as factor_directly for any A with at least as many rows as columns.
bool factor_tall(Columns a, Columns u, double* s, Columns v) {
  const size_t n = a.count;
  if (a.rows < 2 * n) return factor_directly(a, u, s, v);
  // A regression's columns may differ in scale. With the large ones first, that costs no digits.
  const Scratch<size_t> partners(n);
  sort_columns(a, partners.data());
  // QR runs on matrix products and has half the work, so it takes the extra rows away first.
  const Scratch<double> taus(n);
  const Reflectors q = triangularize(a, taus.data());
  const OwnedColumns r(n, n);
  copy_upper_triangle(a, r);
  if (!factor_directly(r, u.corner(v.rows, n), s, v)) return false;
  if (v.rows == 0) return true;
  q.apply(u);
  for (size_t column = 0; column < n; ++column) {
    for (size_t j = n; j-- > 0;) std::swap(v(j, column), v(partners[j], column));
  }
  return true;
}

}  // namespace

Outcome factor_svd(const double* a, size_t m, size_t n, bool full, double* u, double* s,
                   double* vh) {
  if (!std::isfinite(largest_magnitude(a, m * n))) return Outcome::kNotFinite;
  // A wide matrix is factored as its transpose.
  const bool is_wide = m < n;
  const size_t rows = std::max(m, n);
  const size_t k = std::min(m, n);
  const OwnedColumns tall(rows, k);
  read_matrix(a, tall, is_wide);
  const int exponent = normalize(tall.data, m * n);

  const OwnedColumns left(u ? rows : 0, full ? rows : k, OwnedColumns::Start::kIdentity);
  const OwnedColumns right(u ? k : 0, k, OwnedColumns::Start::kIdentity);
  if (k > 0 && !factor_tall(tall, left, s, right)) return Outcome::kNoConvergence;
  scale_by_power_of_two(exponent, s, k);
  write_matrix(is_wide ? right : left, u);
  write_matrix(is_wide ? left : right, vh, true);
  return Outcome::kFactored;
}

}  // namespace nd::kernels
