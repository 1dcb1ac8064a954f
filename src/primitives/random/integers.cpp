#include "primitives/random/integers.h"

#include <cmath>
#include <vector>

#include "array/elements.h"
#include "core/error.h"
#include "kernels/random/integers.h"
#include "primitives/random/sample.h"

namespace nd {
namespace {

constexpr Traits kIntegers = sampler_traits("integers", Donation::kDisjoint);

/// Holds every int64 and uint64, and the bound just above them.
using Wide = __int128;

/// The elements of a bound, exactly, whatever its dtype.
class Bound {
 public:
  Bound(const NDArray& x, const Shape& shape)
      : values_(NDArray::empty(is_float(x.dtype()) ? DType::kFloat64 : accumulator_for(x.dtype()),
                               shape)) {
    write_elements(x, values_);
  }

  Wide operator[](size_t i) const {
    if (values_.dtype() == DType::kInt64) return values_.data<int64_t>()[i];
    if (values_.dtype() == DType::kUInt64) return values_.data<uint64_t>()[i];
    const double value = values_.data<double>()[i];
    if (value != std::trunc(value) || std::fabs(value) > 0x1p64) {
      fail(ErrorCode::kArgument, "expected whole numbers within 64 bits as bounds, got ", value);
    }
    return static_cast<Wide>(value);
  }

  std::string text_at(size_t i) const {
    if (values_.dtype() == DType::kInt64) return text(values_.data<int64_t>()[i]);
    if (values_.dtype() == DType::kUInt64) return text(values_.data<uint64_t>()[i]);
    return text(values_.data<double>()[i]);
  }

 private:
  NDArray values_;
};

/// The number of values of an integer or bool dtype.
Wide value_count(DType dtype) { return dtype == DType::kBool ? 2 : Wide{1} << 8 * size_of(dtype); }

std::vector<kernels::IntegerRange> ranges_of(const Bound& low, const Bound& high, size_t count,
                                             bool endpoint, DType dtype) {
  const Wide least = is_signed_integer(dtype) ? -value_count(dtype) / 2 : 0;
  std::vector<kernels::IntegerRange> ranges(count);
  for (size_t i = 0; i < count; ++i) {
    const Wide first = low[i];
    const Wide last = high[i] - (endpoint ? 0 : 1);
    if (first > last || first < least || last >= least + value_count(dtype)) {
      const std::string range =
          text("[", low.text_at(i), ", ", high.text_at(i), endpoint ? "]" : ")");
      if (first > last)
        fail(ErrorCode::kArgument, "expected a range that is not empty, got ", range);
      fail(ErrorCode::kDType, "expected a range that ", dtype, " can hold, got ", range);
    }
    ranges[i] = {static_cast<uint64_t>(first), static_cast<uint64_t>(last - first)};
  }
  return ranges;
}

void check_dtype(DType dtype, const RandomStream& stream) {
  if (is_float(dtype)) fail(ErrorCode::kDType, "expected an integer dtype, got ", dtype);
  if (!stream.is_fast() && size_of(dtype) < 4) {
    fail(ErrorCode::kUnsupported, "TensorFlow draws only integers of 32 or 64 bits, not ", dtype);
  }
}

}  // namespace

NDArray integers(const Shape& shape, const NDArray& low, const NDArray& high, bool endpoint,
                 DType dtype, RandomStream& stream) {
  if (!high) return integers(shape, number(0), low, endpoint, dtype, stream);
  check_dtype(dtype, stream);
  const Shape both = broadcast_shapes(low.shape(), high.shape());
  // As in NumPy and TensorFlow, an empty result may have an empty range.
  const auto fill = [=](const RandomStream::State& state, ArraySpan bounds, const NDArray& out) {
    const kernels::Draws draws = draws_in(out, both);
    kernels::integers(
        state, ranges_of({bounds[0], both}, {bounds[1], both}, draws.parameters, endpoint, dtype),
        draws);
  };
  return draw(kIntegers, {low, high}, {dtype, shape + both}, stream, fill);
}

NDArray random_bits(const Shape& shape, DType dtype, RandomStream& stream) {
  check_dtype(dtype, stream);
  const auto fill = [](const RandomStream::State& state, ArraySpan, const NDArray& out) {
    const kernels::IntegerRange all{0, static_cast<uint64_t>(value_count(out.dtype()) - 1)};
    kernels::integers(state, {&all, 1}, draws_in(out, {}));
  };
  return draw(kIntegers, {}, {dtype, shape}, stream, fill);
}

}  // namespace nd
