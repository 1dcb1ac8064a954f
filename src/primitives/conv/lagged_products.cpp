#include "primitives/conv/lagged_products.h"

#include "array/apply.h"
#include "array/elements.h"
#include "kernels/conv/lagged_products.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

template <class T>
std::span<T> span_of(const NDArray& x) {
  return {x.data<T>(), static_cast<size_t>(x.size())};
}

struct LaggedProducts {
  static constexpr Traits traits{.name = "correlate", .coupling = Coupling::kProduct};
  int64_t first;
  int64_t count;

  Type infer(ArraySpan inputs) const { return {inputs[0].dtype(), {count}}; }
  void eval(ArraySpan inputs, const NDArray& out) const {
    const NDArray a = packed(inputs[0]);
    const NDArray v = packed(inputs[1]);
    if (is_float(out.dtype())) return run_in<double>(a, v, out);
    run_in<uint64_t>(a, v, out);
  }
  template <class T>
  void run_in(const NDArray& a, const NDArray& v, const NDArray& out) const {
    kernels::lagged_products(span_of<const T>(a), span_of<const T>(v), first, span_of<T>(out));
  }
  NDArray vjp(const Backward& b) const {
    const NDArray& v = b.input(1);
    if (b.index() == 1) return lagged_products(b.input(), b.grad(), first, v.size());
    return lagged_products(b.grad(), flip(v, {0}), 1 - v.size() - first, b.input().size());
  }
  Dims attributes() const { return {first}; }
};

}  // namespace

NDArray lagged_products(const NDArray& a, const NDArray& v, int64_t first, int64_t count) {
  if (a.size() < v.size()) return flip(lagged_products(v, a, 1 - first - count, count), {0});
  return apply(LaggedProducts{first, count}, {a, v});
}

}  // namespace nd
