#include "primitives/linalg/expm.h"

#include "array/apply.h"
#include "array/elements.h"
#include "kernels/linalg/expm.h"
#include "primitives/linalg/matrices.h"
#include "primitives/linalg/matrix_function.h"

namespace nd {
namespace {

struct Expm {
  static constexpr Traits traits = on_matrices("expm", Batching::kLeading, Effect::kNone);

  Type infer(ArraySpan inputs) const {
    const int64_t n = square_size(inputs[0]);
    return {DType::kFloat64, batch_of(inputs[0]) + Shape{n, n}};
  }
  void eval(ArraySpan inputs, const NDArray& out) const {
    const int64_t n = out.dim(-1);
    kernels::expm(packed(inputs[0]).data<double>(), out.size() / (n * n), n, out.data<double>());
  }
  NDArray vjp(const Backward& b) const {
    return b.input().size() == 0 ? NDArray() : matrix_function_gradient(b, number(1), &expm);
  }
};

}  // namespace

NDArray expm(const NDArray& a) { return apply(Expm{}, {a}); }

}  // namespace nd
