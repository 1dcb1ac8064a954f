#include "primitives/index/sequence.h"

#include "array/apply.h"
#include "array/elements.h"
#include "kernels/index/sequence.h"
#include "primitives/elementwise/arithmetic.h"

namespace nd {
namespace {

NDArray sequence_gradient(const Backward& b) {
  return b.index() == 0 ? b.grad() : multiply(b.grad(), iota(b.output().size(), DType::kFloat64));
}

constexpr Primitive kSequence{"arange", sequence_gradient};

uint64_t bits_of(const NDArray& integer) {
  return *packed(integer, DType::kInt64).data<uint64_t>();
}

}  // namespace

NDArray sequence(const NDArray& start, const NDArray& step, int64_t count, DType dtype) {
  return apply(kSequence, {start, step}, dtype, {count}, [&](const NDArray& out) {
    if (is_float(dtype)) {
      kernels::real_sequence(to_doubles(start)[0], to_doubles(step)[0], count, dtype, out.data());
    } else {
      kernels::integer_sequence(bits_of(start), bits_of(step), count, dtype, out.data());
    }
  });
}

NDArray iota(int64_t count, DType dtype) {
  return sequence(integer_number(0), integer_number(1), count, dtype);
}

}  // namespace nd
