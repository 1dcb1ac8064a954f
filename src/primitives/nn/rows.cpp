#include "primitives/nn/rows.h"

#include <bit>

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

constexpr Traits along_rows(const char* name) {
  return {name, Coupling::kRows, Batching::kLeading};
}

/// The inputs are a softmax's cotangent and its result.
struct ThroughSoftmax {
  static constexpr Traits traits = along_rows("softmax_gradient");

  Type infer(ArraySpan inputs) const { return type_of(inputs[1]); }
  void eval(ArraySpan inputs, const NDArray& out) const {
    write_floats(out, [&]<class T>(T* results) {
      kernels::softmax_gradient(rows_of(out), packed(inputs[0]).data<T>(),
                                packed(inputs[1]).data<T>(), results);
    });
  }
  NDArray vjp(const Backward& b) const {
    const NDArray& g = b.input(0);
    const NDArray& y = b.input(1);
    if (b.index() == 0) return apply(*this, {b.grad(), y});
    return b.grad() * (g - row_sums(g * y)) - g * row_sums(b.grad() * y);
  }
};

struct Softmax {
  static constexpr Traits traits = along_rows("softmax");
  SoftmaxKind kind;

  Type infer(ArraySpan inputs) const { return type_of(inputs[0]); }
  void eval(ArraySpan inputs, const NDArray& out) const {
    write_floats(out, [&]<class T>(T* results) {
      kernels::softmax(rows_of(out), kind, packed(inputs[0]).data<T>(), results);
    });
  }
  NDArray vjp(const Backward& b) const {
    if (kind != SoftmaxKind::kLog) return apply(ThroughSoftmax{}, {b.grad(), b.output()});
    return b.grad() - exp(b.output()) * row_sums(b.grad());
  }
  Form form(ArraySpan) const {
    if (kind == SoftmaxKind::kLog) return {};
    return {.part =
                kind == SoftmaxKind::kPlain ? Form::Part::kSoftmax : Form::Part::kMaskedSoftmax};
  }
  Dims attributes() const { return integers_of(kind); }
};

/// The inputs are the logits, and probabilities or classes.
struct CrossEntropy {
  static constexpr Traits traits = along_rows("softmax_cross_entropy");

  Type infer(ArraySpan inputs) const {
    return {inputs[0].dtype(), inputs[0].shape().first(inputs[0].ndim() - 1)};
  }
  void eval(ArraySpan inputs, const NDArray& out) const {
    const bool dense = is_float(inputs[1].dtype());
    const NDArray wanted = packed(inputs[1], dense ? out.dtype() : DType::kUInt32);
    write_floats(out, [&]<class T>(T* losses) {
      kernels::softmax_cross_entropy(rows_of(inputs[0]), packed(inputs[0]).data<T>(),
                                     dense ? wanted.data<T>() : nullptr,
                                     dense ? nullptr : wanted.data<uint32_t>(), losses);
    });
  }
  NDArray vjp(const Backward& b) const {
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
};

/// The inputs are a cotangent, and both results of Standardize.
struct ThroughStandardize {
  static constexpr Traits traits = along_rows("standardize_gradient");
  bool is_centred;

  Type infer(ArraySpan inputs) const { return type_of(inputs[1]); }
  void eval(ArraySpan inputs, const NDArray& out) const {
    write_floats(out, [&]<class T>(T* results) {
      kernels::standardize_gradient(rows_of(out), is_centred, packed(inputs[0]).data<T>(),
                                    packed(inputs[1]).data<T>(), packed(inputs[2]).data<T>(),
                                    results);
    });
  }
  NDArray vjp(const Backward& b) const {
    const NDArray& g = b.input(0);
    const NDArray& y = b.input(1);
    const NDArray& factors = b.input(2);
    const NDArray& h = b.grad();
    if (b.index() == 0) return apply(*this, {h, y, factors});
    if (b.index() == 2) return h * apply(*this, {g, y, filled(factors.shape(), 1.0, y.dtype())});
    return (h * row_sums(g * y) + g * row_sums(h * y)) *
           (factors / -static_cast<double>(y.dim(-1)));
  }
  Dims attributes() const { return integers_of(is_centred); }
};

/// Gives the rows, and the factor that scaled each. Only a higher derivative reaches those.
struct Standardize {
  static constexpr Traits traits = along_rows("standardize");
  bool is_centred;
  double epsilon;

  Types infer(ArraySpan inputs) const {
    Types types(2, type_of(inputs[0]));
    types[1].shape.back() = 1;
    return types;
  }
  void eval(ArraySpan inputs, ArraySpan outs) const {
    write_floats(outs[0], [&]<class T>(T* results) {
      kernels::standardize(rows_of(outs[0]), is_centred, epsilon, packed(inputs[0]).data<T>(),
                           results, outs[1].data<T>());
    });
  }
  NDArray vjp(const Backward& b) const {
    const NDArray& y = b.output(0);
    const NDArray& factors = b.output(1);
    NDArray direct =
        b.grad(0) ? apply(ThroughStandardize{is_centred}, {b.grad(0), y, factors}) : NDArray();
    if (!b.grad(1)) return direct;
    const NDArray by_factors = y * (b.grad(1) * square(factors) / -static_cast<double>(y.dim(-1)));
    return direct ? direct + by_factors : by_factors;
  }
  Dims attributes() const { return integers_of(is_centred, std::bit_cast<int64_t>(epsilon)); }
};

}  // namespace

NDArray softmax_rows(const NDArray& x, SoftmaxKind kind) { return apply(Softmax{kind}, {x}); }

NDArray cross_entropy_rows(const NDArray& logits, const NDArray& targets) {
  if (logits.dim(-1) != 0) return apply(CrossEntropy{}, {logits, targets});
  return filled(logits.shape().first(logits.ndim() - 1), 0.0, logits.dtype());
}

NDArray standardize_rows(const NDArray& x, bool centred, double epsilon) {
  return x.size() == 0 ? x : apply_many(Standardize{centred, epsilon}, {x})[0];
}

}  // namespace nd
