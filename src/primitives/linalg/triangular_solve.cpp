#include "primitives/linalg/triangular_solve.h"

#include "array/apply.h"
#include "array/elements.h"
#include "kernels/complex/lu.h"
#include "kernels/linalg/solve_run.h"
#include "primitives/complex.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/linalg/matmul.h"
#include "primitives/linalg/matrices.h"
#include "primitives/shape/diagonals.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

void refuse_zero_pivots(const NDArray& a) {
  const std::vector<double> pivots = to_doubles(copy_elements(diagonal(a.alias()), DType::kBool));
  const auto zero = std::ranges::find(pivots, 0.0);
  if (zero == pivots.end()) return;
  const int64_t position = zero - pivots.begin();
  fail_as_singular(a, position / a.dim(-1), position % a.dim(-1));
}

template <class T>
void substitute_batches(const NDArray& a, const NDArray& b, Triangle triangle, Diagonal diagonal) {
  const auto n = static_cast<size_t>(b.dim(-2));
  const auto columns = static_cast<size_t>(b.dim(-1));
  for_each_run(batch_of(b), a, b, [&](const PairedRun& run) {
    kernels::solve_run(triangle, diagonal, run.count, n, columns, run.of<T>(0),
                       b.data<T>() + run.first * n * columns);
  });
}

void substitute_complex(const NDArray& a, const NDArray& b, Triangle triangle, Diagonal diagonal) {
  const int64_t n = b.dim(-2);
  const NDArray matrices =
      packed(broadcast_to(a.alias(), batch_of(b) + Shape{n, n}), DType::kComplex128);
  const NDArray x = packed(b, DType::kComplex128);
  for (int64_t row = 0; row < b.size() / b.dim(-1); row += n) {
    kernels::complex::substitute(triangle, diagonal, matrices.data<double>() + 2 * row * n, n,
                                 b.dim(-1), x.data<double>() + 2 * row * b.dim(-1));
  }
  if (x.dtype() != b.dtype()) write_elements(x, b);
}

struct TriangularSolve {
  static constexpr Traits traits =
      with_complex(on_matrices("triangular_solve", Batching::kBroadcast));
  Triangle triangle;
  Diagonal diagonal;

  Type infer(ArraySpan inputs) const {
    return {inputs[0].dtype(), solution_shape(inputs[0], inputs[1])};
  }
  void eval(ArraySpan inputs, const NDArray& out) const {
    if (diagonal == Diagonal::kStored) refuse_zero_pivots(inputs[0]);
    write_elements(inputs[1], out);
    substitute(inputs[0], out, triangle, diagonal);
  }
  NDArray vjp(const Backward& b) const {
    return holomorphic_gradient(b, [this](const Backward& real) { return gradient(real); });
  }
  NDArray gradient(const Backward& b) const {
    if (b.memo().empty()) {
      b.memo().push_back(
          triangular_solve(matrix_transpose(b.input(0)), b.grad(), opposite(triangle), diagonal));
    }
    const NDArray& for_b = b.memo()[0];
    if (b.index() == 1) return for_b;
    const NDArray for_a = summed_outer(-for_b, used_solutions(b), b.input(0));
    const int64_t unread = diagonal == Diagonal::kUnit ? 1 : 0;
    return triangle == Triangle::kLower ? tril(for_a, -unread) : triu(for_a, unread);
  }
  Dims attributes() const { return integers_of(triangle, diagonal); }
};

}  // namespace

void substitute(const NDArray& a, const NDArray& b, Triangle triangle, Diagonal diagonal) {
  if (is_complex(a.dtype())) return substitute_complex(a, b, triangle, diagonal);
  const auto solve =
      a.dtype() == DType::kFloat32 ? substitute_batches<float> : substitute_batches<double>;
  solve(a, b, triangle, diagonal);
}

NDArray triangular_solve(const NDArray& a, const NDArray& b, Triangle triangle, Diagonal diagonal) {
  return apply(TriangularSolve{triangle, diagonal}, {a, b});
}

}  // namespace nd
