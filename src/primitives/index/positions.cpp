#include "primitives/index/positions.h"

#include <cmath>

#include "array/apply.h"
#include "array/elements.h"
#include "array/promotion.h"
#include "core/error.h"
#include "kernels/value_range.h"
#include "primitives/convert.h"
#include "primitives/index/sequence.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

struct Locate {
  static constexpr Traits traits{
      .name = "positions", .batching = Batching::kLeading, .effect = Effect::kMayFail};
  size_t axis;
  int64_t size;
  IndexMode mode;

  Type infer(ArraySpan inputs) const { return {DType::kUInt32, inputs[0].shape()}; }
  void eval(ArraySpan inputs, const NDArray& out) const {
    const auto refused =
        kernels::locate(inputs[0].strided(), out.size(), size, mode, out.data<uint32_t>());
    if (!refused) return;
    const bool is_unsigned = inputs[0].dtype() == DType::kUInt64;
    fail(ErrorCode::kArgument, "index ",
         is_unsigned ? text(static_cast<uint64_t>(*refused)) : text(*refused),
         " is out of range for axis ", axis, " of size ", size);
  }
  Dims attributes() const { return integers_of(size, mode); }
};

// An alias, since no gradient is lost at an index, even at one that a quantiser gave.
NDArray locate(const NDArray& indices, const Shape& shape, size_t axis, IndexMode mode) {
  return apply(Locate{axis, shape[axis], mode}, {indices.alias()});
}

/// The flat positions in `source` of one array of coordinates for each of its axes.
struct Flatten {
  static constexpr Traits traits{.name = "flat_positions", .batching = Batching::kBroadcast};
  Shape source;
  Shape min_shape;

  Type infer(ArraySpan coordinates) const {
    Shape shape = min_shape;
    for (const NDArray& x : coordinates) shape = broadcast_shapes(shape, x.shape());
    return {DType::kUInt32, shape};
  }
  void eval(ArraySpan coordinates, const NDArray& out) const {
    write_elements(coordinates.back(), out);
    uint32_t stride = source.back();
    for (size_t axis = source.size() - 1; axis-- > 0; stride *= source[axis]) {
      if (source[axis] == 1) continue;
      kernels::add_coordinates(coordinates[axis].strided(), stride, out.shape(), out.size(),
                               out.data<uint32_t>());
    }
  }
  Dims attributes() const { return source; }
};

struct Superseded {
  static constexpr Traits traits{"superseded"};
  int64_t size;

  Type infer(ArraySpan inputs) const { return {DType::kBool, inputs[0].shape()}; }
  void eval(ArraySpan inputs, const NDArray& out) const {
    const NDArray seen = filled({size}, 0.0, DType::kBool);
    kernels::flag_superseded(packed(inputs[0]).data<uint32_t>(), out.size(), seen.data<uint8_t>(),
                             out.data<uint8_t>());
  }
};

struct Unravel {
  static constexpr Traits traits{.name = "unravel", .effect = Effect::kMayFail};
  Shape shape;

  Type infer(ArraySpan inputs) const {
    return {DType::kInt32, {std::ssize(shape), inputs[0].size()}};
  }
  void eval(ArraySpan inputs, const NDArray& out) const {
    if (*std::ranges::max_element(shape) > INT32_MAX) {
      fail(ErrorCode::kLimit, "expected a shape whose indices fit int32, got ", shape);
    }
    kernels::unravel(packed(inputs[0]).data<uint32_t>(), inputs[0].size(), shape,
                     out.data<uint32_t>());
  }
  Dims attributes() const { return shape; }
};

/// 0, 1, ... along the axis that has `trailing` axes after it.
NDArray own_coordinates(int64_t size, size_t trailing) {
  return reshape(iota(size, DType::kUInt32), Shape{size} + Shape::filled(trailing, 1));
}

/// Selects by one array of coordinates for each leading axis of the source, broadcast to `shape`.
Selection select_coordinates(const Shape& source, const Arrays& coordinates, const Shape& shape) {
  const size_t axes = coordinates.size();
  if (inferring() || axes == 0 || shape.contains(0))
    return {filled(shape, 0.0, DType::kUInt32), 0, axes};
  if (axes == 1 && coordinates[0].shape() == shape) return {coordinates[0], 0, axes};
  return {nd::apply(Flatten{source.first(axes), shape}, coordinates), 0, axes};
}

/// A float beyond its dtype's run of exact integers may be the rounding of another index.
void require_whole(const NDArray& x, const char* role) {
  const double largest = largest_exact_integer(x.dtype());
  for (const double value : to_doubles(x)) {
    if (value == std::trunc(value) && std::fabs(value) < largest) continue;
    fail(ErrorCode::kDType, "expected integers for ", role, ", got ", value,
         value == std::trunc(value) ? text(", which ", x.dtype(), " may have rounded") : "");
  }
}

}  // namespace

NDArray as_integers(const NDArray& x, const char* role) {
  if (is_integer(x.dtype())) return x;
  if (x.is_weak() && fits(x, DType::kInt64)) return adapt(x, DType::kInt64);
  if (!is_float(x.dtype())) {
    fail(ErrorCode::kDType, "expected integers for ", role, ", got ", describe(x),
         x.dtype() == DType::kBool ? "; booleanMask selects by a mask, and astype gives 0 and 1"
                                   : "");
  }
  verify({x}, [role](ArraySpan given) { require_whole(given[0], role); });
  return is_known(x) ? copy_elements(x, DType::kInt64) : astype(x.alias(), DType::kInt64);
}

NDArray as_counts(const NDArray& x, const char* role) {
  NDArray counts = as_integers(x, role);
  if (!counts.has_data()) return counts;
  const kernels::ValueRange range = kernels::value_range(counts.strided());
  if (range.lowest < 0) {
    fail(ErrorCode::kArgument, "expected 0 or more for ", role, ", got ", range.lowest);
  }
  if (range.highest > 0x1p53) fail(ErrorCode::kLimit, range.highest, " is too large for ", role);
  return packed(counts, DType::kInt64);
}

Selection select_slices(const Shape& shape, const NDArray& indices, int64_t axis, IndexMode mode) {
  const size_t first = normalize_axis(axis, shape.size());
  return {locate(as_integers(indices, "indices"), shape, first, mode), first, first + 1};
}

Selection select_along_axis(const Shape& shape, const NDArray& indices, int64_t axis) {
  const size_t ndim = shape.size();
  Selection along = select_slices(shape, indices, axis);
  bool matches = indices.ndim() == ndim;
  for (size_t i = 0; matches && i < ndim; ++i) {
    const int64_t size = indices.shape()[i];
    matches = i == along.first || size == 1 || shape[i] == 1 || sizes_agree(size, shape[i]);
  }
  if (!matches) {
    fail(ErrorCode::kShape, "expected indices with as many axes as ", shape,
         " that broadcast with it apart from axis ", along.first, ", got ", indices.shape());
  }
  if (ndim == 1) return along;
  Shape others = shape;
  others[along.first] = 1;
  const Shape result = broadcast_shapes(others, indices.shape());
  Arrays coordinates;
  for (size_t i = 0; i < ndim; ++i) {
    const int64_t size = result.contains(0) ? 0 : shape[i];
    coordinates.push_back(i == along.first ? along.positions : own_coordinates(size, ndim - 1 - i));
  }
  return select_coordinates(shape, coordinates, result);
}

Selection select_tuples(const Shape& shape, const NDArray& indices, int64_t batch_dims) {
  const NDArray tuples = as_integers(indices, "indices");
  if (tuples.ndim() == 0) fail(ErrorCode::kShape, "expected index tuples [..., n], got a scalar");
  const size_t last = tuples.ndim() - 1;
  if (batch_dims < 0 || batch_dims > static_cast<int64_t>(std::min(last, shape.size()))) {
    fail(ErrorCode::kArgument, "expected batchDims from 0 to ", std::min(last, shape.size()),
         ", got ", batch_dims);
  }
  const auto batch = static_cast<size_t>(batch_dims);
  if (!shapes_agree(shape.first(batch), tuples.shape().first(batch))) {
    fail(ErrorCode::kShape, "expected indices whose shape begins with ", shape.first(batch),
         ", got ", tuples.shape());
  }
  const int64_t depth = tuples.dim(-1);
  if (depth == kUnknown) throw ShapeNotKnown{};
  if (depth > static_cast<int64_t>(shape.size() - batch)) {
    fail(ErrorCode::kShape, "expected tuples of at most ", shape.size() - batch,
         " indices for shape ", shape, ", got ", depth);
  }

  Shape result = tuples.shape().first(last);
  Arrays coordinates;
  for (size_t axis = 0; axis < batch; ++axis) {
    result[axis] = merge_sizes(result[axis], shape[axis]);
    coordinates.push_back(own_coordinates(result.contains(0) ? 0 : shape[axis], last - 1 - axis));
  }
  for (int64_t i = 0; i < depth; ++i) {
    const NDArray column = tuples.view(result, tuples.strides(), i * tuples.strides()[last]);
    coordinates.push_back(locate(column, shape, coordinates.size(), IndexMode::kRaise));
  }
  return select_coordinates(shape, coordinates, result);
}

NDArray nonzero_positions(const NDArray& x) {
  if (inferring()) return NDArray::without_data(DType::kUInt32, {kUnknown});
  const NDArray flags = size_of(x.dtype()) == 1 ? packed(x) : packed(x, DType::kBool);
  const auto* bytes = flags.data<uint8_t>();
  const auto count = static_cast<int64_t>(kernels::count_nonzero_bytes(bytes, flags.size()));
  NDArray positions = NDArray::empty(DType::kUInt32, {count});
  if (count > 0) kernels::find_nonzero_bytes(bytes, flags.size(), positions.data<uint32_t>());
  return positions;
}

NDArray repeated_positions(const NDArray& counts) {
  if (!counts.has_data()) return NDArray::without_data(DType::kUInt32, {kUnknown});
  int64_t total = 0;
  for (int64_t count : std::span(counts.data<int64_t>(), counts.size())) {
    total = add_sizes(total, count);
  }
  NDArray positions = NDArray::empty(DType::kUInt32, {total});
  if (total > 0)
    kernels::repeat_positions(counts.data<int64_t>(), counts.size(), positions.data<uint32_t>());
  return positions;
}

NDArray superseded(const NDArray& positions, int64_t size) {
  return apply(Superseded{size}, {positions});
}

NDArray coordinates_of(const NDArray& positions, const Shape& shape) {
  return apply(Unravel{shape}, {positions});
}

}  // namespace nd
