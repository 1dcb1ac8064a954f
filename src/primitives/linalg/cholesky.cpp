#include "primitives/linalg/cholesky.h"

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "kernels/linalg/cholesky.h"
#include "primitives/complex.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/linalg/matmul.h"
#include "primitives/linalg/matrices.h"
#include "primitives/shape/diagonals.h"

namespace nd {
namespace {

/// The lower triangle, with half of the diagonal.
NDArray lower_half(const NDArray& x) { return (tril(x) + tril(x, -1)) * 0.5; }

struct Cholesky {
  static constexpr Traits traits = on_matrices("cholesky");
  Triangle triangle;
  size_t block = 1;  // how many rows stand for one of the user's

  Type infer(ArraySpan inputs) const {
    const int64_t n = square_size(inputs[0]);
    return {inputs[0].dtype(), batch_of(inputs[0]) + Shape{n, n}};
  }
  void eval(ArraySpan inputs, const NDArray& out) const {
    write_elements(inputs[0], out);
    const int64_t n = out.dim(-1);
    const auto count = static_cast<size_t>(out.size() / (n * n));
    const auto bad = out.dtype() == DType::kFloat32
                         ? kernels::cholesky_factor(triangle, count, n, out.data<float>())
                         : kernels::cholesky_factor(triangle, count, n, out.data<double>());
    if (!bad) return;
    fail(ErrorCode::kSingular, name_in_batch(out, bad->matrix), " is not positive definite: pivot ",
         bad->column / block, " is ", bad->value);
  }
  NDArray vjp(const Backward& b) const {
    const auto as_lower = [&](const NDArray& x) {
      return triangle == Triangle::kLower ? x : matrix_transpose(x);
    };
    const NDArray u = matrix_transpose(as_lower(b.output()));
    const NDArray inner = lower_half(matmul(u, tril(as_lower(b.grad()))));
    const NDArray half_solved = triangular_solve(u, inner, Triangle::kUpper);
    const NDArray solved = triangular_solve(u, matrix_transpose(half_solved), Triangle::kUpper);
    return as_lower(lower_half(solved + matrix_transpose(solved)));
  }
  Dims attributes() const { return integers_of(triangle); }
};

}  // namespace

NDArray cholesky(const NDArray& a, Triangle triangle) {
  if (!is_complex(a.dtype())) return apply(Cholesky{triangle}, {a});
  square_size(a);
  if (triangle == Triangle::kUpper) return adjoint(cholesky(adjoint(a), Triangle::kLower));
  const NDArray lower = make_complex(real(a), tril(imag(a), -1));
  return from_real_blocks(apply(Cholesky{triangle, 2}, {to_real_blocks(lower)}));
}

}  // namespace nd
