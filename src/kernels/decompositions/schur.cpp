// The QR algorithm: a reduction to Hessenberg form, and then shifted steps until that is
// triangular.
#include "kernels/decompositions/schur.h"

#include <algorithm>

#include "kernels/decompositions/francis.h"
#include "kernels/decompositions/householder.h"
#include "kernels/decompositions/vectors.h"

namespace nd::kernels::schur {
namespace {

/// Counts of steps since the last eigenvalue was found.
constexpr size_t kExceptionalPeriod = 10;
constexpr size_t kPatientSteps = 60;
constexpr size_t kMaxSteps = 1000;

/// Keeps the elements of a row from sharing a set of the processor's cache.
constexpr size_t kPadding = 2;

/// Of the eigenvalues of [[d + 2p, b], [c, d]], the one farther from d, less d.
Complex far_offset(Complex p, Complex b, Complex c) {
  const double mean = std::sqrt(size_of(b)) * std::sqrt(size_of(c));
  if (mean == 0) return p + p;
  const int power = std::ilogb(size_of(p) + mean);
  p = scaled(p, -power);
  const Complex root = square_root(times(p, p) + times(scaled(b, -power), scaled(c, -power)));
  return scaled(p[0] * root[0] + p[1] * root[1] < 0 ? p - root : p + root, power);
}

/// The other eigenvalue, less d.
Complex near_offset(Complex far, Complex b, Complex c) {
  return size_of(far) == 0 ? far : -times(quotient(b, far), c);
}

/// z over its modulus, which is accurate for a subnormal z too. That of 0 is 1.
Complex direction(Complex z) {
  if (size_of(z) == 0) return Complex{1, 0};
  z /= size_of(z);
  return z / std::sqrt(z[0] * z[0] + z[1] * z[1]);
}

}  // namespace

void add_product(SquareMatrix a, const Complex* x, Complex* y) {
  for (size_t i = 0; i < a.n; ++i) {
    Complex sum = y[i];
    for (size_t j = 0; j < a.n; ++j) sum += times(element_of(a, i, j), x[j]);
    y[i] = sum;
  }
}

Form::Form(size_t size) : n(size), stack_(2 * (2 * size + kPadding), size), rows_(size) {}

Complex Form::at(size_t row, size_t column) const {
  return is_real ? Complex{real_(row, column), 0} : t(column)[row];
}

/// The similarity in rows and columns k and k + 1 that takes (x, y) to the first axis.
void Form::rotate_real(size_t k, double x, double y) {
  const Complex unit = direction(Complex{x, y});
  const Rotation rotation{unit[0], unit[1]};
  for (size_t j = k; j < n; ++j) rotate(rotation, &real_(k, j), &real_(k + 1, j), 1);
  rotate(rotation, real_[k] - n, real_[k + 1] - n, n + k);
  // On their own, these round the same way wherever the block lies.
  rotate(rotation, &real_(k, k), &real_(k, k + 1), 2);
}

void Form::rotate_complex(size_t k, Complex x, Complex y, size_t first_column, size_t last_row) {
  const double size = size_of(x) + size_of(y);
  if (size_of(y) == 0) return;
  const Complex unit = direction(Complex{modulus(x / size), modulus(y / size)});
  const Complex s = times(direction(x), conjugate(direction(y))) * unit[1];
  Complex* const row = t(first_column) + k;
  rotate_pairs(unit[0], s, row, row + 1, n - first_column, stack_.stride / 2);
  const size_t skipped = is_whole_ ? 0 : n;
  rotate_pairs(unit[0], conjugate(s), z(k) + skipped, z(k + 1) + skipped,
               n + last_row + 1 - skipped, 1);
}

void Form::reduce_real() {
  const OwnedColumns work(n, 2);
  double* const taus = work[0];
  double* const sums = work[1];
  for (size_t j = 0; j + 2 < n; ++j) {
    const size_t length = n - j - 1;
    double* const v = &real_(j + 1, j);
    const double tau = taus[j] = make_reflector(v, length);
    if (tau == 0) continue;
    const Columns right = real_.from(0, j + 1);
    std::copy_n(right[0], n, sums);
    for (size_t k = 1; k < length; ++k) add_scaled(v[k], right[k], sums, n);
    for (size_t k = 0; k < length; ++k) add_scaled(k == 0 ? -tau : -tau * v[k], sums, right[k], n);
    reflect_columns(v, tau, right.from(j + 1, 0));
  }
  if (is_whole_ && n > 2) {
    const Columns vectors{real_.data - n, n, n, real_.stride};
    Reflectors{real_.corner(n, n - 2).from(1, 0), taus}.apply_to_identity(vectors.from(1, 1));
  }
  for (size_t j = 0; j + 2 < n; ++j) std::fill(real_[j] + j + 2, real_[j] + n, 0.0);
}

void Form::reduce_complex() {
  for (size_t j = 0; j + 2 < n; ++j) {
    for (size_t i = n - 1; i > j + 1; --i) {
      rotate_complex(i - 1, t(j)[i - 1], t(j)[i], j, n - 1);
      t(j)[i] = Complex{};
    }
  }
}

/// Whether the element left of the diagonal may become 0. Beyond the floor, this is the test of
/// Ahues and Tisseur, which spares the small eigenvalues of a graded matrix.
bool Form::is_negligible(size_t row, double floor) const {
  const double below = size_of(at(row, row - 1));
  if (below <= floor) return true;
  const double last = size_of(at(row, row));
  double nearby = size_of(at(row - 1, row - 1)) + last;
  if (nearby == 0 && row > 1) nearby = size_of(at(row - 1, row - 2));
  if (below > kEpsilon * nearby) return false;
  const double above = size_of(at(row - 1, row));
  const double gap = size_of(at(row - 1, row - 1) - at(row, row));
  const double scale = below + above + last + gap;
  return below * (above / scale) <= std::max(kTiny, kEpsilon * last * (gap / scale));
}

/// Wilkinson's shift. Some matrices, such as cyclic permutations, are its fixed points, so now and
/// then a shift of the right size and no meaning takes its place.
Complex Form::shift_for(size_t first, size_t last, size_t steps) const {
  if (steps % kExceptionalPeriod == 0) {
    const size_t k = steps % (2 * kExceptionalPeriod) == 0 ? last - 1 : first;
    return at(k, k) + size_of(at(k + 1, k)) * Complex{0.75, 0.5 + 0x1p-7 * (steps % 61)};
  }
  const Complex b = at(last - 1, last);
  const Complex c = at(last, last - 1);
  const Complex d = at(last, last);
  return d + near_offset(far_offset((at(last - 1, last - 1) - d) / 2, b, c), b, c);
}

/// Makes a real 2×2 block triangular, or else gives it equal elements on its diagonal.
void Form::standardize_block(size_t k) {
  const Columns block = real_.from(k, k);
  // Rounding in the first turn may make the eigenvalues real.
  for (int turn = 0; turn < 2; ++turn) {
    const double d = block(1, 1);
    const double p = (block(0, 0) - d) / 2;
    const Complex b = at(k, k + 1);
    const Complex c = at(k + 1, k);
    const Complex far = far_offset(Complex{p, 0}, b, c);
    if (far[1] == 0) {
      rotate_real(k, far[0], c[0]);
      block(0, 0) = d + far[0];
      block(1, 0) = 0;
      block(1, 1) = d + near_offset(far, b, c)[0];
      return;
    }
    if (p == 0) return;
    const double sum = b[0] + c[0];
    rotate_real(k, std::abs(sum) + std::hypot(sum, 2 * p), sum < 0 ? 2 * p : -2 * p);
    block(0, 0) = block(1, 1) = d + p;
  }
}

bool Form::iterate() {
  size_t steps = 0;
  for (size_t end = n; end > 0;) {
    const size_t last = end - 1;
    size_t first = last;
    // An iteration that is stuck settles for an error that is small beside the whole matrix.
    const double floor = steps > kPatientSteps ? kEpsilon * largest_ : kTiny;
    while (first > 0 && !is_negligible(first, floor)) --first;
    if (first > 0 && is_real) real_(first, first - 1) = 0;
    if (first > 0) t(first - 1)[first] = Complex{};

    if (first == last || (is_real && first + 1 == last)) {
      if (first < last) standardize_block(first);
      end = first;
      steps = 0;
      continue;
    }
    if (++steps > kMaxSteps) return false;
    const Complex shift = shift_for(first, last, steps);
    if (is_real) {
      francis_step(real_, first, last, shift[0], shift[1], is_whole_);
      continue;
    }
    rotate_complex(first, t(first)[first] - shift, t(first)[first + 1], first,
                   std::min(first + 2, last));
    for (size_t k = first + 1; k < last; ++k) {
      rotate_complex(k, t(k - 1)[k], t(k - 1)[k + 1], k - 1, std::min(k + 2, last));
      t(k - 1)[k + 1] = Complex{};
    }
  }
  return true;
}

Outcome Form::factor(SquareMatrix a, Goal goal, bool keeps_blocks) {
  if (!load(a, goal != Goal::kUnitary)) return Outcome::kNotFinite;
  is_whole_ = goal != Goal::kValues;
  const OwnedColumns real(2 * n + kPadding, is_real ? n : 0);
  for (size_t j = 0; j < real.count; ++j) {
    for (size_t i = 0; i < 2 * n; ++i) real(i, j) = z(j)[i][0];
  }
  real_ = real.corner(2 * n, real.count).from(n, 0);
  is_real ? reduce_real() : reduce_complex();
  if (!iterate()) return Outcome::kNoConvergence;
  for (size_t j = 0; j < real.count; ++j) {
    for (size_t i = 0; i < 2 * n; ++i) z(j)[i] = Complex{real(i, j), 0};
  }
  if (!keeps_blocks) split_blocks();
  return Outcome::kFactored;
}

void Form::split_blocks() {
  for (size_t k = 0; k + 1 < n; ++k) {
    if (size_of(t(k)[k + 1]) == 0) continue;
    const Complex offset = far_offset(Complex{}, t(k + 1)[k], t(k)[k + 1]);
    const Complex value{t(k)[k][0], offset[1]};
    rotate_complex(k, t(k + 1)[k], offset, k, k + 1);
    t(k)[k] = value;
    t(k)[k + 1] = Complex{};
    t(k + 1)[k + 1] = conjugate(value);
  }
}

}  // namespace nd::kernels::schur

namespace nd::kernels {

Outcome factor_schur(SquareMatrix a, size_t parts, double* t, double* z) {
  schur::Form form(a.n);
  const Outcome outcome = form.factor(a, schur::Form::Goal::kUnitary, parts == 1);
  if (outcome != Outcome::kFactored) return outcome;
  for (size_t j = 0; j < a.n; ++j) {
    for (size_t i = 0; i < a.n; ++i) {
      schur::put(schur::scaled(form.t(j)[i], form.exponent), t, i * a.n + j, parts);
      schur::put(form.z(j)[i], z, form.place(i) * a.n + j, parts);
    }
  }
  return outcome;
}

}  // namespace nd::kernels
