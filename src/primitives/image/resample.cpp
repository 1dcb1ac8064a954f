#include "primitives/image/resample.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "array/apply.h"
#include "array/elements.h"
#include "core/error.h"
#include "kernels/image/sparse_rows.h"
#include "kernels/linalg/long_sum.h"
#include "primitives/batch.h"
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

/// Multiplies along an axis. The inputs are x and a sparse table's starts, indices and weights.
struct Resample {
  static constexpr Traits traits{"resample"};
  size_t axis;
  int64_t size;
  bool is_transposed = false;

  Type infer(ArraySpan inputs) const {
    Type type = type_of(inputs[0]);
    type.shape[axis] = size;
    return type;
  }
  void eval(ArraySpan inputs, const NDArray& result) const {
    fill_with_sums(result, std::cmp_greater(inputs[3].size() / size, kernels::LongSum::kRun),
                   [&](const NDArray& out) {
                     if (is_transposed) clear(out);
                     const NDArray source = packed(inputs[0], out.dtype());
                     const NDArray table = packed(inputs[3], out.dtype());
                     const NDArray& read = is_transposed ? out : source;
                     const NDArray& written = is_transposed ? source : out;
                     const auto run = [&]<class T>(const T* weights) {
                       const kernels::SparseMatrix<T> matrix{
                           inputs[1].data<uint32_t>(), inputs[2].data<uint32_t>(), weights,
                           static_cast<size_t>(written.shape()[axis]),
                           static_cast<size_t>(read.shape()[axis])};
                       kernels::multiply_sparse(matrix, element_count(out.shape().first(axis)),
                                                element_count(out.shape().from(axis + 1)),
                                                read.data<T>(), written.data<T>(), is_transposed);
                     };
                     out.dtype() == DType::kFloat32 ? run(table.data<float>())
                                                    : run(table.data<double>());
                   });
  }
  NDArray vjp(const Backward& b) const {
    return apply(Resample{axis, b.input().shape()[axis], !is_transposed},
                 {b.grad(), b.input(1), b.input(2), b.input(3)});
  }
  NDArray batch(const Batch& batch) const {
    return apply(Resample{axis + 1, size, is_transposed},
                 {batch.input(0), batch.input(1), batch.input(2), batch.input(3)});
  }
  Dims attributes() const { return integers_of(axis, is_transposed); }
};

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
  return apply(Resample{axis, static_cast<int64_t>(outputs)},
               {x, vector_of(starts_.data(), starts_.size(), DType::kUInt32), indices,
                packed(vector_of(weights_.data(), weights_.size(), DType::kFloat64), x.dtype())});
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
