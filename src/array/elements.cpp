#include "array/elements.h"

#include "array/context.h"
#include "core/error.h"
#include "kernels/cast.h"
#include "kernels/copy.h"
#include "kernels/reader.h"

namespace nd {
namespace {

template <class T>
NDArray weak_scalar(T value, DType dtype) {
  NDArray result = NDArray::empty(dtype, {});
  *result.data<T>() = value;
  result.header().weak = true;
  return result;
}

/// The first byte that a non-empty array touches, and the one after its last.
std::pair<const std::byte*, const std::byte*> extent_of(const NDArray& x) {
  const auto width = static_cast<int64_t>(size_of(x.dtype()));
  const std::byte* first = x.data();
  const std::byte* last = first + width;
  for (size_t axis = 0; axis < x.ndim(); ++axis) {
    const int64_t reach = x.strides()[axis] * (x.shape()[axis] - 1) * width;
    (reach < 0 ? first : last) += reach;
  }
  return {first, last};
}

/// The same bytes as another dtype. Strides count elements, so they double or halve.
NDArray regrouped(const NDArray& x, DType dtype) {
  if (const NDArray all = x.examples()) {
    return NDArray::example_of(regrouped(all, dtype), x.header().batch);
  }
  const bool splits = is_complex(x.dtype());
  Shape shape = x.shape();
  splits ? shape.push_back(2) : shape.erase(x.ndim() - 1);
  if (!x.has_data() || inferring()) return NDArray::without_data(dtype, shape);
  Dims strides = x.strides();
  for (int64_t& stride : strides) stride = splits ? stride * 2 : stride / 2;
  strides.push_back(1);
  NDArray result = NDArray::over(x.header().buffer, x.header().offset, dtype, shape, strides);
  result.header().read_only |= x.is_read_only();
  return result;
}

}  // namespace

NDArray pairs_of(const NDArray& z) { return regrouped(z, real_for(z.dtype())); }
NDArray numbers_of(const NDArray& pairs) { return regrouped(pairs, complex_for(pairs.dtype())); }

void check_conversion(DType from, DType to) {
  if (!is_complex(from) || is_complex(to) || to == DType::kBool) return;
  fail(ErrorCode::kDType, "cannot convert ", from, " to ", to,
       " without losing the imaginary parts: take real, imag or abs");
}

NDArray scalar(double value, DType dtype) {
  NDArray result = NDArray::empty(dtype, {});
  kernels::cast(DType::kFloat64, &value, dtype, result.data(), 1);
  return result;
}

NDArray number(double value) { return weak_scalar(value, DType::kFloat64); }
NDArray integer_number(int64_t value) { return weak_scalar(value, DType::kInt64); }
NDArray unsigned_number(uint64_t value) { return weak_scalar(value, DType::kUInt64); }

NDArray int64_vector(const Dims& values) {
  NDArray result = NDArray::empty(DType::kInt64, {static_cast<int64_t>(values.size())});
  std::copy(values.begin(), values.end(), result.data<int64_t>());
  return result;
}

std::vector<double> to_doubles(const NDArray& x) {
  const NDArray values = packed(x, DType::kFloat64);
  return {values.data<double>(), values.data<double>() + values.size()};
}

bool may_overlap(const NDArray& a, const NDArray& b) {
  if (a.buffer() != b.buffer() || a.size() == 0 || b.size() == 0) return false;
  const auto [a_first, a_last] = extent_of(a);
  const auto [b_first, b_last] = extent_of(b);
  return a_first < b_last && b_first < a_last;
}

void write_elements(const NDArray& source, const NDArray& target) {
  check_conversion(source.dtype(), target.dtype());
  if (target.size() == 0) return;
  const bool converts = source.dtype() != target.dtype();
  const bool converts_in_place = target.is_contiguous() && source.size() == target.size();
  if (may_overlap(source, target) || (converts && !converts_in_place)) {
    kernels::copy(copy_elements(source, target.dtype()).strided(), target.strided());
  } else if (converts) {
    kernels::Reader(source.strided(), target.dtype()).read(target.size(), target.data());
  } else {
    kernels::copy(source.strided(), target.strided());
  }
}

NDArray copy_elements(const NDArray& x, DType dtype) {
  NDArray result = NDArray::empty(dtype, x.shape());
  write_elements(x, result);
  return result;
}

NDArray packed(const NDArray& x, DType dtype) {
  return x.is_contiguous() && x.dtype() == dtype ? x : copy_elements(x, dtype);
}

}  // namespace nd
