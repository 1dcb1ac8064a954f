#include "primitives/image/resample.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "kernels/image/sparse_rows.h"
#include "kernels/linalg/long_sum.h"
#include "primitives/conv/sliding.h"
#include "primitives/index/gather.h"
#include "primitives/reduce/reduce.h"
#include "primitives/shape/views.h"

namespace nd {
namespace {

constexpr size_t kMaxTaps = size_t{1} << 26;

NDArray vector_of(const void* elements, size_t count, DType dtype) {
  NDArray result = NDArray::empty(dtype, {static_cast<int64_t>(count)});
  if (count > 0) std::memcpy(result.data(), elements, count * size_of(dtype));
  return result;
}

NDArray multiply_sparse(const Arrays& inputs, size_t axis, int64_t size, bool transposed);

NDArray sparse_gradient(const Backward& b) {
  Arrays inputs = b.inputs();
  inputs[0] = b.grad();
  const size_t axis = b.saved()[0];
  return multiply_sparse(inputs, axis, b.input().shape()[axis], b.saved()[1] == 0);
}

constexpr Primitive kResample{"resample", sparse_gradient};

/// The inputs are x and the table's starts, indices and weights.
NDArray multiply_sparse(const Arrays& inputs, size_t axis, int64_t size, bool transposed) {
  const NDArray& x = inputs[0];
  Shape shape = x.shape();
  shape[axis] = size;
  const auto fill = [&](const NDArray& out) {
    if (transposed) clear(out);
    const NDArray source = packed(x, out.dtype());
    const NDArray table = packed(inputs[3], out.dtype());
    const NDArray& read = transposed ? out : source;
    const NDArray& written = transposed ? source : out;
    const auto run = [&]<class T>(const T* weights) {
      const kernels::SparseMatrix<T> matrix{inputs[1].data<uint32_t>(), inputs[2].data<uint32_t>(),
                                            weights, static_cast<size_t>(written.shape()[axis]),
                                            static_cast<size_t>(read.shape()[axis])};
      kernels::multiply_sparse(matrix, element_count(shape.first(axis)),
                               element_count(shape.from(axis + 1)), read.data<T>(),
                               written.data<T>(), transposed);
    };
    out.dtype() == DType::kFloat32 ? run(table.data<float>()) : run(table.data<double>());
  };
  const auto compute = [&](const NDArray& out) {
    fill_with_sums(out, std::cmp_greater(inputs[3].size() / size, kernels::LongSum::kRun), fill);
  };
  return apply(kResample, inputs, x.dtype(), shape, compute,
               {static_cast<int64_t>(axis), transposed});
}

NDArray resample_axis(const NDArray& x, size_t axis, int64_t size, TapWriter write) {
  Taps taps(x.shape()[axis]);
  for (int64_t position = 0; position < size; ++position) {
    write(axis, static_cast<double>(position), taps);
    taps.end_row();
  }
  return taps.sums(x, axis);
}

void check_table_size(uint64_t size) {
  if (size > kMaxTaps) fail(ErrorCode::kLimit, "resampling needs over ", kMaxTaps, " weights");
}

}  // namespace

void Taps::add(double index, double weight) {
  check_table_size(indices_.size());
  const double last = static_cast<double>(inputs_ - 1);
  indices_.push_back(static_cast<uint32_t>(index > 0 ? std::min(index, last) : 0));
  weights_.push_back(weight);
}

void Taps::normalize() {
  const std::span<double> row = std::span(weights_).subspan(starts_.back());
  double total = 0;
  for (const double weight : row) total += weight;
  if (total == 0) return;
  for (double& weight : row) weight /= total;
}

void Taps::end_row() {
  check_table_size(starts_.size());
  starts_.push_back(indices_.size());
}

NDArray Taps::sums(const NDArray& x, size_t axis) const {
  const size_t outputs = starts_.size() - 1;
  bool copies = true;
  bool keeps = std::cmp_equal(outputs, inputs_);
  for (size_t j = 0; j < outputs && copies; ++j) {
    copies = starts_[j + 1] == j + 1 && weights_[j] == 1;
    keeps = keeps && copies && indices_[j] == j;
  }
  if (keeps) return x;
  const NDArray indices = vector_of(indices_.data(), indices_.size(), DType::kUInt32);
  if (copies) return gather(x, {indices, axis, axis + 1});
  return multiply_sparse(
      {x, vector_of(starts_.data(), starts_.size(), DType::kUInt32), indices,
       packed(vector_of(weights_.data(), weights_.size(), DType::kFloat64), x.dtype())},
      axis, static_cast<int64_t>(outputs), false);
}

NDArray Taps::maxima(const NDArray& x) const {
  const size_t outputs = starts_.size() - 1;
  uint32_t longest = 0;
  for (size_t j = 0; j < outputs; ++j) longest = std::max(longest, starts_[j + 1] - starts_[j]);
  Taps terms(inputs_);
  for (size_t j = 0; j < outputs; ++j) {
    for (uint32_t k = 0; k < longest; ++k) {
      const size_t t = std::min(starts_[j] + k, starts_[j + 1] - 1);
      terms.add(indices_[t], weights_[t]);
      terms.end_row();
    }
  }
  return max(reshape(terms.sums(x, 0), {static_cast<int64_t>(outputs), longest, x.dim(1)}),
             Dims{1});
}

NDArray resample(const NDArray& x, const Dims& axes, const Dims& sizes, TapWriter write) {
  Shape shape = x.shape();
  for (size_t i = 0; i < axes.size(); ++i) shape[axes[i]] = sizes[i];
  const int64_t count = checked_element_count(shape, inferring());
  if (inferring()) return NDArray::without_data(x.dtype(), shape);
  if (count == 0) return NDArray::empty(x.dtype(), shape);
  if (x.size() == 0) fail(ErrorCode::kShape, "cannot resize the empty ", x.shape(), " to ", shape);

  // Outer axes move whole vectors, so they take the passes in which the array is largest.
  NDArray y = x;
  for (size_t step = 0; step < 2 * x.ndim(); ++step) {
    const bool shrinking = step < x.ndim();
    const size_t axis = shrinking ? step : 2 * x.ndim() - 1 - step;
    if (axes.contains(static_cast<int64_t>(axis)) && (shape[axis] < x.shape()[axis]) == shrinking) {
      y = resample_axis(y, axis, shape[axis], write);
    }
  }
  return y;
}

}  // namespace nd
