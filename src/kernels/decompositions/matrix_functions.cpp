// Functions of a matrix through its Schur form: f(A) = Z·f(T)·Zᴴ.
#include <algorithm>
#include <numbers>

#include "kernels/decompositions/schur.h"
#include "kernels/decompositions/vectors.h"

namespace nd::kernels::schur {
namespace {

/// Gauss and Legendre's eight points in [-1, 1] are these and their negatives. The sum over them is
/// the Padé approximant of log(I + R), which is exact to rounding while R's 1-norm is this small.
constexpr double kPoints[] = {0.1834346424956498, 0.5255324099163290, 0.7966664774136267,
                              0.9602898564975363};
constexpr double kWeights[] = {0.3626837833783620, 0.3137066458778873, 0.2223810344533745,
                               0.1012285362903763};
constexpr double kPadeRadius = 0.3;

/// Each root about halves what is off the diagonal, which is finite.
constexpr int kMaxRoots = 1100;

/// A real matrix's result has more than this only if a conjugate pair is so near the negative axis
/// that rounding decides the branch.
constexpr double kMaxImaginaryShare = 0x1p-14;

/// Björck and Hammarling's recurrence, in place. Returns false if T has no root. `noise` is the
/// rounding error of its elements.
bool take_root(const Form& form, double noise) {
  for (size_t j = 0; j < form.n; ++j) {
    Complex* const x = form.t(j);
    x[j] = square_root(x[j]);
    for (size_t i = j; i-- > 0;) {
      const Complex sum = form.t(i)[i] + x[j];
      // Between two eigenvalues of about 0, a rounding error must not grow into an element.
      if (size_of(x[i]) <= noise && size_of(x[i]) >= size_of(sum) * std::sqrt(noise)) {
        x[i] = Complex{};
        continue;
      }
      if (size_of(sum) == 0) return false;
      x[i] = quotient(x[i], sum);
      add_multiple(-x[i], form.t(i), x, i);
    }
  }
  return true;
}

/// The 1-norm of T - shift·I, near enough.
double distance(const Form& form, double shift) {
  double largest = 0;
  for (size_t j = 0; j < form.n; ++j) {
    double sum = size_of(form.t(j)[j] - Complex{shift, 0});
    for (size_t i = 0; i < j; ++i) sum += size_of(form.t(j)[i]);
    largest = std::max(largest, sum);
  }
  return largest;
}

/// Inverse scaling and squaring, in place: log(T) is 2^k times the logarithm of its 2^k-th root.
/// No eigenvalue is 0. `work` has room for three columns.
void take_logarithm(const Form& form, Complex* work) {
  const size_t n = form.n;
  Complex* const logarithms = work;
  Complex* const x = work + n;
  Complex* const total = x + n;
  for (size_t j = 0; j < n; ++j) {
    const Complex value = form.t(j)[j];
    // Adding 0 takes a negative number's angle to be π, whatever the sign of its zero.
    logarithms[j] = Complex{std::log(modulus(value)) + form.exponent * std::numbers::ln2,
                            std::atan2(value[1] + 0.0, value[0])};
  }
  int roots = 0;
  for (; roots < kMaxRoots && distance(form, 1) > kPadeRadius; ++roots) take_root(form, 0);

  // With R = T - I, each point p adds a multiple of (R + I / p)⁻¹·R. Column j needs none after it.
  for (size_t j = n; j-- > 0;) {
    std::fill_n(total, j, Complex{});
    for (size_t k = 0; k < 2 * std::size(kPoints); ++k) {
      const double inverse = 2 / (1 + (k % 2 == 0 ? kPoints[k / 2] : -kPoints[k / 2]));
      std::copy_n(form.t(j), j + 1, x);
      x[j][0] -= 1;
      for (size_t i = j + 1; i-- > 0;) {
        x[i] = quotient(x[i], form.t(i)[i] + Complex{inverse - 1, 0});
        add_multiple(-x[i], form.t(i), x, i);
      }
      add_multiple(Complex{kWeights[k / 2] / 2 * inverse, 0}, x, total, j);
    }
    for (size_t i = 0; i < j; ++i) form.t(j)[i] = scaled(total[i], roots);
    form.t(j)[j] = logarithms[j];
  }
}

/// Writes 2^exponent·Z·T·Zᴴ, without its balancing, and uses T up. Returns whether it is about
/// real.
bool write_product(const Form& form, int exponent, Complex* column, double* out, size_t parts) {
  const size_t n = form.n;
  for (size_t j = 0; j < n; ++j) {
    std::fill_n(column, n, Complex{});
    for (size_t k = 0; k <= j; ++k) add_multiple(form.t(j)[k], form.z(k), column, n);
    std::copy_n(column, n, form.t(j));
  }
  Complex sums{};
  for (size_t j = 0; j < n; ++j) {
    std::fill_n(column, n, Complex{});
    for (size_t k = 0; k < n; ++k) add_multiple(conjugate(form.z(k)[j]), form.t(k), column, n);
    for (size_t i = 0; i < n; ++i) {
      sums += Complex{std::abs(column[i][0]), std::abs(column[i][1])};
      put(scaled(column[i], exponent + form.scale(i) - form.scale(j)), out,
          form.place(i) * n + form.place(j), parts);
    }
  }
  return sums[1] <= kMaxImaginaryShare * sums[0];
}

/// Whether X·X = A for a root, or else X·A = A·X, to within rounding on one irregular vector.
bool is_consistent(bool is_root, SquareMatrix a, SquareMatrix x, Complex* work) {
  const size_t n = a.n;
  const SquareMatrix other = is_root ? x : a;
  const double size = std::sqrt(largest_magnitude(other.data, n * n * a.parts));
  const double divisor = size * largest_magnitude(x.data, n * n * a.parts);
  Complex* const probe = work;
  Complex* const once = work + n;
  Complex* const difference = once + n;
  std::fill_n(once, 2 * n, Complex{});
  for (size_t i = 0; i < n; ++i) probe[i] = Complex{1, 1 / static_cast<double>(i + 1)} / divisor;
  add_product(other, probe, once);
  add_product(x, once, difference);
  for (size_t i = 0; i < n; ++i) {
    difference[i] = -difference[i];
    once[i] = Complex{};
  }
  if (!is_root) add_product(x, probe, once);
  add_product(a, is_root ? probe : once, difference);
  return largest_magnitude(parts_of(difference), 2 * n) <=
         16 * kEpsilon * static_cast<double>(n * n) * size;
}

Outcome evaluate(bool is_root, SquareMatrix a, Form::Goal goal, double epsilon, double* out) {
  Form form(a.n);
  const Outcome outcome = form.factor(a, goal);
  if (outcome != Outcome::kFactored) return outcome;
  const double noise = epsilon * static_cast<double>(a.n) * distance(form, 0);
  for (size_t j = 0; j < a.n; ++j) {
    Complex& value = form.t(j)[j];
    if (a.parts == 1 && value[1] == 0 && value[0] < 0) {
      if (value[0] < -noise) return Outcome::kNotReal;
      value = Complex{};
    }
    if (!is_root && size_of(value) == 0) return Outcome::kSingular;
  }
  const Scratch<Complex> work(3 * a.n);
  if (!is_root) take_logarithm(form, work.data());
  if (is_root && !take_root(form, noise)) return Outcome::kSingular;
  const bool is_real =
      write_product(form, is_root ? form.exponent / 2 : 0, work.data(), out, a.parts);
  if (a.parts == 1 && !is_real) return Outcome::kNotReal;
  if (form.reach <= 1 || is_consistent(is_root, a, {out, a.n, a.parts}, work.data()))
    return outcome;
  return evaluate(is_root, a, Form::Goal::kUnitary, epsilon, out);
}

}  // namespace
}  // namespace nd::kernels::schur

namespace nd::kernels {

Outcome matrix_function(MatrixFunction function, SquareMatrix a, double epsilon, double* out) {
  return schur::evaluate(function == MatrixFunction::kSquareRoot, a, schur::Form::Goal::kBalanced,
                         epsilon, out);
}

}  // namespace nd::kernels
