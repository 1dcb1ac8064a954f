#include "primitives/linalg/solve.h"

#include "array/apply.h"
#include "array/elements.h"
#include "kernels/linalg/from_lu.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/linalg/lu.h"
#include "primitives/linalg/matmul.h"
#include "primitives/linalg/matrices.h"
#include "primitives/linalg/permute_rows.h"
#include "primitives/linalg/triangular_solve.h"

namespace nd {
namespace {

enum Input : uint8_t { kA, kB, kFactors, kOrder };

NDArray solve_gradient(const Backward& b);

constexpr Primitive kSolve{"solve", solve_gradient, Coupling::kMatrices};

/// Solves with A or Aᵀ from its factors. No tape follows those: the gradient goes straight to A,
/// and reuses them, so it costs n² for each column and not n³.
NDArray solve_factored(const NDArray& a, const NDArray& b, const NDArray& factors,
                       const NDArray& order, bool transposed) {
  const auto compute = [&](const NDArray& out) {
    if (transposed) {
      const NDArray x = NDArray::empty(out.dtype(), out.shape());
      write_elements(b, x);
      substitute(matrix_transpose(factors), x, Triangle::kLower, Diagonal::kStored);
      substitute(matrix_transpose(factors), x, Triangle::kUpper, Diagonal::kUnit);
      return write_permuted_rows(x, order, true, out);
    }
    write_permuted_rows(b, order, false, out);
    substitute(factors, out, Triangle::kLower, Diagonal::kUnit);
    substitute(factors, out, Triangle::kUpper, Diagonal::kStored);
  };
  return apply(kSolve, {a, b, factors, order}, a.dtype(), solution_shape(a, b), compute,
               {transposed});
}

NDArray solve_gradient(const Backward& b) {
  const bool transposed = b.saved()[0] != 0;
  if (b.memo().empty()) {
    b.memo().push_back(
        solve_factored(b.input(kA), b.grad(), b.input(kFactors), b.input(kOrder), !transposed));
  }
  const NDArray& for_b = b.memo()[0];
  if (b.index() == kB) return for_b;
  const NDArray x = used_solutions(b);
  return transposed ? summed_outer(x, -for_b, b.input(kA)) : summed_outer(-for_b, x, b.input(kA));
}

NDArray inverse_gradient(const Backward& b) {
  const NDArray transposed = matrix_transpose(b.output());
  return -matmul(matmul(transposed, b.grad()), transposed);
}

constexpr Primitive kInverse{"inv", inverse_gradient, Coupling::kMatrices};

template <class T>
void invert(const NDArray& factors, const NDArray& order, const NDArray& out) {
  const auto n = static_cast<size_t>(out.dim(-1));
  kernels::lu_invert(factors.data<T>(), order.data<int32_t>(), order.size() / n, n, out.data<T>());
}

}  // namespace

NDArray solve(const NDArray& a, const NDArray& b) {
  const Arrays factored = lu(a.alias());
  return solve_factored(a, b, factored[0], factored[1], false);
}

NDArray inverse(const NDArray& a) {
  const Arrays factored = lu(a.alias());
  return apply(kInverse, {a}, a.dtype(), factored[0].shape(), [&](const NDArray& out) {
    (a.dtype() == DType::kFloat32 ? invert<float> : invert<double>)(factored[0], factored[1], out);
  });
}

}  // namespace nd
