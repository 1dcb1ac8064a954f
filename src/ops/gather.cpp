#include "primitives/index/gather.h"

#include "core/error.h"
#include "ops/checks.h"
#include "ops/families.h"
#include "ops/overflow.h"
#include "primitives/convert.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

NDArray take_slices(const NDArray& x, const NDArray& indices, std::optional<int64_t> axis,
                    IndexMode mode) {
  if (axis) return gather(x, select_slices(x.shape(), indices, *axis, mode));
  // Positions in C order need no flat copy of a view.
  return gather(x, {select_slices({x.size()}, indices, 0, mode).positions, 0, x.ndim()});
}

NDArray gather_nd(const NDArray& x, const NDArray& indices, int64_t batch_dims) {
  return gather(x, select_tuples(x.shape(), indices, batch_dims));
}

/// From x's shape, the indices, and the axis or the number of batch axes.
using Select = Selection (*)(const Shape&, const NDArray&, int64_t);

Selection select_checked_slices(const Shape& shape, const NDArray& indices, int64_t axis) {
  return select_slices(shape, indices, axis);
}

template <Select kSelect>
NDArray scatter_by(const NDArray& x, const NDArray& indices, const NDArray& updates, int64_t axis,
                   Combine combine) {
  return scatter(x, kSelect(x.shape(), indices, axis), as_values_for(updates, x.dtype()), combine);
}

/// It reads only the selected elements, so that an update in place stays as quick as it is small.
template <Select kSelect>
bool scattered_fit(const IntegerCall& call) {
  const Arguments& arguments = call.arguments;
  const auto combine = arguments.get<Combine>(4);
  if (combine != Combine::kAdd && combine != Combine::kMultiply) return true;
  const NDArray& x = call.operands[0];
  const Selection selection = kSelect(x.shape(), arguments.array(1), arguments.integer(3));
  return (combine == Combine::kAdd ? holds_sums : holds_products)(
      call.dtype, range_of(gather(x, selection)), range_of(arguments.array(2)),
      static_cast<double>(selection.positions.size()));
}

template <Select kSelect>
constexpr OverflowRule kScattered{scattered_fit<kSelect>, product_agrees_with_estimate};

template <Select kSelect>
constexpr Binding kScatterOp = bind_checked<scatter_by<kSelect>, kScattered<kSelect>>;

NDArray boolean_mask(const NDArray& x, const NDArray& mask, int64_t axis) {
  if (mask.dtype() != DType::kBool) {
    fail(ErrorCode::kDType, "expected a bool mask, got ", mask.dtype());
  }
  const size_t first = x.ndim() == 0 && axis == 0 ? 0 : normalize_axis(axis, x.ndim());
  const size_t last = first + mask.ndim();
  if (last > x.ndim() || !shapes_agree(x.shape().first(last).from(first), mask.shape())) {
    fail(ErrorCode::kShape, "expected a mask that matches ", x.shape(), " from axis ", first,
         " on, got ", mask.shape());
  }
  return gather(x, {nonzero_positions(mask), first, last});
}

NDArray compress(const NDArray& condition, const NDArray& x, std::optional<int64_t> axis) {
  if (condition.ndim() != 1) {
    fail(ErrorCode::kShape, "expected a vector for condition, got ", condition.shape());
  }
  return take_slices(x, nonzero_positions(condition), axis, IndexMode::kRaise);
}

NDArray argwhere(const NDArray& x) {
  return swap_axes(coordinates_of(nonzero_positions(x), x.shape()), 0, 1);
}

Arrays nonzero(const NDArray& x) {
  if (x.ndim() == 0) fail(ErrorCode::kShape, "expected at least one axis, got a scalar");
  return unstack(coordinates_of(nonzero_positions(x), x.shape()), 0);
}

enum class MemoryOrder : uint8_t { kC, kFortran };

Arrays unravel_index(const NDArray& indices, Shape shape, MemoryOrder order) {
  const NDArray flat = as_indices_below(checked_element_count(shape), indices, "indices");
  if (order == MemoryOrder::kFortran) std::ranges::reverse(shape);
  const NDArray rows = coordinates_of(ravel(astype(flat, DType::kUInt32)), shape);
  Arrays coordinates = unstack(reshape(rows, Shape{rows.dim(0)} + indices.shape()), 0);
  if (order == MemoryOrder::kFortran) std::ranges::reverse(coordinates);
  return coordinates;
}

#define ND_REDUCE "reduce: 'update'|'add'|'multiply'|'min'|'max' = 'update'"

constexpr Op kOps[] = {
    {"take(x: array, indices: indices, axis: int?, *, mode: 'raise'|'wrap'|'clip' = 'raise') "
     "-> y: x",
     "A copy of the slices across the axis, or of the elements in C order, at the indices. "
     "Negative "
     "ones count from the end, and one out of range is an error unless the mode wraps or clips it.",
     bind<take_slices>, kMethod | kDirectOut | kMovesElements | kComplex},
    {"takeAlongAxis(x: array, indices: indices, axis: int = -1) -> y: x",
     "A copy of one element along the axis for each index, such as argsort gives. The other axes "
     "broadcast.",
     bind<take_along_axis>, kDirectOut | kComplex},
    {"gatherNd(x: array, indices: indices, *, batchDims: int = 0) -> y: x",
     "A copy of the slice at each index tuple; the tuples lie along the last axis of indices. The "
     "first batchDims axes of x and indices run together.",
     bind<gather_nd>, kDirectOut | kComplex},
    {"scatter(x: array, indices: indices, updates: array, *, axis: int = 0, " ND_REDUCE
     ", overflow) -> y: x",
     "A copy of x with the updates, broadcast, written or combined into the slices that take would "
     "read. Repeated indices apply in order. With out: x it works in place.",
     kScatterOp<select_checked_slices>, kDirectOut | kComplex, "scatter_upd"},
    {"putAlongAxis(x: array, indices: indices, values: array, axis: int = -1, *, " ND_REDUCE
     ", overflow) -> y: x",
     "Like scatter, a copy of x, for the elements that takeAlongAxis would read.",
     kScatterOp<select_along_axis>, kDirectOut | kComplex},
    {"scatterNd(x: array, indices: indices, updates: array, *, batchDims: int = 0, " ND_REDUCE
     ", overflow) -> y: x",
     "Like scatter, a copy of x, for the slices that gatherNd would read.",
     kScatterOp<select_tuples>, kDirectOut | kComplex, "scatter_nd_update"},
    {"booleanMask(x: array, mask: array, *, axis: int = 0) -> y: x",
     "A copy of the slices where the mask is true, as x[mask] in NumPy. The mask covers axes of x "
     "from axis on, which become one.",
     bind<boolean_mask>, kComplex},
    {"compress(condition: array, x: array, axis: int?) -> y: x",
     "A copy of the slices across the axis, or of the elements, for which a vector is not zero.",
     bind<compress>, kComplex},
    {"nonzero(x: array) -> indices: int32...",
     "The indices of the elements that are not zero, in C order: a vector for each axis.",
     bind<nonzero>, kMethod | kComplex},
    {"argwhere(x: array) -> indices: int32",
     "The indices of the elements that are not zero, in C order: a row for each element.",
     bind<argwhere>, kComplex},
    {"unravelIndex(indices: indices, shape: ints, order: 'C'|'F' = 'C') -> coordinates: int32...",
     "For indices of the elements in C or Fortran order, an array of indices for each axis of the "
     "shape.",
     bind<unravel_index>},
};

#undef ND_REDUCE

}  // namespace

std::span<const Op> gather_ops() { return kOps; }

}  // namespace nd
