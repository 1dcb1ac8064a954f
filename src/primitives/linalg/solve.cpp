#include "primitives/linalg/solve.h"

#include "array/apply.h"
#include "array/elements.h"
#include "kernels/linalg/from_lu.h"
#include "primitives/batch.h"
#include "primitives/complex.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/linalg/lu.h"
#include "primitives/linalg/matmul.h"
#include "primitives/linalg/matrices.h"
#include "primitives/linalg/permute_rows.h"
#include "primitives/linalg/triangular_solve.h"
#include "primitives/shape/diagonals.h"

namespace nd {
namespace {

enum Input : uint8_t { kA, kB, kFactors, kOrder };

/// Solves with A or Aᵀ from its factors. No tape follows those: the gradient goes straight to A,
/// and reuses them, so it costs n² for each column and not n³.
struct Solve {
  static constexpr Traits traits =
      with_complex(on_matrices("solve", Batching::kLoop, Effect::kNone));
  bool is_transposed;

  Type infer(ArraySpan inputs) const {
    return {inputs[kA].dtype(), solution_shape(inputs[kA], inputs[kB])};
  }
  void eval(ArraySpan inputs, const NDArray& out) const {
    const NDArray& factors = inputs[kFactors];
    if (is_transposed) {
      const NDArray x = NDArray::empty(out.dtype(), out.shape());
      write_elements(inputs[kB], x);
      substitute(matrix_transpose(factors), x, Triangle::kLower, Diagonal::kStored);
      substitute(matrix_transpose(factors), x, Triangle::kUpper, Diagonal::kUnit);
      return write_permuted_rows(x, inputs[kOrder], true, out);
    }
    write_permuted_rows(inputs[kB], inputs[kOrder], false, out);
    substitute(factors, out, Triangle::kLower, Diagonal::kUnit);
    substitute(factors, out, Triangle::kUpper, Diagonal::kStored);
  }
  NDArray vjp(const Backward& b) const {
    return holomorphic_gradient(b, [this](const Backward& real) { return gradient(real); });
  }
  NDArray gradient(const Backward& b) const {
    if (b.memo().empty()) {
      b.memo().push_back(apply(Solve{!is_transposed},
                               {b.input(kA), b.grad(), b.input(kFactors), b.input(kOrder)}));
    }
    const NDArray& for_b = b.memo()[0];
    if (b.index() == kB) return for_b;
    const NDArray x = used_solutions(b);
    return is_transposed ? summed_outer(x, -for_b, b.input(kA))
                         : summed_outer(-for_b, x, b.input(kA));
  }
  NDArray batch(const Batch& batch) const {
    const size_t ndim = std::max(batch.ndim(kA), batch.ndim(kB));
    return apply(*this, {batch.aligned(kA, ndim), batch.aligned(kB, ndim),
                         batch.aligned(kFactors, ndim), batch.aligned(kOrder, ndim - 1)});
  }
  Dims attributes() const { return integers_of(is_transposed); }
};

/// The inputs are A, which is there for its gradient, its factors and their order.
struct Invert {
  static constexpr Traits traits = on_matrices("inv", Batching::kLeading, Effect::kNone);

  Type infer(ArraySpan inputs) const { return type_of(inputs[1]); }
  void eval(ArraySpan inputs, const NDArray& out) const {
    const NDArray factors = packed(inputs[1]);
    const NDArray order = packed(inputs[2]);
    const auto n = static_cast<size_t>(out.dim(-1));
    const auto run = [&]<class T>(T* inverses) {
      kernels::lu_invert(factors.data<T>(), order.data<int32_t>(), order.size() / n, n, inverses);
    };
    out.dtype() == DType::kFloat32 ? run(out.data<float>()) : run(out.data<double>());
  }
  NDArray vjp(const Backward& b) const {
    const NDArray transposed = matrix_transpose(b.output());
    return -matmul(matmul(transposed, b.grad()), transposed);
  }
};

}  // namespace

NDArray solve(const NDArray& a, const NDArray& b) {
  const Arrays factored = lu(a.alias());
  return apply(Solve{false}, {a, b, factored[0], factored[1]});
}

NDArray inverse(const NDArray& a) {
  if (is_complex(a.dtype())) {
    const int64_t n = square_size(a);
    return solve(a, embed_diagonal(scalar(1, a.dtype()), {n, n}));
  }
  const Arrays factored = lu(a.alias());
  return apply(Invert{}, {a, factored[0], factored[1]});
}

}  // namespace nd
