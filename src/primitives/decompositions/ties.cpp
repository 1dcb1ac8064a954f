#include "primitives/decompositions/ties.h"

#include <cmath>

#include "array/elements.h"
#include "primitives/decompositions/factor.h"
#include "primitives/decompositions/norm.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/comparison.h"
#include "primitives/elementwise/selection.h"
#include "primitives/gradients/pass.h"
#include "primitives/gradients/zero_cotangents.h"
#include "primitives/linalg/matrices.h"
#include "primitives/reduce/reduce.h"

namespace nd {

NDArray gaps_between(const NDArray& values) { return as_rows(values) - as_columns(values); }

Ambiguous::Ambiguous(const Backward& b, const NDArray& values, DType given) {
  const NDArray sizes = as_rows(abs(values.alias()));
  const auto length = static_cast<double>(std::max(b.input().dim(-2), b.input().dim(-1)));
  const NDArray noise = max_or_zero(sizes, {-1}, true) * (length * 0x1p-49);
  const double resolution = resolution_of(given);
  const NDArray least = noise + (sizes + matrix_transpose(sizes)) * resolution;
  const NDArray ties = sum(less_equal(abs(gaps_between(values.alias())), least), Dims{-2}, true);
  // Each value ties with itself.
  repeated = greater(ties, integer_number(1));
  zero = less_equal(sizes, noise);
}

NDArray nan_where_used(const Backward& b, size_t output, bool in_rows, const NDArray& ambiguous) {
  if (!b.grad(output) || !may_have_any(ambiguous)) return scalar(0, DType::kFloat64);
  const NDArray unreached = b.pass().unreached(b, output);
  const NDArray is_spare = all(in_rows ? matrix_transpose(unreached) : unreached, Dims{-2}, true);
  const NDArray spoilt = except_where(columns_of(is_spare, 0, ambiguous.dim(-1)), ambiguous);
  return only_where(any(spoilt, Dims{-1}, true), scalar(NAN, DType::kFloat64));
}

}  // namespace nd
