#include "primitives/fft/fourier.h"

#include <algorithm>
#include <cmath>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/reduce/statistics.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

int64_t real_terms(int64_t n) { return n == kUnknown ? n : n / 2 + 1; }

/// How many terms of the whole spectrum each term of a real signal's stands for, as a column.
NDArray multiplicities(int64_t n, DType dtype) {
  const NDArray counts = NDArray::empty(DType::kFloat64, {real_terms(n), 1});
  for (int64_t k = 0; 2 * k <= n; ++k) counts.data<double>()[k] = k == 0 || 2 * k == n ? 1 : 2;
  return packed(counts, dtype);
}

/// Along the last axis, which has the right size. The result is divided by √n `half_powers` times.
struct Fourier {
  static constexpr Traits traits{.name = "fourier", .batching = Batching::kLeading};
  Transform transform;
  int64_t n;
  int64_t half_powers;

  Shape batch_of(const NDArray& x) const {
    return x.shape().first(x.ndim() - (transform == Transform::kFromReal ? 1 : 2));
  }
  Type infer(ArraySpan inputs) const {
    Shape shape =
        batch_of(inputs[0]) + Shape{transform == Transform::kFromReal ? real_terms(n) : n};
    if (transform != Transform::kToReal) shape.push_back(2);
    return {inputs[0].dtype(), shape};
  }
  void eval(ArraySpan inputs, const NDArray& out) const {
    const auto length = static_cast<double>(n);
    const double divisors[] = {1, std::sqrt(length), length};
    kernels::fourier(transform, n, 1 / divisors[half_powers], element_count(batch_of(inputs[0])),
                     out.dtype(), packed(inputs[0]).data(), out.data());
  }
  NDArray vjp(const Backward& b) const {
    const auto opposite = static_cast<Transform>(static_cast<int>(transform) ^ 1);
    NDArray g = b.grad();
    if (opposite == Transform::kToReal) g = g / multiplicities(n, g.dtype());
    g = apply(Fourier{opposite, n, half_powers}, {g});
    return opposite == Transform::kFromReal ? g * multiplicities(n, g.dtype()) : g;
  }
  Dims attributes() const { return integers_of(transform, n, half_powers); }
};

NDArray with_size(const NDArray& x, size_t axis, int64_t size) {
  Shape shape = x.shape();
  const int64_t present = std::exchange(shape[axis], size);
  if (inferring()) return NDArray::without_data(x.dtype(), shape);
  if (size <= present) return narrow(x, axis, 0, size);
  return embed(x, Dims::filled(x.ndim(), 0), Dims::filled(x.ndim(), 1), shape);
}

}  // namespace

NDArray fourier(const NDArray& x, Transform transform, std::optional<int64_t> n, int64_t axis,
                Norm norm) {
  const bool takes_pairs = transform != Transform::kFromReal;
  if (takes_pairs && (x.ndim() < 2 || !sizes_agree(x.dim(-1), 2))) {
    fail(ErrorCode::kShape, "expected real and imaginary pairs [..., n, 2], got ", x.shape(),
         "; rfft takes real signals");
  }
  const size_t last = x.ndim() - (takes_pairs ? 2 : 1);
  const auto place = static_cast<int64_t>(normalize_axis(axis, last + 1));
  const bool to_real = transform == Transform::kToReal;
  const int64_t given = x.dim(place);
  const int64_t length = n.value_or(to_real && given != kUnknown ? 2 * (given - 1) : given);
  if (length != kUnknown && length < 1) {
    fail(ErrorCode::kShape, "expected a length of 1 or more, got ", length);
  }
  const bool is_inverse = to_real || transform == Transform::kInverse;
  const auto forward_powers = static_cast<int64_t>(norm);
  const DType dtype = statistic_dtype(x.dtype());
  const NDArray rows = with_size(move_axis(astype(x, widen_half(dtype)), place, last), last,
                                 to_real ? real_terms(length) : length);
  const NDArray y =
      apply(Fourier{transform, length, is_inverse ? 2 - forward_powers : forward_powers}, {rows});
  return astype(std::cmp_equal(place, last) ? y : copy(move_axis(y, last, place)), dtype);
}

}  // namespace nd
