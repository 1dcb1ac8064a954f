#include "kernels/decompositions/bidiagonal.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/decompositions/vectors.h"

namespace nd::kernels {
namespace {

constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

/// An element above the diagonal is dropped at this size relative to its neighbours.
constexpr double kTolerance = 2 * kEpsilon;
/// It is also dropped near underflow, where relative tests mean nothing.
constexpr double kNegligible = std::numeric_limits<double>::min() / kEpsilon;

/// A shift costs small singular values their digits, so a block whose values span more has none.
constexpr double kWidestShiftedSpan = 1e7;

/// The usual count is below 2.
constexpr uint64_t kMaxSweepsPerValue = 60;

/// The rotation that takes (x, y) to (length, 0).
Rotation rotation_onto_axis(double x, double y, double& length) {
  if (y == 0) {
    length = x;
    return {1, 0};
  }
  const double scale = std::fabs(x) + std::fabs(y) < 0x1p-400 ? 0x1p600 : 1;
  x *= scale;
  y *= scale;
  const double scaled_length = std::sqrt(x * x + y * y);
  length = scaled_length / scale;
  return {x / scaled_length, y / scaled_length};
}

/// The smaller singular value of [[f, g], [0, h]], for g other than 0.
double smaller_singular_value(double f, double g, double h) {
  const double scale = std::fabs(f) + std::fabs(g) + std::fabs(h);
  const double first = std::fabs(f) / scale;
  const double last = std::fabs(h) / scale;
  const double coupling = (g / scale) * (g / scale);
  const double sum = std::sqrt((first + last) * (first + last) + coupling);
  const double difference = std::sqrt((first - last) * (first - last) + coupling);
  return 2 * first * last / (sum + difference) * scale;
}

/// A run of the matrix with no zero above the diagonal. Sweeps converge fastest from its large end
/// to its small one. Seen from the bottom up, it is bidiagonal too, with U and V exchanged.
class Block {
 public:
  Block(double* diagonal, double* above, Columns u, Columns v, size_t first, size_t last,
        bool downwards)
      : start_(downwards ? first : last),
        step_(downwards ? 1 : -1),
        last_(static_cast<ptrdiff_t>(last - first)),
        diagonal_(diagonal + start_),
        above_(above + (downwards ? first : last - 1)),
        left_(downwards ? u : v),
        right_(downwards ? v : u) {}

  /// Either drops an element above the diagonal, or makes the last of them smaller.
  [[gnu::noinline]] void improve() {
    if (drop_if_small(last_ - 1, std::fabs(d(last_)))) return;
    // The least of this recurrence estimates the smallest singular value.
    double bound = std::fabs(d(0));
    double smallest = bound;
    double largest = bound;
    for (ptrdiff_t i = 0; i < last_; ++i) {
      if (drop_if_small(i, bound)) return;
      bound = std::fabs(d(i + 1)) * (bound / (bound + std::fabs(e(i))));
      smallest = std::min(smallest, bound);
      largest = std::max({largest, std::fabs(e(i)), std::fabs(d(i + 1))});
    }
    if (smallest * kWidestShiftedSpan <= largest) return sweep_without_shift();
    sweep(smaller_singular_value(d(last_ - 1), e(last_ - 1), d(last_)));
  }

 private:
  double& d(ptrdiff_t i) const { return diagonal_[i * step_]; }
  double& e(ptrdiff_t i) const { return above_[i * step_]; }

  bool drop_if_small(ptrdiff_t i, double reference) {
    if (std::fabs(e(i)) > kTolerance * reference) return false;
    e(i) = 0;
    return true;
  }

  void rotate_vectors(ptrdiff_t i, Rotation left, Rotation right) const {
    if (left_.rows == 0) return;
    const size_t column = start_ + i * step_;
    rotate(left, left_[column], left_[column + step_], left_.rows);
    rotate(right, right_[column], right_[column + step_], right_.rows);
  }

  /// Each pair of rotations moves the one element outside the two diagonals a step further on.
  void sweep(double shift) {
    double kept = (std::fabs(d(0)) - shift) * (std::copysign(1.0, d(0)) + shift / d(0));
    double bulge = e(0);
    for (ptrdiff_t i = 0; i < last_; ++i) {
      double length = 0;
      const Rotation right = rotation_onto_axis(kept, bulge, length);
      if (i > 0) e(i - 1) = length;
      const double beside = right.c * e(i) - right.s * d(i);
      const double next = right.c * d(i + 1);
      const Rotation left =
          rotation_onto_axis(right.c * d(i) + right.s * e(i), right.s * d(i + 1), d(i));
      kept = left.c * beside + left.s * next;
      d(i + 1) = left.c * next - left.s * beside;
      if (i + 1 < last_) {
        bulge = left.s * e(i + 1);
        e(i + 1) *= left.c;
      }
      rotate_vectors(i, left, right);
    }
    e(last_ - 1) = kept;
  }

  /// Nothing is subtracted here, so every element keeps its relative accuracy.
  void sweep_without_shift() {
    Rotation left{1, 0};
    Rotation right{1, 0};
    for (ptrdiff_t i = 0; i < last_; ++i) {
      double length = 0;
      right = rotation_onto_axis(d(i) * right.c, e(i), length);
      if (i > 0) e(i - 1) = left.s * length;
      left = rotation_onto_axis(left.c * length, d(i + 1) * right.s, d(i));
      rotate_vectors(i, left, right);
    }
    const double corner = d(last_) * right.c;
    d(last_) = corner * left.c;
    e(last_ - 1) = corner * left.s;
  }

  size_t start_;
  ptrdiff_t step_;
  ptrdiff_t last_;
  double* diagonal_;
  double* above_;
  Columns left_;
  Columns right_;
};

void make_positive_and_sort(double* values, size_t n, Columns u, Columns v) {
  for (size_t j = 0; j < n; ++j) {
    if (values[j] < 0) std::transform(v[j], v[j] + v.rows, v[j], [](double x) { return 0 - x; });
    values[j] = std::fabs(values[j]);
  }
  for (size_t j = 0; j < n; ++j) {
    const size_t largest = std::max_element(values + j, values + n) - values;
    if (largest == j) continue;
    std::swap(values[j], values[largest]);
    for (const Columns& vectors : {u, v}) {
      std::swap_ranges(vectors[j], vectors[j] + vectors.rows, vectors[largest]);
    }
  }
}

}  // namespace

bool diagonalize_bidiagonal(double* diagonal, double* above, size_t n, Columns u, Columns v) {
  uint64_t steps_left = kMaxSweepsPerValue * n * n;
  size_t directed_from = n;
  bool downwards = true;
  for (size_t last = n - 1; last > 0;) {
    size_t first = last;
    while (first > 0 && std::fabs(above[first - 1]) > kNegligible) --first;
    if (first > 0) above[first - 1] = 0;
    if (first == last) {
      --last;
      continue;
    }
    // A block keeps its direction as it shrinks, since turning round would undo its progress.
    if (last < directed_from) {
      downwards = std::fabs(diagonal[first]) >= std::fabs(diagonal[last]);
    }
    directed_from = first;
    if (steps_left < last - first) return false;
    steps_left -= last - first;
    Block(diagonal, above, u, v, first, last, downwards).improve();
  }
  make_positive_and_sort(diagonal, n, u, v);
  return true;
}

}  // namespace nd::kernels
