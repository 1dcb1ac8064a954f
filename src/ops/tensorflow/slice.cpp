// The ops that cut an array into views.
#include "primitives/shape/slice.h"

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "ops/checks.h"
#include "ops/sizes.h"
#include "ops/tensorflow/families.h"
#include "primitives/convert.h"
#include "primitives/index/gather.h"
#include "primitives/index/sequence.h"
#include "primitives/shape/join.h"
#include "primitives/shape/views.h"

namespace nd::tensorflow {
namespace {

using Kind = Slice::Kind;

/// In the order of the parameters.
enum Mask : uint8_t { kBegin, kEnd, kEllipsis, kNewAxis, kShrink };

/// The masks are the last parameters.
std::vector<Slice> index_of(const Dims& begin, const Dims& end, const Dims& strides,
                            const Arguments& arguments) {
  if (begin.size() != end.size() || begin.size() != strides.size() || begin.size() > kMaxAxes) {
    fail(ErrorCode::kShape, "expected begin, end and strides of one length up to ", kMaxAxes,
         ", got ", begin.size(), ", ", end.size(), " and ", strides.size());
  }
  const size_t masks = arguments.values().size() - (kShrink + 1);
  std::vector<Slice> index;
  for (size_t i = 0; i < begin.size(); ++i) {
    const auto has = [&](Mask mask) { return ((arguments.integer(masks + mask) >> i) & 1) != 0; };
    Slice item{Kind::kRange, begin[i], end[i], strides[i]};
    if (has(kEllipsis) || has(kNewAxis)) {
      item.kind = has(kEllipsis) ? Kind::kEllipsis : Kind::kNewAxis;
    } else if (has(kShrink)) {
      item.kind = Kind::kIndex;
      if (item.step <= 0 && item.step != kUnknown) {
        fail(ErrorCode::kArgument, "expected a positive stride for an index, got ", item.step);
      }
    } else {
      if (has(kBegin)) item.start.reset();
      if (has(kEnd)) item.stop.reset();
    }
    index.push_back(item);
  }
  return index;
}

/// An axis with a bound that inference does not know is sliced as if its size were unknown.
NDArray without_unknown_bounds(const NDArray& x, const std::vector<Slice>& index) {
  const auto takes_axis = [](const Slice& item) { return item.kind <= Kind::kRange; };
  Shape shape = x.shape();
  size_t axis = 0;
  for (const Slice& item : index) {
    if (item.kind == Kind::kEllipsis) axis += x.ndim() - std::ranges::count_if(index, takes_axis);
    if (!takes_axis(item)) continue;
    const bool unknown = item.start == kUnknown || item.stop == kUnknown || item.step == kUnknown;
    if (unknown && axis < shape.size()) shape[axis] = kUnknown;
    ++axis;
  }
  return NDArray::without_data(x.dtype(), shape);
}

NDArray strided_slice(const NDArray& x, const Dims& begin, const Dims& end, const Dims& strides,
                      const Arguments& arguments) {
  return slice(x, index_of(begin, end, strides, arguments));
}

NDArray infer_strided_slice(const NDArray& x, const Dims& begin, const Dims& end,
                            const Dims& strides, const Arguments& arguments) {
  const std::vector<Slice> index = index_of(begin, end, strides, arguments);
  return slice(without_unknown_bounds(x, index), index);
}

/// A copy of x with the value written into the slice.
NDArray update_slice(const NDArray& x, const Dims& begin, const Dims& end, const Dims& strides,
                     const NDArray& value, const Arguments& arguments) {
  const NDArray all = reshape(iota(x.size(), DType::kUInt32), x.shape());
  return scatter(x, {packed(slice(all, index_of(begin, end, strides, arguments))), 0, x.ndim()},
                 value, Combine::kUpdate);
}

NDArray embed_slice(const Shape& shape, const Dims& begin, const Dims& end, const Dims& strides,
                    const NDArray& value, const Arguments& arguments) {
  const NDArray zeros = filled(shape, 0.0, value.dtype());
  return inferring() ? zeros : update_slice(zeros, begin, end, strides, value, arguments);
}

NDArray slice_by_size(const NDArray& x, const Dims& begin, Dims sizes) {
  if (begin.size() != x.ndim() || sizes.size() != x.ndim()) {
    fail(ErrorCode::kShape, "expected a begin and a size for each axis of ", x.shape(), ", got ",
         begin, " and ", sizes);
  }
  for (size_t axis = 0; axis < x.ndim(); ++axis) {
    require_count("begin", begin[axis]);
    const int64_t rest =
        begin[axis] == kUnknown ? kUnknown : add_sizes(x.shape()[axis], -begin[axis]);
    if (sizes[axis] == -1) sizes[axis] = rest;
    if (rest != kUnknown && (rest < 0 || sizes[axis] > rest)) {
      fail(ErrorCode::kArgument, "the slice at ", begin, " reaches beyond axis ", axis, " of ",
           x.shape());
    }
    require_count("size", sizes[axis]);
  }
  return window(x, begin, Dims::filled(x.ndim(), 1), sizes);
}

Arrays unpack(const NDArray& x, int64_t count, int64_t axis) {
  Shape shape = x.shape();
  shape[normalize_axis(axis, x.ndim())] = count;
  require_count("num", count);
  require_shape_of("value", x, shape);
  return unstack(inferring() ? NDArray::without_data(x.dtype(), shape) : x, axis);
}

size_t piece_count(int64_t count) {
  if (count < 1) fail(ErrorCode::kArgument, "expected 1 or more for num_split, got ", count);
  return checked_pieces(count);
}

Arrays split_equally(int64_t axis, const NDArray& x, int64_t count) {
  const size_t pieces = piece_count(count);
  const size_t along = normalize_axis(axis, x.ndim());
  const int64_t size = x.shape()[along];
  if (size != kUnknown && size % count != 0) {
    fail(ErrorCode::kShape, "cannot split axis ", along, " of ", x.shape(), " into ", count,
         " equal pieces");
  }
  return split_into(x, along, Dims::filled(pieces, size == kUnknown ? size : size / count));
}

Arrays split_by_sizes(const NDArray& x, const Dims& given, int64_t axis, int64_t count) {
  if (given.size() != piece_count(count)) {
    fail(ErrorCode::kShape, "expected ", count, " sizes, got ", given);
  }
  const size_t along = normalize_axis(axis, x.ndim());
  const int64_t size = x.shape()[along];
  Dims sizes = given;
  int64_t* open = std::ranges::find(sizes, -1);
  if (open != sizes.end()) *open = 0;
  int64_t total = 0;
  for (int64_t piece : sizes) {
    require_count("size_splits, apart from one -1", piece);
    total = add_sizes(total, piece);
  }
  const int64_t rest = total == kUnknown ? kUnknown : add_sizes(size, -total);
  if (rest != kUnknown && (open == sizes.end() ? rest != 0 : rest < 0)) {
    fail(ErrorCode::kShape, "cannot split axis ", along, " of ", x.shape(), " into ", given);
  }
  if (open != sizes.end()) *open = rest;
  return split_into(x, along, sizes);
}

#define ND_MASKS                                                                                \
  "*, begin_mask: int = 0, end_mask: int = 0, ellipsis_mask: int = 0, new_axis_mask: int = 0, " \
  "shrink_axis_mask: int = 0"

constexpr Op kOps[] = {
    {"tf.StridedSlice(input: array, begin: shape, end: shape, strides: shape, " ND_MASKS ") "
     "-> output: input",
     "", bind_with_infer<strided_slice, infer_strided_slice>, kAnySizes | kMovesElements | kComplex,
     "slice"},
    {"tf.TensorStridedSliceUpdate(input: array, begin: shape, end: shape, strides: shape, "
     "value: array, " ND_MASKS ") -> output: input",
     "", bind_with_infer<update_slice, first_type>, kAnySizes | kComplex},
    {"tf.StridedSliceGrad(shape: shape, begin: shape, end: shape, strides: shape, "
     "dy: array, " ND_MASKS ") -> output: dy",
     "", bind<embed_slice>, kAnySizes | kComplex},
    {"tf.Slice(input: array, begin: shape, size: shape) -> output: input", "", bind<slice_by_size>,
     kAnySizes | kMovesElements | kComplex, "slice"},
    {"tf.Unpack(value: array, *, num: int, axis: int = 0) -> output: value...num", "", bind<unpack>,
     kAnySizes | kMovesElements | kComplex, "unstack"},
    {"tf.Split(split_dim: int, value: array, *, num_split: int) -> output: value...num_split", "",
     bind<split_equally>, kAnySizes | kMovesElements | kComplex, "split"},
    {"tf.SplitV(value: array, size_splits: shape, split_dim: int, *, num_split: int) "
     "-> output: value...num_split",
     "", bind<split_by_sizes>, kAnySizes | kMovesElements | kComplex, "split"},
};

}  // namespace

std::span<const Op> slice_ops() { return kOps; }

}  // namespace nd::tensorflow
