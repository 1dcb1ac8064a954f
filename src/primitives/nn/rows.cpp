#include "primitives/nn/rows.h"

#include "array/apply.h"
#include "array/elements.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/one_hot.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

kernels::Rows rows_of(const NDArray& x) {
  return {static_cast<size_t>(x.size() / x.dim(-1)), static_cast<size_t>(x.dim(-1))};
}

/// Calls `kernel` with the elements of `out`, as float* or double*.
template <class Kernel>
void write_floats(const NDArray& out, Kernel kernel) {
  if (out.dtype() == DType::kFloat32) return kernel(out.data<float>());
  kernel(out.data<double>());
}

NDArray row_sums(const NDArray& x) { return sum(x, Dims{-1}, true); }

NDArray through_softmax(const NDArray& g, const NDArray& y);

NDArray through_softmax_gradient(const Backward& b) {
  const NDArray& g = b.input(0);
  const NDArray& y = b.input(1);
  if (b.index() == 0) return through_softmax(b.grad(), y);
  return b.grad() * (g - row_sums(g * y)) - g * row_sums(b.grad() * y);
}

constexpr Primitive kThroughSoftmax{"softmax_gradient", through_softmax_gradient, Coupling::kRows};

NDArray through_softmax(const NDArray& g, const NDArray& y) {
  return apply(kThroughSoftmax, {g, y}, y.dtype(), y.shape(), [&](const NDArray& out) {
    write_floats(out, [&]<class T>(T* results) {
      kernels::softmax_gradient(rows_of(y), packed(g).data<T>(), packed(y).data<T>(), results);
    });
  });
}

constexpr Primitive kSoftmax{
    "softmax", [](const Backward& b) { return through_softmax(b.grad(), b.output()); },
    Coupling::kRows};

constexpr Primitive kLogSoftmax{
    "log_softmax",
    [](const Backward& b) { return b.grad() - exp(b.output()) * row_sums(b.grad()); },
    Coupling::kRows};

NDArray cross_entropy_gradient(const Backward& b) {
  const NDArray& logits = b.input(0);
  const NDArray& targets = b.input(1);
  const NDArray g = expand_dims(b.grad(), {-1});
  if (b.index() == 1) return -g * softmax_rows(logits, SoftmaxKind::kLog);
  const NDArray p = softmax_rows(logits, SoftmaxKind::kPlain);
  if (is_float(targets.dtype())) return (p * row_sums(targets) - targets) * g;
  return (p - mark_indices(targets, p.dim(-1), targets.ndim(), scalar(1, p.dtype()),
                           scalar(0, p.dtype()), false)) *
         g;
}

constexpr Primitive kCrossEntropy{"softmax_cross_entropy", cross_entropy_gradient, Coupling::kRows};

NDArray through_standardize(const NDArray& g, const NDArray& y, const NDArray& factors,
                            bool centred);

NDArray through_standardize_gradient(const Backward& b) {
  const NDArray& g = b.input(0);
  const NDArray& y = b.input(1);
  const NDArray& factors = b.input(2);
  const NDArray& h = b.grad();
  const bool centred = b.saved()[0] != 0;
  if (b.index() == 0) return through_standardize(h, y, factors, centred);
  if (b.index() == 2) {
    return h * through_standardize(g, y, filled(factors.shape(), 1.0, y.dtype()), centred);
  }
  return (h * row_sums(g * y) + g * row_sums(h * y)) * (factors / -static_cast<double>(y.dim(-1)));
}

constexpr Primitive kThroughStandardize{"standardize_gradient", through_standardize_gradient,
                                        Coupling::kRows};

NDArray through_standardize(const NDArray& g, const NDArray& y, const NDArray& factors,
                            bool centred) {
  const auto compute = [&](const NDArray& out) {
    write_floats(out, [&]<class T>(T* results) {
      kernels::standardize_gradient(rows_of(y), centred, packed(g).data<T>(), y.data<T>(),
                                    factors.data<T>(), results);
    });
  };
  return apply(kThroughStandardize, {g, y, factors}, y.dtype(), y.shape(), compute, {centred});
}

/// Only a higher derivative reaches the factors.
NDArray standardize_gradient(const Backward& b) {
  const NDArray& y = b.output(0);
  const NDArray& factors = b.output(1);
  NDArray direct =
      b.grad(0) ? through_standardize(b.grad(0), y, factors, b.saved()[0] != 0) : NDArray();
  if (!b.grad(1)) return direct;
  const NDArray by_factors = y * (b.grad(1) * square(factors) / -static_cast<double>(y.dim(-1)));
  return direct ? direct + by_factors : by_factors;
}

constexpr Primitive kStandardize{"standardize", standardize_gradient, Coupling::kRows};

}  // namespace

NDArray softmax_rows(const NDArray& x, SoftmaxKind kind) {
  const auto compute = [&](const NDArray& out) {
    write_floats(out, [&]<class T>(T* results) {
      kernels::softmax(rows_of(x), kind, packed(x).data<T>(), results);
    });
  };
  return apply(kind == SoftmaxKind::kLog ? kLogSoftmax : kSoftmax, {x}, x.dtype(), x.shape(),
               compute);
}

NDArray cross_entropy_rows(const NDArray& logits, const NDArray& targets) {
  const Shape shape = logits.shape().first(logits.ndim() - 1);
  if (logits.dim(-1) == 0) return filled(shape, 0.0, logits.dtype());
  return apply(kCrossEntropy, {logits, targets}, logits.dtype(), shape, [&](const NDArray& out) {
    const bool dense = is_float(targets.dtype());
    const NDArray wanted = packed(targets, dense ? logits.dtype() : DType::kUInt32);
    write_floats(out, [&]<class T>(T* losses) {
      kernels::softmax_cross_entropy(rows_of(logits), packed(logits).data<T>(),
                                     dense ? wanted.data<T>() : nullptr,
                                     dense ? nullptr : wanted.data<uint32_t>(), losses);
    });
  });
}

NDArray standardize_rows(const NDArray& x, bool centred, double epsilon) {
  if (x.size() == 0) return x;
  Shape column = x.shape();
  column.back() = 1;
  const auto compute = [&](const Arrays& outs) {
    write_floats(outs[0], [&]<class T>(T* results) {
      kernels::standardize(rows_of(x), centred, epsilon, packed(x).data<T>(), results,
                           outs[1].data<T>());
    });
  };
  return apply_many(kStandardize, {x}, {{x.dtype(), x.shape()}, {x.dtype(), column}}, compute,
                    {centred})[0];
}

}  // namespace nd
