#include "primitives/index/sequence.h"

#include "array/apply.h"
#include "array/elements.h"
#include "kernels/index/sequence.h"
#include "primitives/elementwise/arithmetic.h"

namespace nd {
namespace {

uint64_t bits_of(const NDArray& integer) {
  return *packed(integer, DType::kInt64).data<uint64_t>();
}

/// The inputs are the start and the step.
struct Sequence {
  static constexpr Traits traits{"arange"};
  int64_t count;
  DType dtype;

  Type infer(ArraySpan) const { return {dtype, {count}}; }
  void eval(ArraySpan inputs, const NDArray& out) const {
    if (is_float(dtype)) {
      kernels::real_sequence(to_doubles(inputs[0])[0], to_doubles(inputs[1])[0], count, dtype,
                             out.data());
    } else {
      kernels::integer_sequence(bits_of(inputs[0]), bits_of(inputs[1]), count, dtype, out.data());
    }
  }
  NDArray vjp(const Backward& b) const {
    return b.index() == 0 ? b.grad() : multiply(b.grad(), iota(count, DType::kFloat64));
  }
};

}  // namespace

NDArray sequence(const NDArray& start, const NDArray& step, int64_t count, DType dtype) {
  return apply(Sequence{count, dtype}, {start, step});
}

NDArray iota(int64_t count, DType dtype) {
  return sequence(integer_number(0), integer_number(1), count, dtype);
}

}  // namespace nd
