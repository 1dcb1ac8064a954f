#include "primitives/linalg/permute_rows.h"

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "kernels/linalg/from_lu.h"
#include "primitives/convert.h"
#include "primitives/index/positions.h"
#include "primitives/linalg/matrices.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

NDArray permute_rows_gradient(const Backward& b) {
  return permute_rows(b.grad(), b.input(1), b.saved()[0] == 0);
}

constexpr Primitive kPermuteRows{"permute_rows", permute_rows_gradient};

void require_permutations(const NDArray& p) {
  const std::vector<double> rows = to_doubles(p);
  const auto n = static_cast<size_t>(p.dim(-1));
  std::vector<bool> seen(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) {
    const bool in_range = rows[i] >= 0 && rows[i] < static_cast<double>(n);
    const size_t place = in_range ? i - i % n + static_cast<size_t>(rows[i]) : 0;
    if (!in_range || seen[place]) {
      fail(ErrorCode::kArgument, "expected p to be a permutation of 0 to ", n - 1,
           ", as lu gives, got ", rows[i], in_range ? " twice" : "");
    }
    seen[place] = true;
  }
}

template <class T>
void write_runs(const NDArray& x, const NDArray& orders, bool inverse, const NDArray& out) {
  const auto n = static_cast<size_t>(out.dim(-2));
  const auto columns = static_cast<size_t>(out.dim(-1));
  for_each_run(batch_of(out), x, orders, [&](const PairedRun& run) {
    kernels::permute_rows(inverse, run.count, n, columns, run.of<T>(0), run.of<int32_t>(1),
                          out.data<T>() + run.first * n * columns);
  });
}

}  // namespace

NDArray as_row_order(const NDArray& p, const NDArray& matrices) {
  const NDArray order = as_integers(p, "p");
  if (p.ndim() == 0 || !sizes_agree(p.dim(-1), square_size(matrices))) {
    fail(ErrorCode::kShape, "expected p to be [..., n] for factors ", matrices.shape(), ", got ",
         p.shape());
  }
  if (order.has_data()) require_permutations(order);
  return astype(order, DType::kInt32);
}

void write_permuted_rows(const NDArray& x, const NDArray& order, bool inverse, const NDArray& out) {
  const auto write = x.dtype() == DType::kFloat32 ? write_runs<float> : write_runs<double>;
  write(x, expand_dims(order, {-1}), inverse, out);
}

NDArray permute_rows(const NDArray& x, const NDArray& order, bool inverse) {
  const Shape shape = broadcast_shapes(batch_of(x), order.shape().first(order.ndim() - 1)) +
                      Shape{x.dim(-2), x.dim(-1)};
  const auto compute = [&](const NDArray& out) { write_permuted_rows(x, order, inverse, out); };
  return apply(kPermuteRows, {x, order}, x.dtype(), shape, compute, {inverse});
}

}  // namespace nd
