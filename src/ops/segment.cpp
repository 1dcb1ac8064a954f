#include <cmath>

#include "array/elements.h"
#include "core/error.h"
#include "kernels/value_range.h"
#include "ops/families.h"
#include "ops/overflow.h"
#include "primitives/convert.h"
#include "primitives/elementwise/arithmetic.h"
#include "primitives/elementwise/selection.h"
#include "primitives/index/gather.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

using Count = std::optional<int64_t>;

int64_t count_from_ids(const NDArray& ids) {
  if (!ids.has_data()) return kUnknown;
  return static_cast<int64_t>(
      std::clamp(kernels::value_range(ids.strided()).highest + 1, 0.0, 0x1p62));
}

/// The slices of some data, grouped by id. Those with a negative id go to a spare last segment.
class Segments {
 public:
  Segments(const NDArray& data, const NDArray& given_ids, Count count) : data_(data) {
    const NDArray ids = as_integers(given_ids, "segmentIds");
    if (ids.ndim() > data.ndim() || !shapes_agree(ids.shape(), data.shape().first(ids.ndim()))) {
      fail(ErrorCode::kShape, "expected segmentIds whose shape begins that of the data, ",
           data.shape(), ", got ", ids.shape());
    }
    count_ = count ? *count : count_from_ids(ids);
    if (count_ < 0 && count_ != kUnknown) {
      fail(ErrorCode::kArgument, "expected 0 or more for numSegments, got ", count_);
    }
    shape_ = Shape{add_sizes(count_, 1)} + data.shape().from(ids.ndim());
    checked_element_count(shape_);
    selection_ = select_slices({count_}, ids, 0, IndexMode::kSpare);
  }

  /// Combines each segment's slices into `start`, which broadcasts and gives the dtype.
  NDArray reduce(const NDArray& start, Combine combine) const {
    return without_spare(scatter(broadcast_to(start, shape_), selection_, data_, combine));
  }

  /// Like reduce() over one value in place of each slice. The result keeps the spare segment, and
  /// broadcasts against the others.
  NDArray tally(double start, double value, DType dtype, Combine combine) const {
    const Shape column = shape_.first(1) + Shape::filled(shape_.size() - 1, 1);
    return scatter(filled(column, start, dtype), selection_, scalar(value, dtype), combine);
  }

  NDArray without_spare(const NDArray& x) const { return narrow(x, 0, 0, count_); }

 private:
  const NDArray& data_;
  int64_t count_;
  Shape shape_;
  Selection selection_;
};

NDArray segment_sum(const NDArray& data, const NDArray& ids, Count count) {
  const DType dtype = data.dtype();
  if (dtype == DType::kBool) fail(ErrorCode::kDType, "expected numbers, got bool: use astype");
  // The sums are sequential, so float32 would stall at 2^24.
  const NDArray zero = scalar(0, is_inexact(dtype) ? promote(dtype, DType::kFloat64) : dtype);
  return astype(Segments(data, ids, count).reduce(zero, Combine::kAdd), dtype);
}

NDArray segment_prod(const NDArray& data, const NDArray& ids, Count count) {
  return Segments(data, ids, count).reduce(scalar(1, data.dtype()), Combine::kMultiply);
}

NDArray segment_mean(const NDArray& data, const NDArray& ids, Count count) {
  const Segments segments(data, ids, count);
  const NDArray sums =
      segments.reduce(scalar(0, promote(data.dtype(), DType::kFloat64)), Combine::kAdd);
  const NDArray sizes =
      segments.without_spare(segments.tally(0, 1, DType::kFloat64, Combine::kAdd));
  return astype(sums / maximum(sizes, number(1)),
                is_inexact(data.dtype()) ? data.dtype() : DType::kFloat64);
}

NDArray segment_extreme(const NDArray& data, const NDArray& ids, Count count, Combine combine) {
  const DType dtype = data.dtype();
  // Conversion saturates, so an infinity also stands for the end of an integer dtype.
  const double worst = combine == Combine::kMin ? INFINITY : dtype == DType::kBool ? 0 : -INFINITY;
  const double limit = is_float(dtype) ? std::copysign(largest_value(dtype), worst) : worst;
  const Segments segments(data, ids, count);
  return segments.reduce(segments.tally(count ? limit : 0, worst, dtype, Combine::kUpdate),
                         combine);
}

NDArray segment_min(const NDArray& data, const NDArray& ids, Count count) {
  return segment_extreme(data, ids, count, Combine::kMin);
}

NDArray segment_max(const NDArray& data, const NDArray& ids, Count count) {
  return segment_extreme(data, ids, count, Combine::kMax);
}

constexpr Op kOps[] = {
    {"segmentSum(data: array, segmentIds: indices, numSegments: size?, *, overflow) -> y: data",
     "Row i is the sum of the slices whose id is i. The ids may be in any order, and a negative "
     "one "
     "drops its slice. There are numSegments rows, or as many as the ids need.",
     bind_checked<segment_sum, kSums>, kComplex, "unsorted_segment_sum"},
    {"segmentProd(data: array, segmentIds: indices, numSegments: size?, *, overflow) -> y: data",
     "Like segmentSum, for products. An empty segment gives 1.",
     bind_checked<segment_prod, kProducts>, 0, "unsorted_segment_prod"},
    {"segmentMean(data: array, segmentIds: indices, numSegments: size?) -> y: quotient(data)",
     "Like segmentSum, for means. An empty segment gives 0.", bind<segment_mean>, kComplex,
     "unsorted_segment_mean"},
    {"segmentMin(data: array, segmentIds: indices, numSegments: size?) -> y: data",
     "Like segmentSum, for minima. As in TensorFlow, an empty segment gives the dtype's highest "
     "finite value if numSegments is given, and otherwise 0.",
     bind<segment_min>},
    {"segmentMax(data: array, segmentIds: indices, numSegments: size?) -> y: data",
     "Like segmentSum, for maxima. As in TensorFlow, an empty segment gives the dtype's lowest "
     "finite value if numSegments is given, and otherwise 0.",
     bind<segment_max>},
};

#undef ND_PARAMETERS

}  // namespace

std::span<const Op> segment_ops() { return kOps; }

}  // namespace nd
