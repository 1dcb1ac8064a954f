#include "kernels/linalg/expm.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <iterator>

#include "core/buffer.h"
#include "kernels/linalg/from_lu.h"
#include "kernels/linalg/lu.h"
#include "kernels/linalg/solve_run.h"

// gemm does the work here, sums of matrices included, so the rest is compiled for size.
#pragma clang attribute push(__attribute__((minsize)), apply_to = function)

namespace nd::kernels {
namespace {

/// A degree of the Padé approximant, and the largest ‖Aᵏ‖^(1/k) at which it is exact to rounding.
struct Degree {
  int m;
  double reach;
};
constexpr Degree kDegrees[] = {
    {3, 1.495585217958292e-2},
    {5, 2.539398330063230e-1},
    {7, 9.504178996162932e-1},
    {9, 2.097847961257068},
    {13, 4.25},
};
constexpr int kTopDegree = 13;

/// The numerator's coefficients, as whole numbers: (2m - k)! / (k!·(m - k)!).
void pade_coefficients(int m, double* coefficients) {
  uint64_t value = 1;
  for (int k = m; k >= 0; --k) {
    coefficients[k] = static_cast<double>(value);
    value = value * k * (2 * m - k + 1) / (m - k + 1);
  }
}

/// (eˣ - eʸ) / (x - y), without cancellation.
double divided_difference(double x, double y) {
  const double gap = std::abs(x - y);
  return std::exp(std::max(x, y)) * (gap == 0 ? 1 : -std::expm1(-gap) / gap);
}

class Exponential {
 public:
  explicit Exponential(size_t n)
      : n_(n), area_(n * n), space_(uint64_t{kSlots} * area_ + 2 * n), order_(n) {
    std::memset(slot(kIdentity), 0, area_ * sizeof(double));
    for (size_t i = 0; i < n; ++i) slot(kIdentity)[i * (n + 1)] = 1;
  }

  void compute(const double* a, double* result) {
    const bool upper = is_zero_below_diagonal(matrix(a));
    const bool lower = is_zero_below_diagonal(matrix(a).transposed());
    if (upper && lower) {
      std::memset(result, 0, area_ * sizeof(double));
      for (size_t i = 0; i < area_; i += n_ + 1) result[i] = std::exp(a[i]);
      return;
    }
    // An upper triangle needs no row exchanges, so its zeros stay exact.
    const StridedMatrix<double> source = lower ? matrix(a).transposed() : matrix(a);
    copy(source, slot(kA));
    norm_ = one_norm(slot(kA));
    if (std::isinf(norm_)) return std::fill(result, result + area_, NAN);

    int squarings = 0;
    approximate(choose_degree(squarings));
    double* x = slot(kOdd);
    double* spare = slot(kEven);
    for (;; std::swap(x, spare)) {
      if (upper || lower) restore_diagonals(source, squarings, x);
      if (squarings-- == 0) break;
      multiply(x, x, spare);
    }
    copy(lower ? matrix(x).transposed() : matrix(x), result);
  }

 private:
  enum Slot : uint8_t { kIdentity, kA2, kA4, kA6, kA8, kA, kEven, kOdd, kWork, kSlots };

  double* slot(size_t index) const { return space_.data() + index * area_; }
  StridedMatrix<double> matrix(const double* x) const { return {x, static_cast<ptrdiff_t>(n_), 1}; }

  void copy(StridedMatrix<double> source, double* target) const {
    for (size_t i = 0; i < n_; ++i) {
      for (size_t j = 0; j < n_; ++j) *target++ = *source.at(i, j);
    }
  }

  void multiply(const double* x, const double* y, double* product,
                GemmMode mode = GemmMode::kAssign) const {
    gemm(mode, n_, n_, n_, matrix(x), matrix(y), product, n_);
  }

  /// The sum of `count` consecutive slots, each times every other one of the coefficients.
  void combine(const double* coefficients, Slot first, size_t count, double* sum,
               GemmMode mode = GemmMode::kAssign) const {
    gemm<double>(mode, 1, area_, count, {coefficients, 0, 2},
                 {slot(first), static_cast<ptrdiff_t>(area_), 1}, sum, area_);
  }

  void scale(Slot index, int exponent) const {
    const double factor = std::ldexp(1.0, exponent);
    for (double *x = slot(index), *end = x + area_; x != end; ++x) *x *= factor;
  }

  bool is_zero_below_diagonal(StridedMatrix<double> x) const {
    for (size_t i = 1; i < n_; ++i) {
      for (size_t j = 0; j < i; ++j) {
        if (*x.at(i, j) != 0) return false;
      }
    }
    return true;
  }

  /// Infinite if any element is NaN.
  double one_norm(const double* x) const {
    double largest = 0;
    for (size_t j = 0; j < n_; ++j) {
      double sum = 0;
      for (size_t i = j; i < area_; i += n_) sum += std::abs(x[i]);
      largest = std::isnan(sum) ? INFINITY : std::max(largest, sum);
    }
    return largest;
  }

  /// ‖Aᵏ‖^(1/k), given Aᵏ.
  double root_norm(Slot power, int k) const {
    return std::min(norm_, std::exp2(std::log2(one_norm(slot(power))) / k));
  }

  void make_powers() const {
    multiply(slot(kA), slot(kA), slot(kA2));
    multiply(slot(kA2), slot(kA2), slot(kA4));
    multiply(slot(kA2), slot(kA4), slot(kA6));
  }

  /// The halvings of A that keep rounding in the approximant of degree m below the unit roundoff,
  /// judged by the norm of |A|^(2m + 1). It may be negative.
  double halvings_for_rounding(int m) const {
    double coefficients[kTopDegree + 1];
    pade_coefficients(m, coefficients);
    const double allowed = std::log2(coefficients[0] * coefficients[0] * (2 * m + 1)) - 53;
    if (2 * m * std::log2(norm_) <= allowed) return 0;

    double* const magnitudes = slot(kWork);
    for (size_t i = 0; i < area_; ++i) magnitudes[i] = std::abs(slot(kA)[i]);
    double* const sums = slot(kSlots);
    double* const next = sums + n_;
    std::fill(sums, next, 1.0);
    double log_growth = -std::log2(norm_);
    for (int k = 0; k <= 2 * m; ++k) {
      gemm(GemmMode::kAssign, 1, n_, n_, matrix(sums), matrix(magnitudes), next, n_);
      const double largest = *std::max_element(next, next + n_);
      if (largest == 0) return 0;
      for (size_t j = 0; j < n_; ++j) sums[j] = next[j] / largest;
      log_growth += std::log2(largest);
    }
    return std::ceil((log_growth - allowed) / (2 * m));
  }

  /// Leaves A and its even powers halved `squarings` times.
  int choose_degree(int& squarings) const {
    make_powers();
    const double root6 = root_norm(kA6, 6);
    double root8 = 0;
    double size = std::max(root_norm(kA4, 4), root6);
    for (const auto [m, reach] : kDegrees) {
      if (m == 7) {
        multiply(slot(kA4), slot(kA4), slot(kA8));
        root8 = root_norm(kA8, 8);
        size = std::max(root6, root8);
      }
      if (m < kTopDegree && size <= reach && halvings_for_rounding(m) <= 0) return m;
    }
    multiply(slot(kA4), slot(kA6), slot(kWork));
    size = std::min(size, std::max(root8, root_norm(kWork, 10)));
    const double halvings = std::fmax(std::ceil(std::log2(size / std::end(kDegrees)[-1].reach)),
                                      halvings_for_rounding(kTopDegree));
    // No finite norm needs more than the exponent range.
    squarings = static_cast<int>(std::clamp(halvings, 0.0, 1024.0));
    scale(kA, -squarings);
    constexpr double kPowersMayOverflow = 1e40;
    if (norm_ > kPowersMayOverflow) {
      make_powers();
    } else {
      for (const Slot power : {kA2, kA4, kA6}) scale(power, -2 * power * squarings);
    }
    return kTopDegree;
  }

  /// The terms of every other degree, from the one whose coefficient is first.
  void sum_terms(int m, const double* coefficients, double* sum) const {
    combine(coefficients, kIdentity, m < kTopDegree ? m / 2 + 1 : 4, sum);
    if (m < kTopDegree) return;
    combine(coefficients + 8, kA2, 3, slot(kA8));
    multiply(slot(kA6), slot(kA8), sum, GemmMode::kAdd);
  }

  /// Leaves I + 2·(V - U)⁻¹·U in kOdd, for the numerator's even part V and odd part U.
  void approximate(int m) const {
    double coefficients[kTopDegree + 1];
    pade_coefficients(m, coefficients);
    double* const denominator = slot(kEven);
    double* const x = slot(kOdd);
    sum_terms(m, coefficients, denominator);
    sum_terms(m, coefficients + 1, x);
    multiply(slot(kA), x, slot(kWork));
    constexpr double kOne = 1;
    combine(&kOne, kWork, 1, denominator, GemmMode::kSubtract);
    scale(kWork, 1);

    lu_factor(denominator, 1, n_, denominator, order_.data());
    permute_rows<double>(false, 1, n_, n_, {matrix(slot(kWork)), 0}, {{order_.data(), 1, 1}, 0}, x);
    solve_run<double>(Triangle::kLower, Diagonal::kUnit, 1, n_, n_, {matrix(denominator), 0}, x);
    solve_run<double>(Triangle::kUpper, Diagonal::kStored, 1, n_, n_, {matrix(denominator), 0}, x);
    for (size_t i = 0; i < area_; i += n_ + 1) x[i] += 1;
  }

  /// Two diagonals of the exponential of a triangle have closed forms, which stop errors growing.
  void restore_diagonals(StridedMatrix<double> upper, int halvings, double* x) const {
    const auto halved = [&](size_t i, size_t j) { return std::ldexp(*upper.at(i, j), -halvings); };
    for (size_t i = 0; i < n_; ++i, x += n_ + 1) {
      x[0] = std::exp(halved(i, i));
      if (i + 1 == n_) break;
      const double above = halved(i, i + 1);
      x[1] = above == 0 ? 0 : above * divided_difference(halved(i, i), halved(i + 1, i + 1));
    }
  }

  size_t n_;
  size_t area_;
  Scratch<double> space_;  // the slots, then two vectors
  Scratch<int32_t> order_;
  double norm_ = 0;
};

}  // namespace

void expm(const double* input, size_t batch, size_t n, double* output) {
  Exponential exponential(n);
  for (size_t i = 0; i < batch; ++i) exponential.compute(input + i * n * n, output + i * n * n);
}

}  // namespace nd::kernels

#pragma clang attribute pop
