#include "primitives/elementwise/arithmetic.h"

#include "array/promotion.h"
#include "kernels/elementwise/arithmetic.h"
#include "primitives/elementwise/map.h"

namespace nd {
namespace {

struct Arithmetic {
  Primitive primitive;
  kernels::Loop float32, float64, uint32, uint64;
};

NDArray apply_arithmetic(const Arithmetic& row, const NDArray& a, const NDArray& b) {
  const DType dtype = result_dtype({a, b});
  const bool wide = size_of(dtype) == 8;
  const DType computed = is_float(dtype) ? widen_half(dtype)
                         : wide          ? DType::kUInt64
                                         : DType::kUInt32;
  const kernels::Loop loop =
      is_float(dtype) ? (wide ? row.float64 : row.float32) : (wide ? row.uint64 : row.uint32);
  return map_elements(row.primitive, {loop, {computed, computed}, computed},
                      {adapt(a, dtype), adapt(b, dtype)}, dtype);
}

using kernels::add_loop;
using kernels::multiply_loop;

constexpr Arithmetic kAdd{
    {"add", [](const Backward& b) { return b.grad(); }, OutputUse::kElementwise},
    add_loop<float>,
    add_loop<double>,
    add_loop<uint32_t>,
    add_loop<uint64_t>};

constexpr Arithmetic kMultiply{
    {"multiply", [](const Backward& b) { return multiply(b.grad(), b.input(1 - b.index())); },
     OutputUse::kElementwise},
    multiply_loop<float>,
    multiply_loop<double>,
    multiply_loop<uint32_t>,
    multiply_loop<uint64_t>};

}  // namespace

NDArray add(const NDArray& a, const NDArray& b) { return apply_arithmetic(kAdd, a, b); }
NDArray multiply(const NDArray& a, const NDArray& b) { return apply_arithmetic(kMultiply, a, b); }

}  // namespace nd
