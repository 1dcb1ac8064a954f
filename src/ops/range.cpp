#include <cmath>

#include "array/elements.h"
#include "array/promotion.h"
#include "core/error.h"
#include "ops/families.h"
#include "primitives/complex.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/exponential.h"
#include "primitives/elementwise/rounding.h"
#include "primitives/index/gather.h"
#include "primitives/index/sequence.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

/// Holds every int64 and uint64, and their differences.
using Exact = __int128;

double value_of(const NDArray& x) { return to_doubles(x)[0]; }

std::optional<Exact> exact_value(double value) {
  if (value != std::trunc(value) || std::fabs(value) > 0x1p64) return std::nullopt;
  return static_cast<Exact>(value);
}

std::optional<Exact> exact_value(const NDArray& x) {
  if (is_float(x.dtype())) return exact_value(value_of(x));
  const int64_t bits = *packed(x, DType::kInt64).data<int64_t>();
  return x.dtype() == DType::kUInt64 ? Exact{static_cast<uint64_t>(bits)} : Exact{bits};
}

/// A plain number of this value, for which adapt() can speak.
NDArray plain_number(Exact value) {
  if (value < INT64_MIN || value > UINT64_MAX) return number(value < 0 ? -0x1p64 : 0x1p64);
  return value < 0 ? integer_number(static_cast<int64_t>(value))
                   : unsigned_number(static_cast<uint64_t>(value));
}

template <class Number>
int64_t checked_count(Number count) {
  if (count > kMaxElements) {
    fail(ErrorCode::kLimit, "the range is too long: an array has at most ", kMaxElements,
         " elements");
  }
  return count > 0 ? static_cast<int64_t>(count) : 0;
}

NDArray integer_range(const NDArray& start, const NDArray& stop, const NDArray& step, DType dtype) {
  const std::optional<Exact> first = exact_value(start);
  const std::optional<Exact> stride = exact_value(step);
  if (!first || !stride) {
    fail(ErrorCode::kDType, "expected a start and a step that are whole and within 64 bits for ",
         dtype, ", got ", value_of(start), " and ", value_of(step));
  }
  const int sign = *stride > 0 ? 1 : -1;
  const double outward = std::clamp(sign * std::ceil(sign * value_of(stop)), -0x1p64, 0x1p64);
  const Exact span = sign * (exact_value(stop).value_or(static_cast<Exact>(outward)) - *first);
  const int64_t count = span > 0 ? checked_count((span - 1) / (sign * *stride) + 1) : 0;
  if (count > 0) {
    adapt(plain_number(*first), dtype);
    adapt(plain_number(*first + (count - 1) * *stride), dtype);
  }
  return sequence(integer_number(static_cast<int64_t>(*first)),
                  integer_number(static_cast<int64_t>(*stride)), count, dtype);
}

NDArray real_range(const NDArray& start, const NDArray& stop, const NDArray& step, DType dtype) {
  const double span = value_of(stop) - value_of(start);
  const double steps = span / value_of(step);
  // A quotient that underflows still leaves room for the start.
  const bool has_start = span != 0 && (span > 0) == (value_of(step) > 0);
  const int64_t count = has_start ? checked_count(std::max(std::ceil(steps), 1.0)) : 0;
  // NumPy steps by the difference of the first two values.
  const NDArray first = astype(start, DType::kFloat64);
  const NDArray stride = count > 1 ? (first + step) - first : step;
  return sequence(first, stride, count, dtype);
}

NDArray arange(NDArray start, NDArray stop, const NDArray& step, DType dtype) {
  if (!stop) std::swap(start, stop);
  if (!stop) fail(ErrorCode::kArgument, "stop is missing");
  if (!start) start = number(0);
  if (dtype == DType::kBool) fail(ErrorCode::kDType, "expected a dtype of numbers, got bool");
  bool known = true;
  for (const NDArray& x : {start, stop, step}) {
    if (x.ndim() != 0) {
      fail(ErrorCode::kShape, "expected scalars for start, stop and step, got ", x.shape());
    }
    known = known && x.has_data();
    if (x.has_data() && !std::isfinite(value_of(x))) {
      fail(ErrorCode::kArgument, "expected a finite start, stop and step, got ", value_of(x));
    }
  }
  if (!known) return NDArray::without_data(dtype, {kUnknown});
  if (value_of(step) == 0) fail(ErrorCode::kArgument, "the step cannot be 0");
  return (is_float(dtype) ? real_range : integer_range)(start, stop, step, dtype);
}

NDArray linspace(const NDArray& start, const NDArray& stop, int64_t num, bool endpoint,
                 DType dtype) {
  if (num < 0 && num != kUnknown)
    fail(ErrorCode::kArgument, "expected 0 or more for num, got ", num);
  if (is_complex(dtype)) {
    return make_complex(linspace(real(start), real(stop), num, endpoint, real_for(dtype)),
                        linspace(imag(start), imag(stop), num, endpoint, real_for(dtype)));
  }
  const NDArray first = astype(start, DType::kFloat64);
  const NDArray last = astype(stop, DType::kFloat64);
  const int64_t intervals = num > 1 ? num - endpoint : 1;
  const NDArray step = (last - first) / static_cast<double>(intervals);
  const Shape column = Shape{num} + Shape::filled(step.ndim(), 1);
  NDArray values = step.ndim() == 0 ? sequence(first, step, num, DType::kFloat64)
                                    : reshape(iota(num, DType::kFloat64), column) * step + first;
  if (endpoint && num > 1) {
    values = scatter(values, select_slices(values.shape(), integer_number(-1), 0), last,
                     Combine::kUpdate);
  }
  if (!is_integer(dtype)) return astype(values, dtype);
  const NDArray whole = floor(values);
  return astype(whole.has_data() ? as_values_for(whole, dtype) : whole, dtype);
}

NDArray logspace(const NDArray& start, const NDArray& stop, int64_t num, bool endpoint,
                 const NDArray& base, DType dtype, int64_t axis) {
  const NDArray first = broadcast_to(start, broadcast_shapes(start.shape(), base.shape()));
  const NDArray powers = pow(base, linspace(first, stop, num, endpoint, DType::kFloat64));
  const NDArray values =
      is_integer(dtype) && !inferring() ? as_values_for(trunc(powers), dtype) : powers;
  return move_axis(astype(values, dtype), 0, axis);
}

enum class GridIndexing : uint8_t { kCartesian, kMatrix };

Arrays meshgrid(const Arrays& vectors, GridIndexing indexing, bool sparse) {
  const size_t ndim = vectors.size();
  const bool swaps = indexing == GridIndexing::kCartesian && ndim > 1;
  Shape shape = Shape::filled(ndim, 1);
  Arrays grids;
  for (size_t i = 0; i < ndim; ++i) {
    const size_t axis = swaps && i < 2 ? 1 - i : i;
    Shape own = Shape::filled(ndim, 1);
    shape[axis] = own[axis] = vectors[i].size();
    grids.push_back(reshape(vectors[i], own));
  }
  if (sparse) return grids;
  for (NDArray& grid : grids) grid = filled(shape, grid, grid.dtype());
  return grids;
}

constexpr Op kOps[] = {
    {"arange(start: array?, stop: array?, step: array = 1, dtype: dtype = float64) -> y: dtype",
     "Values a step apart, from start (0) to before stop; arange(n) counts to n. An integer dtype "
     "is exact, and must hold them all.",
     bind<arange>},
    {"linspace(start: array, stop: array, num: size = 50, *, endpoint: bool = true, "
     "dtype: dtype = float64) -> y: dtype",
     "num evenly spaced values from start to stop, along a new first axis if those are arrays. An "
     "integer dtype rounds down.",
     bind<linspace>, kComplex},
    {"logspace(start: array, stop: array, num: size = 50, *, endpoint: bool = true, "
     "base: array = 10, dtype: dtype = float64, axis: int = 0) -> y: dtype",
     "The base to the powers that linspace gives.", bind<logspace>, kComplex},
    {"meshgrid(vectors: arrays, *, indexing: 'xy'|'ij' = 'xy', sparse: bool = false) "
     "-> grids: vectors...",
     "A copy of each vector, repeated over the grid that they span. With 'xy' the first runs along "
     "axis 1 and the second along axis 0. Sparse grids keep size 1 on the other axes.",
     bind<meshgrid>, kVariadic | kListsVectors | kComplex},
};

}  // namespace

std::span<const Op> range_ops() { return kOps; }

}  // namespace nd
