// Householder reflections take a complex matrix to a real tridiagonal or bidiagonal one, which the
// real kernels then factor.
#include "kernels/complex/decompositions.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "kernels/complex/number.h"
#include "kernels/decompositions/vectors.h"

namespace nd::kernels::complex {
namespace {

/// Contiguous, and zero at first.
class Matrix {
 public:
  [[gnu::noinline]] Matrix(size_t rows, size_t columns)
      : rows(rows), columns(columns), elements_(allocate_complexes(uint64_t{rows} * columns)) {
    std::memset(parts(), 0, rows * columns * sizeof(Complex));
  }

  Complex* operator[](size_t row) const { return elements_.get() + row * columns; }
  double* parts() const { return reinterpret_cast<double*>(elements_.get()); }

  /// These two take a matrix of this shape, or the conjugate transpose of one.
  void read(const double* source, bool is_adjoint) const {
    move(reinterpret_cast<const Complex*>(source), rows, columns, is_adjoint, (*this)[0]);
  }
  void write(double* target, bool is_adjoint) const {
    move((*this)[0], is_adjoint ? columns : rows, is_adjoint ? rows : columns, is_adjoint,
         reinterpret_cast<Complex*>(target));
  }

  /// Scales it so that no square overflows. False if it is not finite.
  bool prepare(int& exponent) const {
    if (!std::isfinite(largest_magnitude(parts(), 2 * rows * columns))) return false;
    exponent = normalize(parts(), 2 * rows * columns);
    return true;
  }

  const size_t rows;
  const size_t columns;

 private:
  [[gnu::noinline]] static void move(const Complex* source, size_t rows, size_t columns,
                                     bool is_adjoint, Complex* target) {
    for (size_t i = 0; i < rows; ++i) {
#pragma clang loop unroll(disable)
      for (size_t j = 0; j < columns; ++j) {
        *target++ = is_adjoint ? conjugate(source[j * rows + i]) : source[i * columns + j];
      }
    }
  }

  Complexes elements_;
};

/// The product H₀·H₁… of reflections Hₖ = I - τ·v·vᴴ, where v is 0 before element k + shift and 1
/// there.
class Reflections {
 public:
  Reflections(size_t count, size_t length, size_t shift)
      : vectors_(count, length), factors_(1, count), shift_(shift) {}

  /// Makes the next one, whose adjoint clears the rest of the column, or which itself clears the
  /// rest of the row. Gives the real number that is left.
  [[gnu::noinline]] double add(const Matrix& a, bool is_row) {
    const size_t k = count_++;
    Complex* const v = vectors_[k] + k + shift_;
    const size_t length = vectors_.columns - k - shift_;
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < length; ++i) {
      v[i] = is_row ? conjugate(a[k][k + shift_ + i]) : a[k + shift_ + i][k];
    }
    auto* const parts = reinterpret_cast<double*>(v);
    if (largest_magnitude(parts + 1, 2 * length - 1) == 0) return parts[0];
    const int exponent = normalize(parts, 2 * length);
    const Complex first = v[0];
    const double left = -std::copysign(euclidean_norm(parts, 2 * length), first[0]);
    const Complex gap = first - Complex{left, 0};
    factors_[0][k] = gap / -left;
    const Complex scale = quotient(Complex{1, 0}, gap);
#pragma clang loop unroll(disable)
    for (size_t i = 1; i < length; ++i) v[i] = times(v[i], scale);
    v[0] = Complex{1, 0};
    return std::ldexp(left, exponent);
  }

  /// Multiplies the columns after k by the adjoint of reflection k.
  void reduce_columns(size_t k, const Matrix& a) const {
    reflect(k, conjugate(factors_[0][k]), a, k + 1);
  }

  /// Multiplies the rows after k by reflection k.
  [[gnu::noinline]] void reduce_rows(size_t k, const Matrix& a) const {
    const size_t first = k + shift_;
    const size_t length = a.columns - first;
    const Complex* const v = vectors_[k] + first;
    const Matrix conjugates(length, 1);
    conjugates.read(reinterpret_cast<const double*>(v), true);
    for (size_t i = k + 1; i < a.rows; ++i) {
      add_scaled(-times(dot(a[i] + first, v, length), factors_[0][k]), conjugates[0], a[i] + first,
                 length);
    }
  }

  /// Writes the product times a matrix that begins with the real size×size corner, or its
  /// transpose, and goes on as the identity does.
  [[gnu::noinline]] void write_times(const double* corner, size_t size, bool is_transposed,
                                     size_t columns, double* target, bool as_adjoint) const {
    const Matrix product(vectors_.columns, columns);
    for (size_t j = 0; j < columns; ++j) {
      product[j][j] = Complex{1, 0};
#pragma clang loop unroll(disable)
      for (size_t i = 0; j < size && i < size; ++i) {
        product[i][j] = Complex{corner[is_transposed ? j * size + i : i * size + j], 0};
      }
    }
    for (size_t k = count_; k-- > 0;) reflect(k, factors_[0][k], product, 0);
    product.write(target, as_adjoint);
  }

 private:
  [[gnu::noinline]] static Complex dot(const Complex* x, const Complex* y, size_t n) {
    Complex sum = {};
#pragma clang loop unroll(disable)
    for (size_t i = 0; i < n; ++i) sum += times(x[i], y[i]);
    return sum;
  }

  [[gnu::noinline]] void reflect(size_t k, Complex factor, const Matrix& a, size_t first) const {
    const size_t length = a.columns - first;
    const Matrix sums(1, length);
    const Complex* const v = vectors_[k];
    for (size_t i = k + shift_; i < a.rows; ++i)
      add_scaled(conjugate(v[i]), a[i] + first, sums[0], length);
    for (size_t i = k + shift_; i < a.rows; ++i)
      add_scaled(-times(v[i], factor), sums[0], a[i] + first, length);
  }

  Matrix vectors_;
  Matrix factors_;
  size_t shift_;
  size_t count_ = 0;
};

}  // namespace

Outcome factor_qr(const double* a, size_t m, size_t n, size_t inner, double* q, double* r) {
  const Matrix work(m, n);
  work.read(a, false);
  int exponent = 0;
  if (!work.prepare(exponent)) return Outcome::kNotFinite;
  const size_t count = std::min(m, n);
  Reflections left(count, m, 0);
  std::memset(r, 0, inner * n * sizeof(Complex));
  for (size_t k = 0; k < count; ++k) {
    work[k][k] = Complex{left.add(work, false), 0};
    left.reduce_columns(k, work);
    std::memcpy(r + 2 * k * (n + 1), work[k] + k, (n - k) * sizeof(Complex));
  }
  scale_by_power_of_two(exponent, r, 2 * inner * n);
  left.write_times(nullptr, 0, false, inner, q, false);
  return Outcome::kFactored;
}

// A wide matrix is factored as its adjoint, so U and V change places.
Outcome factor_svd(const double* a, size_t m, size_t n, bool full, double* u, double* s,
                   double* vh) {
  const bool is_wide = m < n;
  if (is_wide) std::swap(m, n);
  const Matrix work(m, n);
  work.read(a, is_wide);
  int exponent = 0;
  if (!work.prepare(exponent)) return Outcome::kNotFinite;
  Reflections left(n, m, 0);
  Reflections right(n, n, 1);
  const Matrix reals(2 * n, n);
  double* const bidiagonal = reals.parts();
  double* const real_u = u ? bidiagonal + n * n : nullptr;
  double* const real_vh = u ? real_u + n * n : nullptr;
  for (size_t k = 0; k < n; ++k) {
    bidiagonal[k * (n + 1)] = left.add(work, false);
    if (k + 1 == n) break;
    left.reduce_columns(k, work);
    bidiagonal[k * (n + 1) + 1] = right.add(work, true);
    right.reduce_rows(k, work);
  }
  const Outcome outcome = kernels::factor_svd(bidiagonal, n, n, false, real_u, s, real_vh);
  scale_by_power_of_two(exponent, s, n);
  if (!u) return outcome;
  left.write_times(real_u, n, false, full ? m : n, is_wide ? vh : u, is_wide);
  right.write_times(real_vh, n, true, n, is_wide ? u : vh, !is_wide);
  return outcome;
}

Outcome factor_hermitian(const double* a, size_t n, bool lower, double* w, double* v) {
  const Matrix work(n, n);
  work.read(a, !lower);
  for (size_t i = 0; i < n; ++i) {
    work[i][i][1] = 0;
#pragma clang loop unroll(disable)
    for (size_t j = 0; j < i; ++j) work[j][i] = conjugate(work[i][j]);
  }
  int exponent = 0;
  if (!work.prepare(exponent)) return Outcome::kNotFinite;
  Reflections both(n, n, 1);
  const Matrix reals(n, n);
  double* const tridiagonal = reals.parts();
  double* const real_v = v ? tridiagonal + n * n : nullptr;
  for (size_t k = 0; k < n; ++k) {
    tridiagonal[k * (n + 1)] = work[k][k][0];
    if (k + 1 == n) break;
    tridiagonal[k * (n + 1) + n] = both.add(work, false);
    both.reduce_columns(k, work);
    both.reduce_rows(k, work);
  }
  const Outcome outcome = factor_symmetric(tridiagonal, n, true, w, real_v);
  scale_by_power_of_two(exponent, w, n);
  if (v) both.write_times(real_v, n, false, n, v, false);
  return outcome;
}

}  // namespace nd::kernels::complex
