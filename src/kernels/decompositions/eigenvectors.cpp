// Eigenvectors of the triangular Schur form by back substitution, taken back to the given matrix.
#include <algorithm>
#include <climits>
#include <optional>

#include "kernels/decompositions/schur.h"
#include "kernels/decompositions/vectors.h"

namespace nd::kernels::schur {
namespace {

/// The eigenvector of T for column k, in the first k + 1 elements of x.
void substitute(const Form& form, size_t k, Complex* x) {
  const Complex value = form.t(k)[k];
  // A repeated eigenvalue is moved by a rounding error.
  const double least = std::max(kEpsilon * size_of(value), kTiny);
  for (size_t i = 0; i < k; ++i) x[i] = -form.t(k)[i];
  x[k] = Complex{1, 0};
  for (size_t i = k; i-- > 0;) {
    Complex gap = form.t(i)[i] - value;
    if (size_of(gap) < least) gap = Complex{least, 0};
    const Complex sum = x[i];
    const double room = size_of(gap) / size_of(sum);
    if (room < 0x1p-30) {
      // The whole vector shrinks, so that it cannot overflow.
      for (size_t j = 0; j <= k; ++j) x[j] *= room;
      x[i] = quotient(sum / size_of(sum), gap / size_of(gap));
    } else {
      x[i] = quotient(sum, gap);
    }
    add_multiple(-x[i], form.t(i), x, i);
  }
}

/// Undoes the balancing of y, into a unit vector whose largest element is real and positive.
void restore(const Form& form, const Complex* y, bool is_real, Complex* v) {
  const size_t n = form.n;
  int top = INT_MIN / 2;
  for (size_t i = 0; i < n && form.reach > 0; ++i) {
    if (size_of(y[i]) > 0) top = std::max(top, std::ilogb(size_of(y[i])) + form.scale(i));
  }
  for (size_t i = 0; i < n; ++i) {
    v[form.place(i)] = form.reach > 0 ? scaled(y[i], form.scale(i) - top) : y[i];
  }
  // The first of those that tie, so that rounding does not choose.
  size_t pivot = 0;
  double largest = 0;
  for (size_t i = 0; i < n; ++i) {
    const double square = v[i][0] * v[i][0] + v[i][1] * v[i][1];
    if (square <= largest) continue;
    largest = square * (1 + 0x1p-30);
    pivot = i;
  }
  const Complex turn = conjugate(v[pivot]);
  for (size_t i = 0; i < n; ++i) {
    v[i] = times(turn, v[i]);
    if (is_real || i == pivot) v[i][1] = 0;
  }
  const double norm = euclidean_norm(parts_of(v), 2 * n);
  for (size_t i = 0; i < n; ++i) v[i] /= norm;
}

Complex value_at(const Form& form, size_t k) { return scaled(form.t(k)[k], form.exponent); }

/// Balancing makes eigenvalues more accurate, but it can spoil a vector. Such a one is taken from
/// the form that is not scaled, at the nearest eigenvalue.
class Vectors {
 public:
  explicit Vectors(SquareMatrix a) : a_(a), work_(4 * a.n) {}

  /// Returns false if some eigenvalue has no good vector in either form.
  bool write(const Form& form, double* vectors) {
    Complex* const v = work_.data();
    for (size_t k = 0; k < a_.n; ++k) {
      const Complex value = value_at(form, k);
      const double imaginary = form.t(k)[k][1];
      if (form.is_real && imaginary < 0) {
        for (size_t i = 0; i < a_.n; ++i) v[i][1] = 0 - v[i][1];
      } else {
        const bool is_real = form.is_real && imaginary == 0;
        find(form, k, is_real);
        if (form.reach > 1 && !belongs_to(value) && !replace(value, is_real)) return false;
      }
      for (size_t i = 0; i < a_.n; ++i) put(v[i], vectors, i * a_.n + k, 2);
    }
    return true;
  }

 private:
  /// The vector goes into the first column of the work space.
  void find(const Form& form, size_t k, bool is_real) const {
    Complex* const x = &work_[a_.n];
    Complex* const y = x + a_.n;
    substitute(form, k, x);
    std::fill_n(y, a_.n, Complex{});
    for (size_t j = 0; j <= k; ++j) add_multiple(x[j], form.z(j), y, a_.n);
    restore(form, y, is_real, work_.data());
  }

  /// Whether A·v - value·v is within a few rounding errors of A.
  bool belongs_to(Complex value) const {
    const size_t n = a_.n;
    Complex* const residual = &work_[n];
    std::fill_n(residual, n, Complex{});
    add_multiple(-value, work_.data(), residual, n);
    add_product(a_, work_.data(), residual);
    return euclidean_norm(parts_of(residual), 2 * n) <=
           8 * kEpsilon * static_cast<double>(n) * largest_magnitude(a_.data, n * n * a_.parts);
  }

  bool replace(Complex value, bool is_real) {
    // The eigenvalues of the unscaled form whose vectors are still free.
    Complex* const free = &work_[3 * a_.n];
    if (!unscaled_) {
      if (unscaled_.emplace(a_.n).factor(a_, Form::Goal::kUnitary) != Outcome::kFactored)
        return false;
      for (size_t k = 0; k < a_.n; ++k) free[k] = value_at(*unscaled_, k);
    }
    size_t nearest = 0;
    for (size_t k = 1; k < a_.n; ++k) {
      if (size_of(free[k] - value) < size_of(free[nearest] - value)) nearest = k;
    }
    free[nearest][0] = INFINITY;
    find(*unscaled_, nearest, is_real);
    return belongs_to(value);
  }

  SquareMatrix a_;
  Scratch<Complex> work_;
  std::optional<Form> unscaled_;
};

Outcome decompose(SquareMatrix a, Form::Goal goal, double* w, double* v) {
  Form form(a.n);
  const Outcome outcome = form.factor(a, goal);
  if (outcome != Outcome::kFactored) return outcome;
  for (size_t k = 0; k < a.n; ++k) put(value_at(form, k), w, k, 2);
  return !v || Vectors(a).write(form, v) ? outcome : decompose(a, Form::Goal::kUnitary, w, v);
}

}  // namespace
}  // namespace nd::kernels::schur

namespace nd::kernels {

Outcome factor_eigen(SquareMatrix a, double* w, double* v) {
  return schur::decompose(a, v ? schur::Form::Goal::kBalanced : schur::Form::Goal::kValues, w, v);
}

}  // namespace nd::kernels
