#pragma once

#include "kernels/decompositions/columns.h"
#include "kernels/decompositions/complex_vectors.h"
#include "kernels/decompositions/decompositions.h"

namespace nd::kernels::schur {

inline constexpr double kEpsilon = 0x1p-52;
/// Far below the rounding error of any matrix here, and still a normal number.
inline constexpr double kTiny = 0x1p-960;

inline Complex element_of(SquareMatrix a, size_t row, size_t column) {
  const double* const x = a.data + (row * a.n + column) * a.parts;
  return Complex{x[0], a.parts == 2 ? x[1] : 0};
}

/// Writes an element of a result, which is real if it has one part.
inline void put(Complex value, double* result, size_t index, size_t parts) {
  result[index * parts] = value[0];
  if (parts == 2) result[2 * index + 1] = value[1];
}

/// y += A·x.
void add_product(SquareMatrix a, const Complex* x, Complex* y);

inline const double* parts_of(const Complex* x) { return reinterpret_cast<const double*>(x); }

/// A = 2^exponent · (P·D·Z)·T·(P·D·Z)⁻¹, where P permutes, D is diagonal and Z is unitary. T is
/// upper triangular, and of a real matrix's conjugate pair it has the upper eigenvalue first. If it
/// keeps its blocks, a real matrix's T is real, with a 2×2 block for each pair.
class Form {
 public:
  enum class Goal : uint8_t {
    kValues,   // only T's diagonal blocks
    kUnitary,  // D is the identity
    kBalanced,
  };

  explicit Form(size_t size);

  Outcome factor(SquareMatrix a, Goal goal, bool keeps_blocks = false);

  /// A column of Z, or of T.
  Complex* z(size_t column) const { return reinterpret_cast<Complex*>(stack_[column]); }
  Complex* t(size_t column) const { return z(column) + n; }
  /// The row of A that a row of Z stands for, and the logarithm of D's element there.
  size_t place(size_t row) const { return rows_[row].place; }
  int scale(size_t row) const { return rows_[row].scale; }

  const size_t n;
  int exponent = 0;  // even
  /// Whether no element of A has an imaginary part.
  bool is_real = true;
  /// The largest magnitude among the scales. Beyond 1, they may magnify rounding errors enough to
  /// spoil a result, which is then checked against A.
  int reach = 0;

 private:
  struct Row {
    size_t place;
    int scale;
  };
  struct Span {
    size_t begin;
    size_t end;
  };

  // In balance.cpp.
  Span isolate_eigenvalues(SquareMatrix a);
  void equalize_norms(Span active);
  bool load(SquareMatrix a, bool may_scale);

  void reduce_real();
  void reduce_complex();
  bool iterate();
  /// An element of the Hessenberg matrix, wherever it is being worked on.
  Complex at(size_t row, size_t column) const;
  bool is_negligible(size_t row, double floor) const;
  Complex shift_for(size_t first, size_t last, size_t steps) const;
  void standardize_block(size_t k);
  void split_blocks();
  void rotate_real(size_t k, double x, double y);
  void rotate_complex(size_t k, Complex x, Complex y, size_t first_column, size_t last_row);

  /// Z above T, so that one loop transforms the columns of both.
  OwnedColumns stack_;
  Scratch<Row> rows_;
  /// While a real matrix is factored, its T, which likewise has Z above it.
  Columns real_;
  bool is_whole_ = true;
  double largest_ = 0;  // in T, before it is reduced
};

}  // namespace nd::kernels::schur
