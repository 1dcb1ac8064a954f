#include <cfloat>
#include <cmath>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/nd4j/operands.h"
#include "ops/nd4j/row.h"
#include "ops/registry/call.h"
#include "primitives/convert.h"
#include "primitives/shape/diagonals.h"
#include "primitives/shape/views.h"

namespace nd::nd4j {
namespace {

/// The iArgs are an order and a dtype, which Java repeats. It always gives zeros.
NDArray create(OpCall& c) {
  const Dims listed = c.ints();
  const DType dtype = c.result_dtype(dtype_coded(c.i(std::max<size_t>(listed.size(), 2) - 1)));
  is_fortran_order(listed[0]);
  c.b(1);
  return filled(c.shape_in(0), 0.0, dtype);
}

NDArray fill(OpCall& c) {
  const bool is_whole = c.i_count() > 0 && c.t_count() == 0;
  const DType usual = is_whole ? DType::kInt32 : DType::kFloat32;
  const DType dtype = c.result_dtype(c.has(1) ? c.dtype_of(1) : usual);
  if (!c.has(1)) {
    return filled(c.shape_in(0), is_whole ? integer_number(c.i(0)) : number(c.t(0)), dtype);
  }
  c.t(0, 0);
  return filled(c.shape_in(0), reshape(c[1], {}), dtype);
}

NDArray filled_like(OpCall& c, double value) {
  const DType dtype = c.result_dtype(c.dtype_of(0));
  return filled(c[0].shape(), value, dtype);
}

/// The sizes are rows, columns and a batch's, perhaps after an order. A tArg is a dtype's number.
NDArray eye(OpCall& c) {
  const double code = c.t(0, 5);
  const DType dtype = c.result_dtype(dtype_coded(std::fabs(code) < 256 ? std::lround(code) : 0));
  Dims sizes = c.ints(c.i(0, 0) == -'c' || c.i(0, 0) == -'f');
  if (c.has(0)) {
    // Java then lists two zeros before the batch's sizes.
    const Dims batch = c.has(2) ? c.shape_in(2) : sizes.from(std::min<size_t>(sizes.size(), 2));
    sizes = Dims{c.size_in(0), c.size_in(c.has(1))} + batch;
  }
  if (sizes.empty()) fail(ErrorCode::kArgument, "expected a number of rows");
  if (sizes.size() == 1) sizes.push_back(sizes[0]);
  const NDArray matrix = call("eye", {sizes[0], sizes[1]}, {{"dtype", dtype}});
  return broadcast_to(matrix, sizes.from(2) + matrix.shape());
}

NDArray tri(OpCall& c) {
  const DType dtype = c.result_dtype(DType::kFloat32);
  return tril(filled({c.i(0), c.i(1, c.i(0))}, 1.0, dtype), c.i(2, 0));
}

/// It keeps an element that is known during inference, on which the result's size depends.
NDArray as_scalar(const NDArray& x, DType dtype) {
  if (inferring() && x.has_data() && x.size() == 1) return packed(x, dtype).view({}, {});
  return reshape(astype(x, dtype), {});
}

/// From 1 to 3 numbers in one of the lists: a limit; or a start, a limit and perhaps a step.
NDArray range(OpCall& c) {
  const bool is_whole = !c.has(0) && c.i_count() > 0;
  Arrays given;
  for (const int64_t n : c.ints()) given.push_back(int64_vector({n}));
  for (size_t i = 0; i < c.t_count(); ++i) given.push_back(scalar(c.t(i), DType::kFloat64));
  const bool is_long = std::ranges::any_of(c.ints(), [](int64_t n) { return n != int32_t(n); });
  const DType listed = is_long ? DType::kInt64 : is_whole ? DType::kInt32 : DType::kFloat32;
  const DType dtype = c.result_dtype(c.has(0) ? c.dtype_of(0) : listed);
  if (c.has(0)) given = c.inputs();
  if (given.empty() || given.size() > 3) {
    fail(ErrorCode::kArgument, "expected from 1 to 3 numbers, got ", given.size());
  }
  // A tArg is counted in the precision of the result, as in ND4J.
  const DType counted = c.has(0) || !is_float(dtype) ? given[0].dtype() : widen_half(dtype);
  for (NDArray& x : given) x = as_scalar(x, counted);
  if (given.size() == 1) given.insert(given.begin(), scalar(0, counted));
  if (given.size() == 2) given.push_back(scalar(1, counted));
  return astype(call("tf.Range", {given[0], given[1], given[2]}), dtype);
}

NDArray lin_space(OpCall& c) {
  const DType dtype = c.result_dtype(c.has(0) ? c.dtype_of(0) : DType::kFloat32);
  // The inputs win over the lists, and the last point is always the end.
  c.i(0, 0);
  c.t(1, 0);
  c.b(0);
  const auto end = [&](size_t i) {
    return c.has(0) ? reshape(astype(c[i], DType::kFloat64), {}) : number(c.t(i));
  };
  return astype(call("linspace", {end(0), end(1), c.has(0) ? c.size_in(2) : c.i(0)}), dtype);
}

/// The iArgs are a dtype's number, and 1 for its greatest value. A float's least is above 0.
NDArray extreme_of_dtype(OpCall& c) {
  const DType dtype = dtype_coded(c.i(0));
  c.gives({dtype});
  if (c.i(1) != 0) return scalar(largest_value(dtype), dtype);
  if (!is_float(dtype)) return scalar(is_signed_integer(dtype) ? -INFINITY : 0, dtype);
  return scalar(dtype == DType::kFloat64   ? DBL_MIN
                : dtype == DType::kFloat16 ? 0x1p-14
                                           : FLT_MIN,
                dtype);
}

/// A legacy sampler, whose one or two tArgs are the parameters of our op.
NDArray sample(OpCall& c, const char* op, bool has_second = true) {
  const DType dtype = c.result_dtype(DType::kFloat32);
  const Shape shape = c.shape_or_input(0, 0);
  const std::initializer_list<Option> options = {{"dtype", dtype}, {"stream", c.stream()}};
  return has_second ? call(op, {shape, c.t(0), c.t(1)}, options)
                    : call(op, {shape, c.t(0)}, options);
}

/// The tArg is a rate. Java repeats the shape in the iArgs.
NDArray exponential(OpCall& c) {
  const DType dtype = c.result_dtype(DType::kFloat32);
  return call("exponential", {c.shape_or_input(0, 0), 1 / c.t(0)},
              {{"dtype", dtype}, {"stream", c.stream()}});
}

NDArray bernoulli(OpCall& c) {
  const DType dtype = c.result_dtype(DType::kFloat32);
  const NDArray p = c.has(1) ? c[1] : number(c.t(0));
  c.t(0, 0);
  require_rank_of("the shape", c[0], 1);
  return call("random_bernoulli", {c.shape_in(0), p, dtype, *c.seeded_stream()});
}

NDArray poisson(OpCall& c) {
  const DType dtype = c.result_dtype(c.has(1) ? float_or_default(c.dtype_of(1)) : DType::kFloat32);
  require_rank_of("the shape", c[0], 1);
  return call("random_poisson", {c.shape_in(0), c[1], dtype, false, *c.seeded_stream()});
}

constexpr Row kRows[] = {
    {"create", create, kShapedByLast},
    {"fill", fill},
    {"zeroslike", [](OpCall& c) { return filled_like(c, 0); }},
    {"ones_as", [](OpCall& c) { return filled_like(c, 1); }},
    {"eye", eye},
    {"tri", tri},
    {"range", range},
    {"lin_space", lin_space},
    {"min_max_datatype", extreme_of_dtype},

    {"distribution_uniform", [](OpCall& c) { return sample(c, "uniform"); }, kRandom},
    {"distribution_gaussian", [](OpCall& c) { return sample(c, "normal"); }, kRandom},
    {"distribution_truncated", [](OpCall& c) { return sample(c, "truncated_normal"); }, kRandom},
    {"distribution_lognormal", [](OpCall& c) { return sample(c, "log_normal"); }, kRandom},
    {"distribution_binomial", [](OpCall& c) { return sample(c, "binomial"); }, kRandom},
    {"distribution_bernoulli", [](OpCall& c) { return sample(c, "random_bernoulli", false); },
     kRandom},
    {"random_exponential", exponential, kRandom},
    {"random_bernoulli", bernoulli, kRandom | kSeeded},
    {"random_poisson", poisson, kRandom | kSeeded},
};

}  // namespace

Rows creation_rows() { return kRows; }

}  // namespace nd::nd4j
