#include "primitives/linalg/matrices.h"

#include "core/error.h"
#include "primitives/complex.h"
#include "primitives/elementwise/selection.h"
#include "primitives/gradients/pass.h"
#include "primitives/gradients/zero_cotangents.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/views.h"

namespace nd {

Shape batch_of(const NDArray& x) { return x.shape().first(x.ndim() - 2); }

NDArray matrix_transpose(const NDArray& x) { return swap_axes(x, -1, -2); }

NDArray adjoint(const NDArray& x) { return matrix_transpose(conj(x)); }

int64_t square_size(const NDArray& a) {
  if (a.ndim() < 2 || !sizes_agree(a.dim(-1), a.dim(-2))) {
    fail(ErrorCode::kShape, "expected square matrices [..., n, n], got ", a.shape());
  }
  return merge_sizes(a.dim(-1), a.dim(-2));
}

Shape solution_shape(const NDArray& a, const NDArray& b) {
  const int64_t n = square_size(a);
  if (b.ndim() < 2 || !sizes_agree(b.dim(-2), n)) {
    fail(ErrorCode::kShape, "expected b to be [..., n, k] for matrices ", a.shape(), ", got ",
         b.shape());
  }
  return broadcast_shapes(batch_of(a), batch_of(b)) + Shape{merge_sizes(n, b.dim(-2)), b.dim(-1)};
}

std::string name_in_batch(const NDArray& a, int64_t matrix) {
  if (a.ndim() == 2) return "the matrix";
  Dims index = batch_of(a);
  for (size_t axis = index.size(); axis-- > 0;) {
    index[axis] = matrix % a.shape()[axis];
    matrix /= a.shape()[axis];
  }
  return text("matrix ", index, " of the batch");
}

void fail_as_singular(const NDArray& a, int64_t matrix, int64_t pivot) {
  fail(ErrorCode::kSingular, name_in_batch(a, matrix), " is singular: pivot ", pivot,
       " is exactly zero");
}

double resolution_of(DType dtype) {
  if (dtype == DType::kBFloat16) return 0x1p-7;
  if (dtype == DType::kFloat16) return 0x1p-10;
  return real_for(dtype) == DType::kFloat32 ? 0x1p-22 : 0;
}

NDArray used_solutions(const Backward& b) {
  if (b.pass().is_linear() || is_known_finite(b.output())) return b.output();
  return except_where(all(unused(b), Dims{-2}, true), b.output());
}

void for_each_run(const Shape& batch, const NDArray& a, const NDArray& b,
                  FunctionRef<void(const PairedRun&)> visit) {
  const Shape a_batch = batch_of(a);
  const Shape b_batch = batch_of(b);
  const kernels::StridedView views[] = {{a.data(), a.dtype(), a_batch, a.strides()},
                                        {b.data(), b.dtype(), b_batch, b.strides()}};
  kernels::RowIterator rows(batch, views);
  PairedRun run{0, rows.length(), {}};
  do {
    for (size_t i = 0; i < 2; ++i) {
      const int64_t* strides = views[i].strides.end() - 2;
      run.operands[i] = {
          {rows.row(i), static_cast<ptrdiff_t>(strides[0]), static_cast<ptrdiff_t>(strides[1])},
          rows.step(i) / static_cast<ptrdiff_t>(size_of(views[i].dtype))};
    }
    visit(run);
    run.first += run.count;
  } while (rows.next());
}

}  // namespace nd
