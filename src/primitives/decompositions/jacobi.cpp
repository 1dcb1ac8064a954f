#include "primitives/decompositions/jacobi.h"

#include <algorithm>
#include <cmath>

#include "array/apply.h"
#include "primitives/custom_gradient.h"
#include "primitives/decompositions/factor.h"
#include "primitives/linalg/matrices.h"

namespace nd {
namespace {

/// A strided matrix. Its transpose turns each step on columns into one on rows.
struct Matrix {
  double* data;
  int64_t rows;
  int64_t columns;
  int64_t row_stride;
  int64_t column_stride;

  double& at(int64_t i, int64_t j) const { return data[i * row_stride + j * column_stride]; }
  Matrix transposed() const { return {data, columns, rows, column_stride, row_stride}; }

  void turn_columns(int64_t p, int64_t q, double angle) const {
    const double cosine = std::cos(angle);
    const double sine = std::sin(angle);
    for (int64_t i = 0; i < rows; ++i) {
      const double first = at(i, p);
      at(i, p) = cosine * first + sine * at(i, q);
      at(i, q) = cosine * at(i, q) - sine * first;
    }
  }

  void swap_columns(int64_t p, int64_t q) const {
    for (int64_t i = 0; i < rows; ++i) std::swap(at(i, p), at(i, q));
  }

  /// Of two columns, from that row down.
  double dot(int64_t p, int64_t q, int64_t first_row) const {
    double total = 0;
    for (int64_t i = first_row; i < rows; ++i) total += at(i, p) * at(i, q);
    return total;
  }
};

/// Leaves R in a tall matrix, by Householder reflections of the longest column that remains.
void triangulate(const Matrix& a, const Matrix& vectors) {
  for (int64_t k = 0; k < a.columns; ++k) {
    int64_t longest = k;
    for (int64_t j = k; j < a.columns; ++j) {
      if (a.dot(j, j, k) > a.dot(longest, longest, k)) longest = j;
    }
    a.swap_columns(k, longest);
    vectors.swap_columns(k, longest);
    if (a.dot(k, k, k + 1) == 0) continue;
    const double diagonal = std::copysign(std::sqrt(a.dot(k, k, k)), -a.at(k, k));
    a.at(k, k) -= diagonal;
    for (int64_t j = k + 1; j < a.columns; ++j) {
      const double factor = a.dot(k, j, k) / (diagonal * a.at(k, k));
      for (int64_t i = k; i < a.rows; ++i) a.at(i, j) += factor * a.at(i, k);
    }
    for (int64_t i = k; i < a.rows; ++i) a.at(i, k) = i == k ? diagonal : 0;
  }
}

/// Makes a square matrix diagonal, and gathers the rotations of one side in the vectors.
void diagonalize(const Matrix& m, const Matrix& vectors, bool gathers_left) {
  // Convergence is quadratic, so this many are plenty.
  constexpr int kSweeps = 12;
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    for (int64_t p = 1; p < m.rows; ++p) {
      for (int64_t q = 0; q < p; ++q) {
        const double off_diagonal = std::fabs(m.at(p, q)) + std::fabs(m.at(q, p));
        if (off_diagonal <= 0x1p-52 * (std::fabs(m.at(p, p)) + std::fabs(m.at(q, q)))) continue;
        // One rotation makes the 2 × 2 block symmetric, and the least further one diagonal.
        const double skew = m.at(q, p) - m.at(p, q);
        const double trace = m.at(p, p) + m.at(q, q);
        const double left = skew == 0 ? 0 : std::atan2(std::fabs(skew), skew < 0 ? -trace : trace);
        m.transposed().turn_columns(p, q, left);
        const double gap = m.at(p, p) - m.at(q, q);
        const double right =
            std::atan2(2 * (gap > 0 ? m.at(p, q) : -m.at(p, q)), std::fabs(gap)) / 2;
        m.transposed().turn_columns(p, q, right);
        m.turn_columns(p, q, right);
        vectors.turn_columns(p, q, gathers_left ? left + right : right);
      }
    }
  }
}

void find_vectors(const Matrix& a, const Matrix& vectors) {
  const int64_t k = vectors.rows;
  const bool is_wide = a.rows < a.columns;
  for (int64_t i = 0; i < k * k; ++i) vectors.data[i] = i % (k + 1) == 0;
  if (a.rows != a.columns) triangulate(is_wide ? a.transposed() : a, vectors);
  const Matrix m{a.data, k, k, a.row_stride, a.column_stride};
  diagonalize(m, vectors, is_wide);
  for (int64_t j = 0; j < k; ++j) {
    int64_t greatest = j;
    for (int64_t i = j; i < k; ++i) {
      if (std::fabs(m.at(i, i)) > std::fabs(m.at(greatest, greatest))) greatest = i;
    }
    std::swap(m.at(j, j), m.at(greatest, greatest));
    vectors.swap_columns(j, greatest);
    // U takes the sign of a negative value.
    for (int64_t i = 0; is_wide && m.at(j, j) < 0 && i < k; ++i) vectors.at(i, j) *= -1;
  }
}

struct JacobiVectors {
  static constexpr Traits traits = on_matrices("jacobi_vectors");

  Types infer(ArraySpan inputs) const {
    const int64_t k = diagonal_length(inputs[0]);
    return factor_types(inputs[0], {{k, k}});
  }
  void eval(ArraySpan inputs, ArraySpan outs) const {
    const int64_t m = inputs[0].dim(-2);
    const int64_t n = inputs[0].dim(-1);
    const int64_t k = std::min(m, n);
    factor_each(inputs[0], outs, [&](const double* matrix, double* const* results) {
      std::vector<double> a(matrix, matrix + m * n);
      find_vectors({a.data(), m, n, n, 1}, {results[0], k, k, k, 1});
      return kernels::Outcome::kFactored;
    });
  }
};

}  // namespace

NDArray jacobi_singular_vectors(const NDArray& a) {
  return apply_many(JacobiVectors{}, {float64_matrices(stop_gradient(a))})[0];
}

}  // namespace nd
