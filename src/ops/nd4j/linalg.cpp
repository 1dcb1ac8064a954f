#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/contraction/contract.h"
#include "ops/nd4j/operands.h"
#include "ops/nd4j/row.h"
#include "ops/registry/call.h"
#include "primitives/complex.h"
#include "primitives/convert.h"
#include "primitives/custom_gradient.h"
#include "primitives/decompositions/jacobi.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/selection.h"
#include "primitives/linalg/matmul.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/diagonals.h"
#include "primitives/shape/pad.h"
#include "primitives/shape/views.h"

namespace nd::nd4j {
namespace {

/// A vector stays as it is.
NDArray transposed_if(bool transposes, const NDArray& x) {
  return transposes && x.ndim() > 1 ? swap_axes(x, -1, -2) : x;
}

/// The iArgs transpose the operands and the result; the tArgs are BLAS's alpha and beta.
NDArray product(OpCall& c) {
  require_same_dtype({c[0], c[1]});
  if (c.t(1, 0) != 0) {
    fail(ErrorCode::kUnsupported, "beta must be 0, since a result has no earlier value to add");
  }
  const NDArray z =
      matmul(transposed_if(c.i(0, 0) != 0, c[0]), transposed_if(c.i(1, 0) != 0, c[1]));
  const double alpha = c.t(0, 1);
  return transposed_if(c.i(2, 0) != 0, alpha == 1 ? z : astype(z * alpha, z.dtype()));
}

/// The inputs are the alphas, the betas, each left matrix and each right one. The iArgs are BLAS's:
/// two transposes, then sizes and strides that the matrices already have, and the batch's size.
Arrays batched_products(OpCall& c) {
  const int64_t count = c.i(8);
  c.gives(count, c.dtype_of(2));
  const Arrays matrices = c.inputs(2);
  if (std::ssize(matrices) != 2 * count) {
    fail(ErrorCode::kArgument, "expected ", 2 * count, " matrices, got ", matrices.size());
  }
  require_same_dtype(matrices);
  const auto matrix = [&](size_t side, int64_t i) {
    constexpr int64_t kBlasTranspose = 112;
    const NDArray& x = matrices[side * count + i];
    require_rank_of("each matrix", x, 2);
    return transposed_if(c.i(side) == 1 || c.i(side) == kBlasTranspose, x);
  };
  const NDArray alphas = broadcast_to(astype(c[0], c.dtype_of(2)), {count});
  Arrays products;
  for (int64_t i = 0; i < count; ++i) {
    products.push_back(matmul(matrix(0, i), matrix(1, i)) * narrow(alphas, 0, i, 1));
  }
  return products;
}

/// The iArgs are a count of axes and those axes, for each operand. ND4J's bArgs have no effect.
NDArray tensor_product(OpCall& c) {
  c.b(2);
  require_same_dtype({c[0], c[1]});
  const auto count = static_cast<size_t>(std::clamp<int64_t>(c.i(0), 0, kMaxAxes));
  const Dims left = normalize_axes(c.ints(1, count), c[0].ndim());
  const Dims right = normalize_axes(c.ints(count + 2, count), c[1].ndim());
  if (c.i(0) != c.i(count + 1) ||
      !shapes_agree(pick(c[0].shape(), left), pick(c[1].shape(), right))) {
    fail(ErrorCode::kShape, "cannot pair the axes ", c.ints(), " of ", c[0].shape(), " and ",
         c[1].shape());
  }
  return contract(c[0], {{}, left}, c[1], {{}, right});
}

/// A scalar, and a matrix of one row or column, count as vectors.
NDArray diag(const NDArray& x) {
  if (x.ndim() == 2 && x.shape().contains(kUnknown)) throw ShapeNotKnown{};
  const bool is_vector = x.ndim() < 2 || (x.ndim() == 2 && x.shape().contains(1));
  return call("tf.Diag", {is_vector ? ravel(x) : x});
}

NDArray upper_triangle(OpCall& c) {
  const NDArray& x = c[0];
  require_min_rank_of("the input", x, 1);
  return triu(x.ndim() == 1 ? broadcast_to(x, {x.size(), x.size()}) : x, c.i(0, 0));
}

NDArray band_part(OpCall& c) {
  const auto count = [&](size_t i) { return c.has(1) ? c.integer_in(1 + i) : c.i(i); };
  return call("tf.MatrixBandPart", {c[0], count(0), count(1)});
}

/// Of a positive definite matrix.
NDArray log_determinant(const NDArray& a) {
  return sum(log(diagonal(call("cholesky", {a}))), Dims{-1}) * 2;
}

Arrays lu(OpCall& c) {
  const DType index_dtype = dtype_coded(c.i(0, 9));
  c.gives({c.dtype_of(0), index_dtype});
  return call_many("lu", {c[0], index_dtype, true});
}

Arrays qr(OpCall& c) {
  c.gives(2, c.dtype_of(0));
  return call_many("tf.Qr", {c[0], c.b(0)});
}

/// Gives the vectors the signs that ND4J's method for small matrices gives.
void take_jacobi_signs(const NDArray& a, NDArray& u, NDArray& v) {
  const NDArray agreement = sum(
      jacobi_singular_vectors(a) * stop_gradient(a.dim(-2) < a.dim(-1) ? u : v), Dims{-2}, true);
  for (NDArray* vectors : {&u, &v}) {
    Dims widths = Dims::filled(2 * a.ndim(), 0);
    widths.back() = vectors->dim(-1) - agreement.dim(-1);
    const NDArray flips = less(pad(agreement, widths, PadMode::kConstant, number(0)), number(0));
    *vectors = where(flips, -*vectors, *vectors);
  }
}

/// The iArgs ask for square U and V, and for any U and V. Matrices with fewer columns than the
/// third are small.
Arrays svd(OpCall& c) {
  const bool has_vectors = c.i(1) != 0;
  constexpr int64_t kMostJacobiColumns = 64;
  const int64_t small = std::min(c.i(2, 16), kMostJacobiColumns);
  c.gives(has_vectors ? 3 : 1, c.dtype_of(0));
  Arrays results = call_many("tf.Svd", {c[0], has_vectors, c.i(0) != 0});
  results.resize(has_vectors ? 3 : 1);
  if (has_vectors && !inferring() && c[0].dim(-1) < small) {
    take_jacobi_signs(c[0], results[1], results[2]);
  }
  return results;
}

/// ND4J holds a complex number as a pair along a last axis.
Arrays eig(OpCall& c) {
  c.gives(2, c.dtype_of(0));
  require_rank_of("the input", c[0], 2);
  Arrays results = call_many("eig", {c[0]});
  for (NDArray& z : results) z = astype(view_as_real(z), c.dtype_of(0));
  return results;
}

/// The bArgs say that the triangle is the lower one, and to solve with its transpose.
NDArray triangular_solve(OpCall& c) {
  require_same_dtype({c[0], c[1]});
  return call("triangular_solve", {c[0], c[1], c.b(0, true), c.b(1)});
}

NDArray solve(OpCall& c) {
  require_same_dtype({c[0], c[1]});
  return call("tf.MatrixSolve", {c[0], c[1], c.b(0)});
}

/// As in TensorFlow, the penalty in the tArg applies only to the fast method, which the bArg asks
/// for.
NDArray least_squares(OpCall& c) {
  require_same_dtype({c[0], c[1]});
  return call("tf.MatrixSolveLs", {c[0], c[1], c.t(0, 0), c.b(0, true)});
}

constexpr Row kRows[] = {
    {"matmul", product},
    {"batched_gemm", batched_products},
    {"tensordot", tensor_product},
    {"cross", [](const NDArray& a, const NDArray& b) { return call("linalg_cross", {a, b}); }},

    {"diag", diag},
    {"diag_part", [](const NDArray& x) { return call("tf.DiagPart", {x}); }},
    {"matrix_set_diag",
     [](const NDArray& x, const NDArray& values) {
       return call("tf.MatrixSetDiagV3", {x, values});
     }},
    {"matrix_band_part", band_part},
    {"triu", upper_triangle},
    {"trace", [](const NDArray& x) { return astype(call("linalg_trace", {x}), x.dtype()); }},

    {"matrix_determinant", [](const NDArray& a) { return call("det", {a}); }, kFloats},
    {"logdet", log_determinant, kFloats},
    {"matrix_inverse", [](const NDArray& a) { return call("inv", {a}); }, kFloats},
    {"cholesky", [](const NDArray& a) { return call("cholesky", {a}); }, kFloats},
    {"lu", lu, kFloats},
    {"qr", qr, kFloats},
    {"svd", svd, kFloats},
    {"eig", eig, kFloats},
    {"solve", solve, kFloats},
    {"triangular_solve", triangular_solve, kFloats},
    {"lstsq", least_squares, kFloats | kNeedsSizes},
};

}  // namespace

Rows linalg_rows() { return kRows; }

}  // namespace nd::nd4j
