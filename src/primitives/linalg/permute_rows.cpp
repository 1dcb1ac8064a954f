#include "primitives/linalg/permute_rows.h"

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "kernels/linalg/from_lu.h"
#include "primitives/batch.h"
#include "primitives/convert.h"
#include "primitives/index/positions.h"
#include "primitives/linalg/matrices.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

void require_permutations(ArraySpan given) {
  const NDArray& p = given[0];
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

struct PermuteRows {
  static constexpr Traits traits{.name = "permute_rows", .takes_complex = true};
  bool is_inverse;

  Type infer(ArraySpan inputs) const {
    const NDArray& x = inputs[0];
    const Shape orders = inputs[1].shape().first(inputs[1].ndim() - 1);
    return {x.dtype(), broadcast_shapes(batch_of(x), orders) + Shape{x.dim(-2), x.dim(-1)}};
  }
  void eval(ArraySpan inputs, const NDArray& out) const {
    write_permuted_rows(inputs[0], inputs[1], is_inverse, out);
  }
  NDArray vjp(const Backward& b) const { return permute_rows(b.grad(), b.input(1), !is_inverse); }
  NDArray batch(const Batch& batch) const {
    const size_t ndim = std::max(batch.ndim(0), batch.ndim(1) + 1);
    return apply(*this, {batch.aligned(0, ndim), batch.aligned(1, ndim - 1)});
  }
  Dims attributes() const { return integers_of(is_inverse); }
};

}  // namespace

NDArray as_row_order(const NDArray& p, const NDArray& matrices) {
  const NDArray order = as_integers(p, "p");
  if (p.ndim() == 0 || !sizes_agree(p.dim(-1), square_size(matrices))) {
    fail(ErrorCode::kShape, "expected p to be [..., n] for factors ", matrices.shape(), ", got ",
         p.shape());
  }
  verify({order}, &require_permutations);
  return astype(order, DType::kInt32);
}

void write_permuted_rows(const NDArray& x, const NDArray& order, bool inverse, const NDArray& out) {
  if (is_complex(x.dtype())) {
    const auto as_reals = [](const NDArray& z) {
      return reshape(pairs_of(z), batch_of(z) + Shape{z.dim(-2), 2 * z.dim(-1)});
    };
    return write_permuted_rows(as_reals(x), order, inverse, as_reals(out));
  }
  const auto write = x.dtype() == DType::kFloat32 ? write_runs<float> : write_runs<double>;
  write(x, expand_dims(order, {-1}), inverse, out);
}

NDArray permute_rows(const NDArray& x, const NDArray& order, bool inverse) {
  return apply(PermuteRows{inverse}, {x, order});
}

}  // namespace nd
